//! Flips one bit at a time in keys of up to a mebibyte. A flip that leaves the value as it was marks
//! a blind spot, and two flips that give the same value cancel.

use std::collections::BTreeSet;

use rand::RngExt;

use super::twins::{Trials, flip, lengths};
use crate::record::{BlindSpot, Change, LONGEST_KEY, Twins};

/// Flipping every bit costs eight times as much as flipping one in each byte, so past this length
/// it is done only at `SHOWN_LENGTH`.
const EVERY_BIT_UP_TO: usize = 128;
/// The search for a blind spot's extent ends here, if it has found one.
const SHOWN_LENGTH: usize = 1_024;
/// A hash with few values has many equal ones by chance, and each takes time to rule out.
const SUSPECTS_PER_LENGTH: usize = 4;

#[derive(Default)]
pub(super) struct Found {
    pub blind_spot: Option<BlindSpot>,
    pub cancelling: Option<Twins>,
}

pub(super) fn search(trials: &mut Trials, every_byte_up_to: usize) -> Found {
    let mut found = Found::default();
    for length in lengths(512, LONGEST_KEY) {
        let mut key = trials.key(length);
        let value = (trials.hash)(&key);
        let bits = bits_to_flip(trials, length, every_byte_up_to).into_iter();
        let (unnoticed, noticed): (Vec<_>, _) = bits
            .map(|bit| (value_with_flip(trials, &mut key, bit), bit))
            .partition(|&(flipped, _)| flipped == value);

        let unnoticed: Vec<_> = unnoticed.into_iter().map(|(_, bit)| bit).collect();
        if let Some(spot) = blind_spot(trials, &mut key, &unnoticed) {
            found.blind_spot = Some(match found.blind_spot {
                Some(earlier) if earlier.bytes > spot.bytes => earlier,
                Some(BlindSpot { shortest, .. }) => BlindSpot { shortest, ..spot },
                None => spot,
            });
        }
        if found.blind_spot.is_some() && length >= SHOWN_LENGTH {
            break;
        }
        if found.cancelling.is_none() {
            found.cancelling = cancelling(trials, length, noticed);
        }
    }
    found
}

/// In rising order. Hashing a key once for each of its bytes takes quadratic time, so longer keys are
/// sampled, each length at the same cost.
fn bits_to_flip(trials: &mut Trials, length: usize, every_byte_up_to: usize) -> Vec<usize> {
    if length <= EVERY_BIT_UP_TO || length == SHOWN_LENGTH {
        return (0..8 * length).collect();
    }
    let rng = &mut trials.rng;
    let step = length.div_ceil(every_byte_up_to).pow(2);
    let samples = (0..length).step_by(step);
    let samples = samples.map(|start| start + rng.random_range(..step));
    // A hash that reads in chunks is likeliest to lose a byte where one chunk meets the next.
    let seams = (0..=length.ilog2()).flat_map(|power| [(1 << power) - 1, 1 << power]);
    let mut bytes: BTreeSet<_> = samples.chain(seams).chain([length - 1]).collect();
    bytes.retain(|&byte| byte < length);
    let any_bit = |byte| 8 * byte + rng.random_range(..8usize);
    bytes.into_iter().map(any_bit).collect()
}

fn value_with_flip(trials: &Trials, key: &mut [u8], bit: usize) -> u64 {
    flip(key, bit);
    let value = (trials.hash)(key);
    flip(key, bit);
    value
}

fn blind_spot(trials: &mut Trials, key: &mut [u8], unnoticed: &[usize]) -> Option<BlindSpot> {
    let length = key.len();
    let mut is_blind = |&bit: &usize| trials.confirms(length, Change::FlipBit(bit));
    let first = unnoticed.iter().position(&mut is_blind)?;
    let last = unnoticed.iter().rposition(&mut is_blind)?.max(first);
    let mut bytes: Vec<_> = unnoticed[first..=last].iter().map(|bit| bit / 8).collect();
    bytes.dedup();
    let value = (trials.hash)(key);
    let ignored = (0..8).filter(|bit| value_with_flip(trials, key, 8 * bytes[0] + bit) == value);
    Some(BlindSpot {
        mask: ignored.map(|bit| 1 << bit).sum(),
        shortest: length,
        length,
        span: [bytes[0], bytes[bytes.len() - 1]],
        bytes: bytes.len(),
    })
}

/// Sorting the values of single flips tests every pair of flips at once.
fn cancelling(trials: &mut Trials, length: usize, mut flips: Vec<(u64, usize)>) -> Option<Twins> {
    flips.sort_unstable();
    let suspects = flips.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let change = suspects
        .take(SUSPECTS_PER_LENGTH)
        .map(|pair| Change::FlipTwoBits([pair[0].1, pair[1].1]))
        .find(|&change| trials.confirms(length, change))?;
    Some(Twins { length, change })
}
