//! Visits to a table of plain bits.

use super::visit::{Probes, Visit, every};
use crate::cpu::Cache;
use crate::kernel::Kernel;
use crate::storage::Block;

/// Whether the table has a key.
pub(crate) struct Test<'a>(pub(crate) &'a [u8]);

impl Visit for Test<'_> {
    const STOPS_AT_A_MISS: bool = true;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        into.prefetch(
            Block::<N>::all(self.0)
                .as_ptr()
                .wrapping_add(block as usize),
        );
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let blocks = Block::all(self.0);
        every(
            probes,
            #[inline(always)]
            |probe| kernel.has(&blocks[probe.block as usize], probe.pattern),
        )
    }
}

/// Sets a key's bits, and says whether it was new.
pub(crate) struct Set<'a, const ANSWERS: bool>(pub(crate) &'a mut [u8]);

impl<const ANSWERS: bool> Visit for Set<'_, ANSWERS> {
    const ANSWERS: bool = ANSWERS;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        Test(self.0).prefetch::<N>(block, into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let blocks = Block::all_mut(self.0);
        !every(
            probes,
            #[inline(always)]
            |probe| kernel.set(&mut blocks[probe.block as usize], probe.pattern),
        )
    }
}

/// [`Set`] in a slice of a table. The second field is the table's cache line at which the slice starts.
#[cfg(feature = "rayon")]
pub(crate) struct SetFrom<'a, const ANSWERS: bool>(pub(crate) &'a mut [u8], pub(crate) u64);

#[cfg(feature = "rayon")]
impl<const ANSWERS: bool> Visit for SetFrom<'_, ANSWERS> {
    const ANSWERS: bool = ANSWERS;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        Test(self.0).prefetch::<N>(block.wrapping_sub(self.1 * (8 / N as u64)), into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let first = self.1 * (8 / N as u64);
        let probes = probes.map(move |mut probe| {
            probe.block -= first;
            probe
        });
        Set::<ANSWERS>(self.0).visit(kernel, probes)
    }
}
