//! MurmurHash3, the hash of many Bloom filters in other languages.
//!
//! ```
//! use bloom_core::HashStrategy;
//! use bloom_murmur3::Murmur3;
//!
//! assert_eq!(Murmur3::default().hash(b"hello"), 0xcbd8_a7b3_41bd_9b02);
//! ```
#![no_std]

use bloom_core::HashStrategy;

/// The low 64 bits of MurmurHash3 x64_128.
///
/// Filters mix it first: for keys of up to 8 bytes whose length equals the seed, it is always even.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Murmur3 {
    seed: u32,
}

impl Murmur3 {
    /// The hash with this seed. The default seed is 0.
    pub const fn with_seed(seed: u32) -> Self {
        Self { seed }
    }
}

impl HashStrategy for Murmur3 {
    fn name(&self) -> &str {
        "murmur3"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        murmur3::murmur3_x64_128_of_slice(key, self.seed) as u64
    }

    fn seed(&self) -> u64 {
        self.seed.into()
    }
}
