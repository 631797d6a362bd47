//! What is left of a key after hashing.

use core::cmp::Ordering;
use core::{fmt, hash};

use crate::key::{Encoder, Form, Key, Origin};

/// A key's 64 well-mixed bits, from which its probes follow.
///
/// A digest is itself a [`Key`] that skips hashing, so one key can be hashed once and
/// used many times. It is valid for any filter with the same strategy and key rules, of any size.
/// Any other filter would give wrong answers, and panics in a debug build. As a field of another
/// key it is just a number.
///
/// ```
/// # use bloom_core::BloomFilter;
/// # use bloom_xxhash::Xxh3;
/// let mut today = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
/// let mut ever = BloomFilter::new(1_000_000, 0.01, Xxh3::default())?;
/// let alice = today.digester().digest("alice");
/// today.insert(&alice);
/// ever.insert(&alice);
/// assert!(ever.contains("alice"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Digest {
    pub(super) bits: u64,
    pub(super) origin: Origin,
}

impl Digest {
    /// The digest that [`to_bits`](Self::to_bits) turned into `bits`. Nothing can check which
    /// strategy they came from.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        let origin = Origin::UNKNOWN;
        Self { bits, origin }
    }

    /// The digest as a number, to store or send.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.bits
    }
}

impl Key for Digest {
    fn encode(&self, fields: &mut Encoder<'_>) {
        self.bits.encode(fields);
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        Form::Digest(self.bits, self.origin)
    }
}

impl PartialEq for Digest {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl Eq for Digest {}

impl Ord for Digest {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.bits.cmp(&other.bits)
    }
}

impl PartialOrd for Digest {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl hash::Hash for Digest {
    #[inline]
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({:#018x})", self.bits)
    }
}

/// Spreads every bit of `value` over all 64, reversibly. Filters apply it to the hashes of a
/// strategy that is not well mixed.
///
/// This is the finaliser of SplitMix64 (David Stafford's "Mix13").
#[inline(always)]
pub const fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
