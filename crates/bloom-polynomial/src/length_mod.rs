//! The polynomial hash as tutorials write it.

use bloom_core::HashStrategy;

/// A baseline, unfit for use: `h = 7`, then for each byte `h = (31 * h + byte - 48) % length`.
///
/// The modulus is the key's own length, so a whole dictionary has a few dozen values. The
/// remainder is signed, and a negative one is in two's complement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LengthMod;

impl HashStrategy for LengthMod {
    fn name(&self) -> &str {
        "length-mod"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let length = key.len() as i64;
        let step = |hash, &byte| (31 * hash + i64::from(byte) - i64::from(b'0')) % length;
        key.iter().fold(7_i64, step).cast_unsigned()
    }
}
