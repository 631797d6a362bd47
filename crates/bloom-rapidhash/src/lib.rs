//! [`Rapidhash`], a strategy that is fast on any 64-bit CPU.
//!
//! ```
//! use bloom_core::BloomFilter;
//! use bloom_rapidhash::Rapidhash;
//!
//! let mut seen = BloomFilter::new(1_000, 0.01, Rapidhash::default())?;
//! seen.insert("alice");
//! assert!(seen.contains("alice"));
//! # Ok::<(), bloom_core::Error>(())
//! ```
#![no_std]

use core::hint::black_box;

use bloom_core::{HashStrategy, Simd};
use rapidhash::v3::{RapidSecrets, rapidhash_v3_inline};

/// Version 3 of rapidhash, with the values of `rapidhash_withSeed` in its reference C code.
///
/// It is well mixed, and faster than XXH3 on single integers and words. It is not cryptographic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rapidhash {
    secrets: RapidSecrets,
    seed: u64,
}

impl Rapidhash {
    /// The hash with this seed. The default seed is 0.
    pub const fn with_seed(seed: u64) -> Self {
        Self {
            secrets: RapidSecrets::seed_cpp(seed),
            seed,
        }
    }
}

impl Default for Rapidhash {
    fn default() -> Self {
        Self::with_seed(0)
    }
}

impl HashStrategy for Rapidhash {
    fn name(&self) -> &str {
        "rapidhash"
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        const AVALANCHE: bool = true;
        const COMPACT: bool = true;
        const PROTECTED: bool = false;
        rapidhash_v3_inline::<AVALANCHE, COMPACT, PROTECTED>(key, &self.secrets)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    /// A key of 8 bytes gives both factors of one product, and one other key gives the same factors
    /// in the other order. So integers collide twice as often as under an ideal hash of 64 bits.
    fn hash_bits(&self) -> u32 {
        63
    }

    #[inline(always)]
    fn hash_words(&self, _: Simd, words: &mut [u64]) {
        let is_batch = words.len() > 1;
        for word in words {
            *word = self.hash(&word.to_le_bytes());
            // Stops auto-vectorisation, which only slows this loop: vectors have no 128-bit product.
            if is_batch {
                black_box(());
            }
        }
    }
}
