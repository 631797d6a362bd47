//! A digest's *point*: the number by which digests are sorted into buckets and shards.

use crate::sizing::PLACE_MULTIPLIER;

/// The top bits of a point choose its bucket.
pub(super) const BUCKET_BITS: u32 = 8;
pub(super) const BUCKETS: usize = 1 << BUCKET_BITS;

/// The inverse of the multiplier that spreads a digest, modulo 2⁶⁴.
const UNSPREAD: u64 = 0xf1de_83e1_9937_733d;
const _: () = assert!(PLACE_MULTIPLIER.wrapping_mul(UNSPREAD) == 1);

/// Fibonacci hashing. The top bits of points are evenly spread even when the digests have some bits
/// in common, as they do when a caller shards its keys by the same hash.
#[inline(always)]
pub(crate) fn point_of(digest: u64) -> u64 {
    digest.wrapping_mul(PLACE_MULTIPLIER)
}

/// The inverse of [`point_of`].
#[inline(always)]
pub(crate) fn digest_of(point: u64) -> u64 {
    point.wrapping_mul(UNSPREAD)
}
