//! XXH3.

#[cfg(target_arch = "x86_64")]
mod avx2;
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
    #[inline]
    pub const fn with_seed(seed: u64) -> Self {
        Self {
            seed,
            masks: Masks::new(seed),
        }
    }

    /// XXH3 changes its method after 8 bytes, and on words the CPU often mispredicts that branch.
    /// Taking the keys on one side of it first, and then the others, saves a third of the hashing.
    #[inline(always)]
    fn hash_group(&self, keys: &[&[u8]; GROUP], hashes: &mut [u64; GROUP]) {
        let (mut to_8, mut to_16) = (0, 0);
        for (index, key) in keys.iter().enumerate() {
            to_8 |= u64::from((4..=8).contains(&key.len())) << index;
            to_16 |= u64::from((9..=16).contains(&key.len())) << index;
        }
        for index in members(to_8) {
            hashes[index] = self.masks.hash_4_to_8(keys[index]);
        }
        for index in members(to_16) {
            hashes[index] = self.masks.hash_9_to_16(keys[index]);
        }
        for index in members(!(to_8 | to_16)) {
            hashes[index] = self.hash(keys[index]);
        }
    }

    #[inline(never)]
    fn hash_any_length(&self, key: &[u8]) -> u64 {
        XxHash3_64::oneshot_with_seed(self.seed, key)
    }
}

/// Sorting only costs time where the keys are longer than words.
#[inline(always)]
fn starts_short(keys: &[&[u8]; GROUP]) -> bool {
    keys[..4].iter().any(|key| key.len() <= 16)
}

/// The places of the bits that are set.
#[inline(always)]
fn members(mut set: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(place)
    })
}

impl Default for Xxh3 {
    #[inline]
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

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn hash_eight(&self, simd: Simd, words: [u64; 8]) -> Option<[u64; 8]> {
        avx2::hash_eight(simd, &self.masks, words)
    }

    fn hash_many(&self, simd: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                    match (keys.first_chunk(), hashes.first_chunk_mut()) {
                        (Some(keys), Some(hashes)) if starts_short(keys) => {
                            self.hash_group(keys, hashes);
                        }
                        _ => {
                            for (hash, key) in hashes.iter_mut().zip(keys) {
                                *hash = self.hash(key);
                            }
                        }
                    }
                }
            },
        );
    }
}
