//! Checks that each bit of the seed changes the values, at every length of key.

use super::twins::{Trials, lengths};
use crate::contender::Strategy;
use crate::record::DeadSeed;

/// Even a hash of 8 bits gives this many keys their old values only once in 2^64 tries.
const KEYS: usize = 8;

/// Compares a strategy under seed 0 with the same under each of the other seeds.
pub(in crate::measure) fn dead_seed(
    strategy: &Strategy,
    reseeded: &[(u64, Strategy)],
) -> Option<DeadSeed> {
    let hash = |key: &[u8]| strategy.hash(key);
    let mut trials = Trials::new(&hash);
    reseeded.iter().find_map(|&(seed, ref other)| {
        let length = lengths(64, 4_096).find(|&length| {
            let mut keys = (0..KEYS).map(|_| trials.key(length));
            keys.all(|key| hash(&key) == other.hash(&key))
        })?;
        Some(DeadSeed { seed, length })
    })
}
