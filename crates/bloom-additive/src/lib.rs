//! A baseline, unfit for use: the sum of a key's bytes.
//!
//! Anagrams collide, and a whole dictionary has only a few thousand sums, so a filter soon says
//! yes to nearly everything. It is here to show what a poor hash costs. Use `bloom-xxhash`.
//!
//! ```
//! use bloom_additive::Additive;
//! use bloom_core::HashStrategy;
//!
//! assert_eq!(Additive.hash(b"listen"), Additive.hash(b"silent"));
//! ```
#![no_std]

use bloom_core::HashStrategy;

/// A baseline: the sum of `byte - 48` over the key. A negative sum is in two's complement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Additive;

impl HashStrategy for Additive {
    fn name(&self) -> &str {
        "additive"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let digits = key.iter().map(|&byte| i64::from(byte) - i64::from(b'0'));
        digits.sum::<i64>().cast_unsigned()
    }
}
