//! The conformance test for hash strategies. Each check panics with what went wrong.
//!
//! Turn on the `testing` feature in your dev-dependencies, and call it from a test:
//!
//! ```
//! use bloom_core::{HashStrategy, testing};
//!
//! struct Djb2;
//!
//! impl HashStrategy for Djb2 {
//!     fn name(&self) -> &str {
//!         "djb2"
//!     }
//!
//!     fn hash(&self, key: &[u8]) -> u64 {
//!         key.iter().fold(5381, |hash, &byte| hash.wrapping_mul(33) ^ u64::from(byte))
//!     }
//! }
//!
//! testing::check_strategy(&Djb2);
//! testing::check_values(&Djb2, "djb2", &[(b"", 5381), (b"a", 177_604)]);
//! ```
//!
//! These checks show that a strategy keeps the trait's contract, not that it is a good hash.

use alloc::{borrow::ToOwned, vec, vec::Vec};

use crate::cpu::Simd;
use crate::hash::HashStrategy;

/// Keys of every length up to this are tried, which crosses the usual block sizes.
const EVERY_LENGTH_TO: usize = 300;

/// Checks all that filters rely on:
///
/// - the name is printable ASCII without spaces;
/// - no key causes a panic, be it empty, not text or a megabyte long;
/// - a hash depends only on the key's bytes, not on its address, its neighbours or earlier calls;
/// - `hash_words` agrees with `hash`, for any number of words and every level that this CPU has;
/// - if the strategy says that it is well mixed, each key bit flips each hash bit half the time.
pub fn check_strategy(strategy: &dyn HashStrategy) {
    let name = strategy.name();
    assert!(
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic()),
        "the name {name:?} is not printable ASCII without spaces"
    );
    check_determinism(strategy, &varied_keys());
    check_determinism(strategy, &[vec![0xff; 1 << 20], sample_key((1 << 20) + 1)]);
    for simd in Simd::available() {
        check_hash_words(strategy, simd);
    }
    if strategy.is_well_mixed() {
        for length in [3, 4, 8, 9, 16, 17, 33, 64, 100, 129, 250] {
            check_avalanche(strategy, length);
        }
    }
}

/// Runs [`check_strategy`] under several seeds, and checks that each is reported by `seed`,
/// changes the hashes and leaves the name alone. Seeds that do not fit in `Seed` are skipped.
pub fn check_seeded<Seed: TryFrom<u64>, S: HashStrategy>(with_seed: impl Fn(Seed) -> S) {
    let mut earlier: Vec<S> = Vec::new();
    for seed in [0, 1, 8, 1 << 32, u64::MAX] {
        let Ok(strategy) = Seed::try_from(seed).map(&with_seed) else {
            continue;
        };
        let name = strategy.name();
        assert_eq!(strategy.seed(), seed, "{name} reports the wrong seed");
        check_strategy(&strategy);
        for other in &earlier {
            assert_eq!(name, other.name(), "the name depends on the seed");
            for key in (4..=EVERY_LENGTH_TO).map(sample_key) {
                assert!(
                    strategy.hash(&key) != other.hash(&key),
                    "{name} gives a key of {} bytes one hash under seeds {seed} and {}",
                    key.len(),
                    other.seed()
                );
            }
        }
        earlier.push(strategy);
    }
}

/// Pins the name and the hash of each key, since stored filters depend on both.
pub fn check_values(strategy: &dyn HashStrategy, name: &str, expected: &[(&[u8], u64)]) {
    assert_eq!(strategy.name(), name, "the name has changed");
    for &(key, expected) in expected {
        let found = strategy.hash(key);
        assert!(
            found == expected,
            "{name} hashes a key of {} bytes to {found:#018x}, not {expected:#018x}",
            key.len()
        );
    }
}

/// A key that is easy to make in any language: byte `i` is `(167 * i + 13) % 256`.
pub fn sample_key(length: usize) -> Vec<u8> {
    (0..length)
        .map(|index| (167 * (index % 256) + 13) as u8)
        .collect()
}

fn check_determinism(strategy: &dyn HashStrategy, keys: &[Vec<u8>]) {
    let first_hashes: Vec<u64> = keys.iter().map(|key| strategy.hash(key)).collect();
    let mut noise = Noise::default();
    for (key, first_hash) in keys.iter().zip(first_hashes).rev() {
        for offset in [1, 4, 31] {
            let moved = [&noise.bytes(offset)[..], key, &noise.bytes(64)].concat();
            assert!(
                strategy.hash(&moved[offset..][..key.len()]) == first_hash,
                "{} gives one key of {} bytes two different hashes",
                strategy.name(),
                key.len()
            );
        }
    }
}

fn check_hash_words(strategy: &dyn HashStrategy, simd: Simd) {
    let mut noise = Noise::default();
    for count in (0..=130).chain([255, 256, 257, 1000]) {
        let word = |index| match noise.word() % 8 {
            0 => 0,
            1 => u64::MAX,
            2 => index as u64,
            _ => noise.word(),
        };
        let words: Vec<u64> = (0..count).map(word).collect();
        let mut hashes = words.clone();
        strategy.hash_words(simd, &mut hashes);
        for (index, (word, hash)) in words.iter().zip(hashes).enumerate() {
            assert!(
                hash == strategy.hash(&word.to_le_bytes()),
                "{}: hash_words ({simd}) differs from hash at word {index} of {count}, {word:#x}",
                strategy.name()
            );
        }
    }
}

fn check_avalanche(strategy: &dyn HashStrategy, length: usize) {
    const TRIALS: u16 = 256;
    // Seven standard deviations: a perfect hash fails the whole check less than once in a million.
    const TOLERANCE: u16 = 7 * TRIALS.isqrt() / 2;

    let mut noise = Noise::default();
    let mut flips = vec![[0_u16; 64]; 8 * length];
    for _ in 0..TRIALS {
        let mut key = noise.bytes(length);
        let hash = strategy.hash(&key);
        for (key_bit, counts) in flips.iter_mut().enumerate() {
            key[key_bit / 8] ^= 1 << (key_bit % 8);
            let mut changed = hash ^ strategy.hash(&key);
            key[key_bit / 8] ^= 1 << (key_bit % 8);
            while changed != 0 {
                counts[changed.trailing_zeros() as usize] += 1;
                changed &= changed - 1;
            }
        }
    }
    for (key_bit, counts) in flips.iter().enumerate() {
        for (hash_bit, count) in counts.iter().enumerate() {
            assert!(
                count.abs_diff(TRIALS / 2) <= TOLERANCE,
                "{} says that it is well mixed, but bit {key_bit} of a key of {length} bytes \
                 flips bit {hash_bit} of the hash {count} times in {TRIALS}",
                strategy.name()
            );
        }
    }
}

/// Zeros, ones and noise at every length, and some text.
fn varied_keys() -> Vec<Vec<u8>> {
    let mut noise = Noise::default();
    let lengths = (0..=EVERY_LENGTH_TO).chain([1023, 1024, 1025]);
    let bytes =
        lengths.flat_map(|length| [vec![0; length], vec![0xff; length], noise.bytes(length)]);
    let text = [" ", "don't", "straße", "日本語", "🦀"].map(|text| text.as_bytes().to_owned());
    bytes.chain(text).collect()
}

/// Repeatable random numbers (SplitMix64), so that the feature adds no dependency.
#[derive(Default)]
struct Noise(u64);

impl Noise {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.word() as u8).collect()
    }
}

#[cfg(test)]
mod tests;
