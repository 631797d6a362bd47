//! The kernels that need no vectors.

#[cfg(target_has_atomic = "64")]
use core::sync::atomic::Ordering::Relaxed;

use super::Kernel;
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
        let bit = |lane| Probe::bit(<Self as Kernel<N>>::LAYOUT, pattern, lane);
        (0..8).fold(true, |all, lane| all & block.has_bit(bit(lane)))
    }

    #[inline(always)]
    fn set(self, block: &mut Block<N>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        for lane in 0..8 {
            block.set_bit(Probe::bit(<Self as Kernel<N>>::LAYOUT, pattern, lane));
        }
        had_all
    }
}

/// The classic layout.
#[derive(Clone, Copy)]
pub(crate) struct OneBit;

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
