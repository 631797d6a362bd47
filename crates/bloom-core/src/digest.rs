//! What is left of a key after hashing.

/// A key's 64 well-mixed bits, from which its probes follow.
///
/// A digest is itself a [`Key`](crate::Key) that skips hashing, so one key can be hashed once and
/// used many times. It is valid for any filter with the same strategy and key rules, of any size.
/// As a field of another key it is just a number.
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(u64);

impl Digest {
    /// The digest that [`to_bits`](Self::to_bits) turned into `bits`.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The digest as a number, to store or send.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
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
