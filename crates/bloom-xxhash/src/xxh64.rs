//! XXH64.

use bloom_core::HashStrategy;
use twox_hash::XxHash64;

/// XXH64: as sound as [`Xxh3`](crate::Xxh3), but slower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Xxh64 {
    seed: u64,
}

impl Xxh64 {
    /// The hash with this seed. The default seed is 0.
    pub const fn with_seed(seed: u64) -> Self {
        Self { seed }
    }
}

impl HashStrategy for Xxh64 {
    fn name(&self) -> &str {
        "xxh64"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        XxHash64::oneshot(self.seed, key)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }
}
