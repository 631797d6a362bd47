//! The 64-bit FNV-1a hash: small and simple, but slow on long keys, as it takes a byte at a time.
//!
//! ```
//! use bloom_core::HashStrategy;
//! use bloom_fnv::Fnv1a;
//!
//! assert_eq!(Fnv1a.hash(b"a"), 0xaf63_dc4c_8601_ec8c);
//! ```
#![no_std]

use core::hash::Hasher;

use bloom_core::HashStrategy;
use fnv::FnvHasher;

/// 64-bit FNV-1a. Its low bits depend only on the low bits of each byte, so filters mix it first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fnv1a;

impl HashStrategy for Fnv1a {
    fn name(&self) -> &str {
        "fnv1a"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let mut hasher = FnvHasher::default();
        hasher.write(key);
        hasher.finish()
    }
}
