//! The kernels that need no vectors.

#[cfg(target_has_atomic = "64")]
use core::sync::atomic::Ordering::Relaxed;

use super::operations::Kernel;
use crate::sizing::{LINE_WORDS, Layout, Probe};
use crate::storage::Block;
#[cfg(target_has_atomic = "64")]
use crate::storage::SharedWord;

/// The split and lines layouts on any CPU.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Portable {
    #[allow(dead_code, reason = "only architectures with no vector kernel ask")]
    pub(super) const LEVEL: crate::cpu::Level = crate::cpu::Level::Portable;
}

impl<const N: usize> Kernel<N> for Portable {
    #[inline(always)]
    fn has(self, block: &Block<N>, pattern: u64) -> bool {
        (self.mask(pattern) & !*block).is_empty()
    }

    #[inline(always)]
    fn set(self, block: &mut Block<N>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        *block = *block | self.mask(pattern);
        had_all
    }

    #[inline(always)]
    fn mask(self, pattern: u64) -> Block<N> {
        let mut words = [0u64; N];
        for lane in 0..8 {
            let bit = Probe::bit(<Self as Kernel<N>>::LAYOUT, pattern, lane);
            words[lane * N / 8] |= 1 << (bit % 64);
        }
        Block(words.map(u64::to_le_bytes))
    }
}

/// The classic layout.
#[derive(Clone, Copy)]
pub(super) struct OneBit;

impl Kernel<LINE_WORDS> for OneBit {
    const LAYOUT: Layout = Layout::Classic;

    #[inline(always)]
    fn has(self, block: &Block<LINE_WORDS>, bit: u64) -> bool {
        block.has_bit(bit as usize)
    }

    #[inline(always)]
    fn set(self, block: &mut Block<LINE_WORDS>, bit: u64) -> bool {
        let had_it = self.has(block, bit);
        block.set_bit(bit as usize);
        had_it
    }

    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; LINE_WORDS], bit: u64) -> bool {
        u64::from_le(words[bit as usize / 64 % LINE_WORDS].load(Relaxed)) >> (bit % 64) & 1 == 1
    }

    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn set_shared(self, words: &[SharedWord; LINE_WORDS], bit: u64) {
        words[bit as usize / 64 % LINE_WORDS].fetch_or((1u64 << (bit % 64)).to_le(), Relaxed);
    }
}
