//! XXH3.

mod short;

use core::fmt;

use bloom_core::{HashStrategy, Simd};
use twox_hash::XxHash3_64;

use short::Masks;

/// The keys that are sorted at a time: one for each bit of a `u64`.
const GROUP: usize = u64::BITS as usize;

/// 64-bit XXH3, the recommended strategy: sound, and fast at every key length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Xxh3 {
    seed: u64,
    masks: Masks,
}

impl Xxh3 {
    /// The hash with this seed. The default seed is 0.
    pub const fn with_seed(seed: u64) -> Self {
        Self {
            seed,
            masks: Masks::new(seed),
        }
    }

    /// XXH3 changes its method after 8 bytes, and on words the CPU often mispredicts that branch.
    /// Taking the keys on one side of it first, and then the others, saves a tenth of a lookup.
    #[inline(always)]
    fn hash_group(&self, keys: &[&[u8]], hashes: &mut [u64]) {
        let hashes = &mut hashes[..keys.len()];
        let shorter = (keys.iter()).rfold(0, |set, key| set << 1 | u64::from(key.len() <= 8));
        if shorter == 0 {
            for (hash, key) in hashes.iter_mut().zip(keys) {
                *hash = self.hash(key);
            }
            return;
        }
        let longer = !shorter & u64::MAX >> (GROUP - keys.len());
        self.hash_set(shorter, keys, hashes);
        self.hash_set(longer, keys, hashes);
    }

    /// Hashes key `i` if bit `i` of `set` is set.
    #[inline(always)]
    fn hash_set(&self, mut set: u64, keys: &[&[u8]], hashes: &mut [u64]) {
        while set != 0 {
            let index = set.trailing_zeros() as usize;
            hashes[index] = self.hash(keys[index]);
            set &= set - 1;
        }
    }

    #[inline(never)]
    fn hash_any_length(&self, key: &[u8]) -> u64 {
        XxHash3_64::oneshot_with_seed(self.seed, key)
    }
}

impl Default for Xxh3 {
    fn default() -> Self {
        Self::with_seed(0)
    }
}

impl fmt::Debug for Xxh3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Xxh3").field("seed", &self.seed).finish()
    }
}

impl HashStrategy for Xxh3 {
    fn name(&self) -> &str {
        "xxh3"
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        let length = key.len();
        if length <= 16 {
            if length > 8 {
                return self.masks.hash_9_to_16(key);
            } else if length >= 4 {
                return self.masks.hash_4_to_8(key);
            }
        } else if length <= 128 {
            return self.masks.hash_17_to_128(key);
        }
        self.hash_any_length(key)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    #[inline]
    fn prefers_batches(&self, _: Simd, sample: &[&[u8]]) -> bool {
        let lengths = || sample.iter().map(|key| key.len());
        lengths().any(|length| length <= 8) && lengths().any(|length| (9..=16).contains(&length))
    }

    fn hash_many(&self, simd: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                    self.hash_group(keys, hashes);
                }
            },
        );
    }
}
