//! Cutting a table into slices, each of which holds all the bits of its keys.

use crate::engine::NEARBY_BYTES;
use crate::sizing::{Layout, Shape, part_of};

/// How a table is cut. A unit is the least part that holds all the bits of a key: a cache line if a
/// key makes one probe, and otherwise a region.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    pub(super) shape: Shape,
    units: u64,
    /// Each slice but the last has `1 << shift` units.
    shift: u32,
}

impl Cuts {
    /// Makes two to four slices for each thread if it can, so that threads seldom wait for one.
    ///
    /// With two threads, a table that fits the caches is not cut: sorting its keys by slice would
    /// cost more than inserting them. One thread then hashes while the other inserts.
    pub(super) fn new(shape: Shape, threads: usize) -> Self {
        let units = match shape.layout {
            _ if threads <= 2 && shape.byte_count() <= NEARBY_BYTES => 1,
            Layout::Split | Layout::Lines if shape.probes == 1 => shape.lines,
            _ => shape.regions.into(),
        };
        let shift = (units / (2 * threads as u64)).max(1).ilog2();
        Self {
            shape,
            units,
            shift,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.units.div_ceil(1 << self.shift) as usize
    }

    pub(super) fn lines_each(&self) -> u64 {
        (self.shape.lines / self.units) << self.shift
    }

    #[inline(always)]
    pub(super) fn slice_of(&self, digest: u64) -> usize {
        (part_of(digest, self.units) >> self.shift) as usize
    }
}
