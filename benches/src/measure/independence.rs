//! The bit independence criterion (Webster and Tavares, 1985): when one bit of a key flips, whether
//! one bit of the hash follows must say nothing about whether another does.
//!
//! For each key bit and each pair of hash bits, this counts how often exactly one of the pair
//! changes, which should be half the time. It counts the changes of each bit alone as well.

use bloom_core::HashStrategy;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::{avalanche::flip, effort::SEED};
use crate::record::{BitBias, Independence};

/// Fast hashes have a path of their own for each of these.
const LENGTHS: [usize; 5] = [3, 4, 8, 16, 32];
const WORDS: usize = 32;
/// Keys that are hashed at once. Each has one bit in a column of `WORDS` words.
const BATCH: usize = 64 * WORDS;

/// For each hash bit, a bit for each key of a batch: whether the flip changed it.
type Columns = [[u64; WORDS]; 64];
/// At `[a][b]`, the flips that changed just one of bits `a` and `b`. At `[a][a]`, those that changed `a`.
type Counts = [[u32; 64]; 64];

/// Of the lowest `width` bits of the raw value.
pub(super) fn study(
    strategy: &(impl HashStrategy + Sync),
    width: u32,
    batches: usize,
) -> Independence {
    let width = width as usize;
    let samples = (batches * BATCH) as u64;
    let (mut worst_bit, mut worst_pair) = (BitBias::default(), BitBias::default());
    let count = |&length: &usize| (length, count(strategy, length, batches));
    for (length, counts) in LENGTHS.par_iter().map(count).collect::<Vec<_>>() {
        for (key_bit, counts) in counts.iter().enumerate() {
            for (a, b) in (0..width).flat_map(|a| (a..width).map(move |b| (a, b))) {
                let bias = (2.0 * f64::from(counts[a][b]) / samples as f64 - 1.0).abs();
                let worst = if a == b {
                    &mut worst_bit
                } else {
                    &mut worst_pair
                };
                if bias > worst.bias {
                    *worst = BitBias {
                        length,
                        key_bit,
                        hash_bits: [a, b],
                        bias,
                    };
                }
            }
        }
    }
    Independence {
        lengths: LENGTHS.into(),
        samples,
        worst_bit,
        worst_pair,
    }
}

/// The counts for each key bit.
fn count(strategy: &impl HashStrategy, length: usize, batches: usize) -> Vec<Counts> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED + length as u64);
    let hashes_of =
        |bytes: &[u8]| std::array::from_fn(|key| strategy.hash(&bytes[key * length..][..length]));
    let mut bytes = vec![0; length * BATCH];
    let mut counts = vec![[[0; 64]; 64]; 8 * length];
    for _ in 0..batches {
        rng.fill_bytes(&mut bytes);
        let before = hashes_of(&bytes);
        for (bit, counts) in counts.iter_mut().enumerate() {
            flip(&mut bytes, length, bit);
            add_up(&changes(&before, &hashes_of(&bytes)), counts);
            flip(&mut bytes, length, bit);
        }
    }
    counts
}

fn changes(before: &[u64; BATCH], after: &[u64; BATCH]) -> Columns {
    let mut columns = [[0; WORDS]; 64];
    for word in 0..WORDS {
        let mut rows = std::array::from_fn(|row| before[64 * word + row] ^ after[64 * word + row]);
        transpose(&mut rows);
        for (column, bits) in columns.iter_mut().zip(rows) {
            column[word] = bits;
        }
    }
    columns
}

/// Transposes a matrix of bits, by swapping ever smaller blocks across its diagonal.
fn transpose(rows: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for size in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << size;
        for row in (0..64).filter(|row| row & size == 0) {
            let difference = (rows[row] >> size ^ rows[row + size]) & mask;
            rows[row] ^= difference << size;
            rows[row + size] ^= difference;
        }
    }
}

fn add_up(columns: &Columns, counts: &mut Counts) {
    for a in 0..64 {
        for b in a..64 {
            let other = if a == b { &[0; WORDS] } else { &columns[b] };
            let words = columns[a].iter().zip(other);
            counts[a][b] += words.map(|(x, y)| (x ^ y).count_ones()).sum::<u32>();
        }
    }
}

#[cfg(test)]
mod tests {
    use bloom_strategies::AnyStrategy;

    use super::*;

    /// XXH64, with bit 33 replaced by bit 2 if `is_tied`.
    struct Tied {
        inner: AnyStrategy,
        is_tied: bool,
    }

    impl HashStrategy for Tied {
        fn name(&self) -> &str {
            "tied"
        }

        fn hash(&self, key: &[u8]) -> u64 {
            let hash = self.inner.hash(key);
            match self.is_tied {
                true => hash & !(1 << 33) | (hash >> 2 & 1) << 33,
                false => hash,
            }
        }
    }

    #[test]
    fn two_tied_bits_are_found_although_each_avalanches() {
        for is_tied in [false, true] {
            let inner = "xxh64".parse().unwrap();
            let found = study(&Tied { inner, is_tied }, 64, 1);
            assert!(!found.fails(&found.worst_bit));
            assert_eq!(found.fails(&found.worst_pair), is_tied);
            assert_eq!(found.worst_pair.hash_bits == [2, 33], is_tied);
        }
    }
}
