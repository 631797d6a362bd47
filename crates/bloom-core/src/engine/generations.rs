//! Visits to the tables of a window filter, which all have one shape.

use super::bits::{Set, Test};
use super::visit::{Probes, Visit};
use crate::cpu::Cache;
use crate::kernel::Kernel;

pub(crate) const GENERATIONS: usize = 3;

/// Whether any one of the tables has a key.
pub(crate) struct TestGenerations<'a>(pub(crate) [&'a [u8]; GENERATIONS]);

impl Visit for TestGenerations<'_> {
    const SCALE: u64 = GENERATIONS as u64;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        for table in self.0 {
            Test(table).prefetch::<N>(block, into);
        }
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let [newest, middle, oldest] = self.0;
        Test(newest).visit(kernel, probes.clone())
            | Test(middle).visit(kernel, probes.clone())
            | Test(oldest).visit(kernel, probes)
    }
}

/// Sets a key's bits in the newest table, and says whether it was in none of them.
pub(crate) struct Renew<'a> {
    pub(crate) newest: &'a mut [u8],
    pub(crate) older: [&'a [u8]; GENERATIONS - 1],
}

impl Visit for Renew<'_> {
    const SCALE: u64 = GENERATIONS as u64;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        let [middle, oldest] = self.older;
        TestGenerations([self.newest, middle, oldest]).prefetch::<N>(block, into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let [middle, oldest] = self.older;
        Set::<true>(self.newest).visit(kernel, probes.clone())
            & !Test(middle).visit(kernel, probes.clone())
            & !Test(oldest).visit(kernel, probes)
    }
}
