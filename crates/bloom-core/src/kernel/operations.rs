//! What every kernel can do to one block.

use crate::cpu::Simd;
use crate::sizing::{Layout, SPLIT_WORDS};
use crate::storage::Block;
#[cfg(target_has_atomic = "64")]
use crate::storage::SharedWord;

/// Probes blocks of `N` words. Holding a vector kernel proves that the CPU can run it.
pub(crate) trait Kernel<const N: usize>: Copy {
    const LAYOUT: Layout = match N {
        SPLIT_WORDS => Layout::Split,
        _ => Layout::Lines,
    };

    /// The level that the code around the kernel may use to hash and to locate.
    #[inline(always)]
    fn simd(self) -> Simd {
        Simd::PORTABLE
    }

    /// Whether `block` has all the pattern's bits.
    fn has(self, block: &Block<N>, pattern: u64) -> bool;

    /// Sets the pattern's bits, and says whether `block` had them all before.
    fn set(self, block: &mut Block<N>, pattern: u64) -> bool;

    /// The block that has just the pattern's bits.
    #[inline(always)]
    fn mask(self, pattern: u64) -> Block<N> {
        let mut block = Block::EMPTY;
        self.set(&mut block, pattern);
        block
    }

    /// [`has`](Self::has) for a block that other threads may be writing.
    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; N], pattern: u64) -> bool {
        let load = |word: usize| words[word].load(core::sync::atomic::Ordering::Relaxed);
        self.has(
            &Block(core::array::from_fn(|word| load(word).to_ne_bytes())),
            pattern,
        )
    }

    /// Sets the pattern's bits in a shared block. Every word is written, even one that has its bits:
    /// a mispredicted test would cost more than the locked instruction that it saves.
    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn set_shared(self, words: &[SharedWord; N], pattern: u64) {
        for (word, bits) in words.iter().zip(self.mask(pattern).0) {
            word.fetch_or(
                u64::from_ne_bytes(bits),
                core::sync::atomic::Ordering::Relaxed,
            );
        }
    }
}
