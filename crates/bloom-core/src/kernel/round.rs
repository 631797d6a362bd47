//! The probes of a group of digests, in a table of fewer than 2^32 blocks.

use crate::hash::GROUP;
use crate::sizing::{Layout, Probe};

/// One probe for each key of a group.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Round {
    /// Each key's place in the table, as a fixed-point number of blocks: 32 bits of fraction, then
    /// the block's index.
    pub(super) scaled: [[u32; 2]; GROUP],
    /// Used only by the lines layout. A split block's pattern is the fraction in `scaled`.
    pub(super) patterns: [u64; GROUP],
}

impl Round {
    pub(crate) const EMPTY: Self = Self {
        scaled: [[0; 2]; GROUP],
        patterns: [0; GROUP],
    };

    #[inline(always)]
    pub(crate) fn probe(&self, layout: Layout, key: usize) -> Probe {
        let [rest, block] = &self.scaled[key];
        let (rest, block) = (u64::from(*rest), u64::from(*block));
        let pattern = match layout {
            Layout::Split => rest << 32,
            _ => self.patterns[key],
        };
        Probe { block, pattern }
    }
}
