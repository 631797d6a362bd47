//! Visits to a table that threads share.

use super::visit::{Probes, Visit, every};
use crate::cpu::Cache;
use crate::kernel::Kernel;
use crate::storage::SharedWord;

/// Whether the table has a key.
pub(crate) struct TestShared<'a>(pub(crate) &'a [SharedWord]);

impl Visit for TestShared<'_> {
    const STOPS_AT_A_MISS: bool = true;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        into.prefetch(self.0.as_ptr().wrapping_add(block as usize * N));
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let (blocks, _) = self.0.as_chunks();
        every(
            probes,
            #[inline(always)]
            |probe| kernel.has_shared(&blocks[probe.block as usize], probe.pattern),
        )
    }
}

/// Sets a key's bits, and says whether it was new. It writes only if a bit is missing, so a
/// repeated key takes no cache line away from another core.
pub(crate) struct SetShared<'a>(pub(crate) &'a [SharedWord]);

impl Visit for SetShared<'_> {
    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        TestShared(self.0).prefetch::<N>(block, into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let is_new = !TestShared(self.0).visit(kernel, probes.clone());
        if is_new {
            let (blocks, _) = self.0.as_chunks();
            for probe in probes {
                kernel.set_shared(&blocks[probe.block as usize], probe.pattern);
            }
        }
        is_new
    }
}
