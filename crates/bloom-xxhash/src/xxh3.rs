//! XXH3.

mod short;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use core::fmt;

use bloom_core::HashStrategy;
use twox_hash::XxHash3_64;

use short::Masks;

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
}

#[inline(never)]
fn hash_any_length(seed: u64, key: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, key)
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
        match key.len() {
            4..=16 => self.masks.hash_4_to_16(key),
            17..=128 => self.masks.hash_17_to_128(key),
            _ => hash_any_length(self.seed, key),
        }
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn hash_words(&self, simd: bloom_core::Simd, words: &mut [u64]) {
        for word in x86_64::hash_words(simd, &self.masks, words) {
            *word = self.hash(&word.to_le_bytes());
        }
    }
}
