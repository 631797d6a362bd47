//! Looking for digests where most probes can be skipped: in the stages of a scalable filter, or in
//! one large table with several probes.
//!
//! A table's first probe turns away about 99 in 100 of the keys that it lacks, so a search costs
//! one cache miss for each table, whatever the rate.

use core::convert::Infallible;

use super::batch::visit_inlined;
use super::bits::Test;
use super::visit::{NEARBY_BYTES, Visit};
use crate::cpu::Simd;
use crate::hash::Digests;
use crate::kernel::{Kernel, Kernels, WithKernel, WithKernels, dispatch};
use crate::sizing::{Layout, Shape};
use crate::storage::{Bytes, Table};

/// The digests that are searched for together: enough to pay for starting a batch, and few enough
/// to stay in the L1 cache.
pub(crate) const BLOCK: usize = 1024;

/// Whether any of `tables` has `digest`.
#[inline]
pub(crate) fn find_one(simd: Simd, tables: &[Table<impl Bytes>], digest: u64) -> bool {
    dispatch(simd, FindOne(tables, digest))
}

/// Sets each answer to whether any of `tables` has its digest.
pub(crate) fn find_many(
    simd: Simd,
    tables: &[Table<impl Bytes>],
    mut digests: &mut dyn Digests,
    answers: &mut [bool],
) {
    let mut search = Search::new();
    answers.fill(false);
    let Ok(()) = Digests::for_each_block(&mut digests, &mut [0; BLOCK], |place, digests| {
        search.find(simd, tables, digests, &mut answers[place]);
        Ok::<_, Infallible>(())
    });
}

/// Whether lookups in a single table are faster as a search. In main memory, fetching a key's later
/// probes only after its first has passed saves more than the second pass costs.
#[inline(always)]
pub(crate) fn is_searched(shape: &Shape) -> bool {
    shape.layout != Layout::Classic && shape.probes > 1 && shape.byte_count() > NEARBY_BYTES
}

struct FindOne<'a, T: ?Sized>(&'a T, u64);

impl<M: Bytes> WithKernels for FindOne<'_, [Table<M>]> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernels: impl Kernels) -> bool {
        for table in self.0.iter().rev() {
            if kernels.run(table.shape.layout, FindOne(table, self.1)) {
                return true;
            }
        }
        false
    }
}

impl<M: Bytes> WithKernel for FindOne<'_, Table<M>> {
    type Output = bool;

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) -> bool {
        let Self(Table { shape, cells, .. }, digest) = self;
        for probe in shape.locate(K::LAYOUT, shape.probes as usize, digest) {
            if !Test(cells).visit(kernel, core::iter::once(probe)) {
                return false;
            }
        }
        true
    }
}

/// Some of a block's digests, each with its place in the block.
pub(crate) struct Selection {
    digests: [u64; BLOCK],
    places: [u16; BLOCK],
    len: usize,
}

impl Selection {
    pub(crate) fn new() -> Self {
        Self {
            digests: [0; BLOCK],
            places: [0; BLOCK],
            len: 0,
        }
    }

    pub(crate) fn digests(&self) -> &[u64] {
        &self.digests[..self.len]
    }

    pub(crate) fn places(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.places[..self.len].iter().map(|&place| place.into())
    }

    /// Selects each of `digests` whose mark equals `wanted`, in order.
    pub(crate) fn select(&mut self, digests: &[u64], marks: &[bool], wanted: bool) {
        let mut len = 0;
        for (start, marks) in (0..).step_by(64).zip(marks.chunks(64)) {
            let all = u64::MAX >> (64 - marks.len());
            let mut chosen = pack(marks) ^ if wanted { 0 } else { all };
            while chosen != 0 {
                let place = start + chosen.trailing_zeros() as usize;
                (self.digests[len], self.places[len]) = (digests[place], place as u16);
                len += 1;
                chosen &= chosen - 1;
            }
        }
        self.len = len;
    }

    fn select_all(&mut self, digests: &[u64]) {
        self.len = digests.len();
        self.digests[..self.len].copy_from_slice(digests);
        for (slot, place) in self.places[..self.len].iter_mut().zip(0..) {
            *slot = place;
        }
    }

    /// Removes the digest at `index`, and returns its place in the block. The last digest fills the gap.
    fn swap_remove(&mut self, index: usize) -> usize {
        let place = self.places[index];
        self.len -= 1;
        (self.digests[index], self.places[index]) = (self.digests[self.len], self.places[self.len]);
        place.into()
    }
}

/// Up to 64 marks as the bits of a word.
#[inline(always)]
fn pack(marks: &[bool]) -> u64 {
    let (eights, rest) = bytemuck::cast_slice::<bool, u8>(marks).as_chunks::<8>();
    let rest = rest
        .iter()
        .rfold(0, |bits, &mark| bits << 1 | u64::from(mark));
    eights.iter().rfold(rest, |bits, &eight| {
        // The multiplication collects the lowest bit of each of the eight bytes in the top byte.
        bits << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// The working space for searching one block of digests after another.
pub(crate) struct Search {
    missing: Selection,
    candidates: Selection,
    hits: [bool; BLOCK],
}

impl Search {
    pub(crate) fn new() -> Self {
        Self {
            missing: Selection::new(),
            candidates: Selection::new(),
            hits: [false; BLOCK],
        }
    }

    /// Sets `found[i]` if any of `tables` has `digests[i]`, and otherwise leaves it alone.
    pub(crate) fn find(
        &mut self,
        simd: Simd,
        tables: &[Table<impl Bytes>],
        digests: &[u64],
        found: &mut [bool],
    ) {
        self.missing.select_all(digests);
        // The newest stage is the largest, and so the likeliest to end a search.
        for table in tables.iter().rev() {
            self.find_in(simd, &table.shape, &table.cells, found);
        }
    }

    #[inline]
    fn find_in(&mut self, simd: Simd, shape: &Shape, cells: &[u8], found: &mut [bool]) {
        let Self {
            missing,
            candidates,
            hits,
        } = self;
        let passed = test(simd, &shape.with_probes(1), cells, missing.digests(), hits);
        candidates.select(missing.digests(), passed, true);
        let confirmed = match shape.probes {
            1 => &[true; BLOCK][..candidates.len],
            _ => test(simd, shape, cells, candidates.digests(), hits),
        };
        for (index, &confirmed) in candidates.places().zip(confirmed).rev() {
            if confirmed {
                found[missing.swap_remove(index)] = true;
            }
        }
    }
}

#[inline]
fn test<'a>(
    simd: Simd,
    shape: &Shape,
    cells: &[u8],
    mut digests: &[u64],
    hits: &'a mut [bool],
) -> &'a [bool] {
    let hits = &mut hits[..digests.len()];
    visit_inlined(simd, shape, Test(cells), &mut digests, hits);
    hits
}
