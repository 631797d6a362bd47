//! Visits to a table of counters, one for each bit of a plain table.
//!
//! The counters are bit-sliced: each block of the shape becomes four planes, of which plane `i`
//! holds bit `i` of every counter. A probe's mask then serves as it is, and one vector operation
//! does a step of all its counts. What a counter holds past 15 is kept beside the table.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;

use super::bits::Test;
use super::visit::{Probes, Visit, every};
use crate::cpu::Cache;
use crate::kernel::Kernel;
use crate::storage::Block;

/// The bits of a counter. At capacity, fewer than one counter in 10^11 reaches 15 by chance.
pub(crate) const PLANES: u64 = 4;

type Planes<const N: usize> = [Block<N>; PLANES as usize];

#[inline(always)]
fn planes<const N: usize>(cells: &[u8]) -> &[Planes<N>] {
    Block::all(cells).as_chunks().0
}

#[inline(always)]
fn planes_mut<const N: usize>(cells: &mut [u8]) -> &mut [Planes<N>] {
    Block::all_mut(cells).as_chunks_mut().0
}

#[inline(always)]
fn nonzero<const N: usize>(&[ones, twos, fours, eights]: &Planes<N>) -> Block<N> {
    ones | twos | fours | eights
}

#[inline(always)]
fn saturated<const N: usize>(&[ones, twos, fours, eights]: &Planes<N>) -> Block<N> {
    ones & twos & fours & eights
}

/// How far each counter is past 15, by the number of its bit in the shape.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Overflow(pub(crate) BTreeMap<u64, u64>);

impl Overflow {
    /// No real counter has this number. An entry for it means that the counts past 15 are unknown, as
    /// in an old file, so no counter that is at 15 may be lowered.
    const LOST: u64 = u64::MAX;

    /// The overflow of a table from a version 1 file, which did not store counts past 15.
    pub(crate) fn unknown<const N: usize>(cells: &[u8]) -> Self {
        let is_lost = planes::<N>(cells)
            .iter()
            .any(|counters| !saturated(counters).is_empty());
        Self(is_lost.then_some((Self::LOST, 1)).into_iter().collect())
    }

    fn is_lost(&self) -> bool {
        self.0.contains_key(&Self::LOST)
    }

    /// Adds each of `their` counters to the one in the same place of `cells`.
    pub(crate) fn merge<const N: usize>(&mut self, cells: &mut [u8], their: (&Self, &[u8])) {
        let pairs = planes_mut::<N>(cells).iter_mut().zip(planes(their.1));
        for (block, (counters, others)) in (0..).zip(pairs) {
            let mut carry = Block::EMPTY;
            for (plane, &other) in counters.iter_mut().zip(others) {
                let sum = *plane ^ other;
                (*plane, carry) = (sum ^ carry, (*plane & other) | (sum & carry));
            }
            if !carry.is_empty() {
                // A sum that carried is 16 plus what its planes hold. The planes are set to 15, so the
                // excess is 1 plus what they held.
                self.raise(block, carry, 1);
                for (plane, worth) in counters.iter_mut().zip([1, 2, 4, 8]) {
                    self.raise(block, *plane & carry, worth);
                    *plane = *plane | carry;
                }
            }
        }
        for (&counter, &excess) in &their.0.0 {
            self.add(counter, excess);
        }
    }

    #[cold]
    fn raise<const N: usize>(&mut self, block: u64, counters: Block<N>, by: u64) {
        for bit in counters.set_bits() {
            self.add(block * 64 * N as u64 + bit as u64, by);
        }
    }

    fn add(&mut self, counter: u64, by: u64) {
        if !self.is_lost() {
            let excess = self.0.entry(counter).or_default();
            *excess = excess.saturating_add(by);
        }
    }

    /// Takes one from the excess of each of `counters` that has any. Returns the counters that must
    /// stay at 15 in the table.
    #[cold]
    fn lower<const N: usize>(&mut self, block: u64, counters: Block<N>) -> Block<N> {
        if self.is_lost() {
            return counters;
        }
        let mut lowered = Block::EMPTY;
        for bit in counters.set_bits() {
            if let Entry::Occupied(mut excess) = self.0.entry(block * 64 * N as u64 + bit as u64) {
                lowered.set_bit(bit);
                match *excess.get() {
                    ..=1 => drop(excess.remove()),
                    _ => *excess.get_mut() -= 1,
                }
            }
        }
        lowered
    }
}

/// Whether all of a key's counters are above zero.
pub(crate) struct TestCounters<'a>(pub(crate) &'a [u8]);

impl TestCounters<'_> {
    /// The block of the plain table that has the same keys.
    #[inline(always)]
    pub(crate) fn plain<const N: usize>(&self, block: usize) -> Block<N> {
        nonzero(&planes(self.0)[block])
    }
}

impl Visit for TestCounters<'_> {
    const STOPS_AT_A_MISS: bool = true;
    const IS_BARE: bool = false;
    const SCALE: u64 = PLANES;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        for plane in (0..PLANES).step_by(8 / N) {
            Test(self.0).prefetch::<N>(block * PLANES + plane, into);
        }
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        every(
            probes,
            #[inline(always)]
            |probe| kernel.has(&self.plain(probe.block as usize), probe.pattern),
        )
    }
}

/// Raises a key's counters, and says whether it was new.
pub(crate) struct Increment<'a>(pub(crate) &'a mut [u8], pub(crate) &'a mut Overflow);

impl Visit for Increment<'_> {
    const IS_BARE: bool = false;
    const SCALE: u64 = PLANES;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        TestCounters(self.0).prefetch::<N>(block, into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        let mut was_there = true;
        for probe in probes {
            let counters = &mut planes_mut(self.0)[probe.block as usize];
            was_there &= kernel.has(&nonzero(counters), probe.pattern);
            let mask = kernel.mask(probe.pattern);
            let full = mask & saturated(counters);
            let mut carry = mask ^ full;
            for plane in counters {
                (*plane, carry) = (*plane ^ carry, *plane & carry);
            }
            if !full.is_empty() {
                self.1.raise(probe.block, full, 1);
            }
        }
        !was_there
    }
}

/// Lowers a key's counters if all are above zero, and says whether they were.
pub(crate) struct Decrement<'a>(pub(crate) &'a mut [u8], pub(crate) &'a mut Overflow);

impl Visit for Decrement<'_> {
    const IS_BARE: bool = false;
    const SCALE: u64 = PLANES;

    #[inline(always)]
    fn prefetch<const N: usize>(&self, block: u64, into: Cache) {
        TestCounters(self.0).prefetch::<N>(block, into);
    }

    #[inline(always)]
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool {
        if !TestCounters(self.0).visit(kernel, probes.clone()) {
            return false;
        }
        for probe in probes {
            let counters = &mut planes_mut(self.0)[probe.block as usize];
            // Two probes of a false positive may share a counter of one, which must not wrap.
            let mut borrow = kernel.mask(probe.pattern) & nonzero(counters);
            let full = borrow & saturated(counters);
            if !full.is_empty() {
                borrow = borrow ^ self.1.lower(probe.block, full);
            }
            for plane in counters {
                (*plane, borrow) = (*plane ^ borrow, !*plane & borrow);
            }
        }
        true
    }
}
