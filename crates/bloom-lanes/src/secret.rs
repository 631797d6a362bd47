//! The arithmetic of the hash, for one word or a vector of them. The other modules differ only in
//! how they fetch a key's words.

use bloom_core::mix;

/// The bytes that one round takes.
pub(crate) const BLOCK: usize = 128;

/// Keys up to this long are two words.
pub(crate) const SHORT: usize = 16;

/// One 64-bit word, or several side by side. Arithmetic wraps.
pub(crate) trait Words: Copy {
    /// `value` in every lane.
    fn splat(self, value: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// `self ^ (self >> BITS)`.
    fn fold<const BITS: u32>(self) -> Self;

    /// This word's part of its block's sum. A product keeps a change in the top bits to the top
    /// bits, where two could cancel; the folds bring such a change down before each product.
    #[inline(always)]
    fn weigh(self, secret: &Secret, weight: Self) -> Self {
        self.fold::<29>()
            .times(self.splat(secret.scrambler))
            .fold::<32>()
            .times(weight)
    }

    /// The state after this one, given the block's first word plus the weighed others.
    #[inline(always)]
    fn round(self, block_sum: Self) -> Self {
        let state = self
            .plus(block_sum)
            .fold::<30>()
            .times(self.splat(0xbf58_476d_1ce4_e5b9));
        state
            .fold::<27>()
            .times(self.splat(0x94d0_49bb_1331_11eb))
            .fold::<31>()
    }
}

impl Words for u64 {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        value
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline(always)]
    fn fold<const BITS: u32>(self) -> Self {
        self ^ (self >> BITS)
    }
}

/// What the seed expands to.
#[derive(Clone, Copy)]
pub(crate) struct Secret {
    /// One for each word of a block. The first word goes in unweighed, so its slot weighs the length.
    pub(crate) weights: [u64; BLOCK / 8],
    offset: u64,
    scrambler: u64,
}

impl Secret {
    pub(crate) fn new(seed: u64) -> Self {
        let draw = |index: usize| {
            let step = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mix(mix(seed).wrapping_add(step)) | 1
        };
        Self {
            weights: core::array::from_fn(draw),
            offset: draw(16),
            scrambler: draw(17),
        }
    }

    /// The state before the first block of a key.
    #[inline(always)]
    pub(crate) fn start<W: Words>(&self, length: W) -> W {
        length
            .times(length.splat(self.weights[0]))
            .plus(length.splat(self.offset))
    }

    /// The part that a key's second word has in its sum.
    #[inline(always)]
    pub(crate) fn weigh_second<W: Words>(&self, word: W) -> W {
        word.weigh(self, word.splat(self.weights[1]))
    }

    /// The hash of a key of at most [`SHORT`] bytes. Batches spread these steps over several
    /// loops, as a CPU cannot overlap the turns of one that holds them all.
    #[inline(always)]
    pub(crate) fn hash_pair(&self, length: u64, [first, second]: [u64; 2]) -> u64 {
        self.start(length)
            .round(first.plus(self.weigh_second(second)))
    }
}
