//! XXH3.

mod batch;
mod single;

use bloom_core::{HashStrategy, Simd};

/// 64-bit XXH3, the recommended strategy: sound, and fast at every key length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Xxh3 {
    seed: u64,
}

impl Xxh3 {
    /// The hash with this seed. The default seed is 0.
    pub const fn with_seed(seed: u64) -> Self {
        Self { seed }
    }
}

impl HashStrategy for Xxh3 {
    fn name(&self) -> &str {
        "xxh3"
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        single::hash(self.seed, key)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    #[inline]
    fn hash_many(&self, _: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
        batch::hash_many(self.seed, keys, hashes);
    }
}
