//! Flips each bit of random keys, and counts how often each bit of the hash follows.

use std::ops::{Range, RangeInclusive};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::effort::SEED;
use crate::contender::Strategy;
use crate::record::{Avalanche, HeatMap};

pub(super) const LENGTHS: RangeInclusive<usize> = 1..=128;
const HEAT_MAP_LENGTH: usize = 8;
/// As many keys as a one-byte counter can count.
const BATCH: usize = 255;

/// Samples as many keys as it takes to flip about `flips` bits.
pub(super) fn at_length(length: usize, flips: usize, hash: impl Fn(&[u8]) -> u64) -> Avalanche {
    let batches = flips.div_ceil(8 * length * BATCH);
    let biases = biases(length, batches, hash);
    let worst = |bits: Range<usize>| {
        let cells = biases.iter().flat_map(|row| &row[bits.clone()]);
        cells.copied().fold(0.0, f64::max)
    };
    Avalanche {
        length,
        samples: (batches * BATCH) as u64,
        worst_biases: [0..32, 32..64].map(worst),
    }
}

/// Of the lowest `width` bits of the raw value.
pub(super) fn heat_map(strategy: &Strategy, width: u32, batches: usize) -> HeatMap {
    let biases = biases(HEAT_MAP_LENGTH, batches, |key| strategy.hash(key));
    let biases: Vec<_> = biases.iter().map(|row| &row[..width as usize]).collect();
    let digit = |bias: &f64| char::from(b'0' + (bias * 9.0).round() as u8);
    let cells = biases.concat();
    HeatMap {
        samples: (batches * BATCH) as u64,
        mean_bias: cells.iter().sum::<f64>() / cells.len() as f64,
        rows: biases
            .iter()
            .map(|row| row.iter().map(digit).collect())
            .collect(),
    }
}

/// The bias of each hash bit, for each key bit.
fn biases(length: usize, batches: usize, hash: impl Fn(&[u8]) -> u64) -> Vec<[f64; 64]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED + length as u64);
    let mut bytes = vec![0; length * BATCH];
    let hashes_of =
        |bytes: &[u8]| std::array::from_fn(|key| hash(&bytes[key * length..][..length]));

    let mut changes = vec![[0; 64]; 8 * length];
    for _ in 0..batches {
        rng.fill_bytes(&mut bytes);
        let before = hashes_of(&bytes);
        for (bit, changes) in changes.iter_mut().enumerate() {
            flip(&mut bytes, length, bit);
            count_changes(&before, &hashes_of(&bytes), changes);
            flip(&mut bytes, length, bit);
        }
    }
    let samples = (batches * BATCH) as f64;
    let bias = |count: u32| (2.0 * f64::from(count) / samples - 1.0).abs();
    changes.into_iter().map(|row| row.map(bias)).collect()
}

/// Flips one bit in each of `keys`, which lie end to end.
pub(super) fn flip(keys: &mut [u8], length: usize, bit: usize) {
    for key in keys.chunks_exact_mut(length) {
        key[bit / 8] ^= 1 << (bit % 8);
    }
}

/// Adds to `changes[i]` how many hashes differ in bit `i`, with eight counters to a word.
fn count_changes(before: &[u64; BATCH], after: &[u64; BATCH], changes: &mut [u32; 64]) {
    const LOW_BIT_OF_EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    for shift in 0..8 {
        let pairs = before.iter().zip(after);
        let counters: u64 = pairs
            .map(|(a, b)| (a ^ b) >> shift & LOW_BIT_OF_EACH_BYTE)
            .sum();
        for (byte, count) in counters.to_le_bytes().into_iter().enumerate() {
            changes[8 * byte + shift] += u32::from(count);
        }
    }
}

#[cfg(test)]
mod tests {
    use bloom_core::HashStrategy;
    use bloom_strategies::AnyStrategy;

    use super::*;

    fn passes(length: usize, hash: impl Fn(&[u8]) -> u64) -> bool {
        at_length(length, 200_000, hash).flaw().is_none()
    }

    #[test]
    fn a_sound_hash_passes_and_one_weak_pair_of_bits_fails() {
        let sound = AnyStrategy::default();
        for length in [1, 2, 9] {
            assert!(passes(length, |key| sound.hash(key)));
            let leaky = |key: &[u8]| sound.hash(key) << 1 | u64::from(key[length - 1] >> 7);
            assert!(!passes(length, leaky));
        }
    }

    #[test]
    fn changes_are_counted_at_their_own_bit() {
        let mut changes = [0; 64];
        count_changes(&[1; BATCH], &[1 << 42 | 1; BATCH], &mut changes);
        assert_eq!(changes[42], 255);
        assert_eq!(changes.iter().sum::<u32>(), 255);
    }
}
