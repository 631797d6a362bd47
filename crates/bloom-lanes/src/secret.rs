//! The arithmetic of the hash. The other modules only differ in how they fetch a key's words.

use bloom_core::mix;

/// The bytes that one round takes.
pub(crate) const BLOCK: usize = 128;

/// Keys up to this long are two words.
pub(crate) const SHORT: usize = 16;

/// What the seed expands to.
#[derive(Clone, Copy)]
pub(crate) struct Secret {
    /// One for each word of a block. The first word goes in unweighted, so its slot weighs the length.
    pub(crate) weights: [u64; BLOCK / 8],
    offset: u64,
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
        }
    }

    /// The state before the first block of a key.
    #[inline(always)]
    pub(crate) fn start(&self, length: usize) -> u64 {
        self.offset
            .wrapping_add(self.weights[0].wrapping_mul(length as u64))
    }

    /// The hash of a key of at most [`SHORT`] bytes.
    #[inline(always)]
    pub(crate) fn hash_pair(&self, length: usize, [first, second]: [u64; 2]) -> u64 {
        round(
            self.start(length),
            first.wrapping_add(weigh(second, self.weights[1])),
        )
    }
}

/// The next state, given a block's first word plus the [`weigh`]t of each other one.
#[inline(always)]
pub(crate) fn round(state: u64, block_sum: u64) -> u64 {
    mix(state.wrapping_add(block_sum))
}

/// A word's part of its block's sum. A product keeps a change in the top bits to the top bits, where
/// two could cancel; the shifts bring such a change down before each product.
#[inline(always)]
pub(crate) fn weigh(word: u64, weight: u64) -> u64 {
    let word = (word ^ (word >> 29)).wrapping_mul(0xa54f_f53a_5f1d_36f1);
    (word ^ (word >> 32)).wrapping_mul(weight)
}
