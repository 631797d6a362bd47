//! Batches in the usual shapes: one or two probes of a split block or a cache line.
//!
//! In a loop over single keys, each step waits for the one before, and the CPU holds only a few
//! waiting keys. A ring is a software pipeline instead. Each turn locates one group of keys,
//! prefetches for an earlier one and visits the oldest, so nothing in a turn waits for the rest.

use super::{Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::hash::GROUP;
use crate::kernel::{Kernel, Round, locate};
use crate::sizing::{Layout, Shape, Wide};

/// The turns from a group's locating to its visit: enough to hide a fetch from main memory.
const DEPTH: usize = 8;

/// The turns from a group's locating to its prefetch. A line that comes from L3 too early may have
/// left L1 again by its visit.
#[inline(always)]
fn prefetch_lag(into: Cache) -> usize {
    match into {
        Cache::L1 => DEPTH - 3,
        Cache::L2 => 1,
    }
}

/// The groups that wait in a [`Ring`]. They lie outside it, so that it can stay in registers.
#[repr(align(64))]
pub(super) struct Waiting<const PROBES: usize>([[Round; PROBES]; DEPTH]);

impl<const PROBES: usize> Waiting<PROBES> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self([[Round::EMPTY; PROBES]; DEPTH])
    }
}

#[inline]
pub(super) fn suits_ring(shape: &Shape) -> bool {
    shape.layout != Layout::Classic && shape.probes <= 2 && shape.is_narrow()
}

/// What a batch does with its digests.
pub(super) struct Work<'a, V> {
    pub(super) shape: Shape,
    pub(super) visitor: V,
    /// A place for each answer, or none if they are not wanted.
    pub(super) answers: &'a mut [bool],
}

/// Visits the digests that it is given, in order, in a shape that [`suits_ring`].
pub(super) struct Ring<'a, V, K, const N: usize, const PROBES: usize> {
    kernel: K,
    shape: Shape,
    visitor: V,
    answers: &'a mut [bool],
    vectors: Option<Simd>,
    prefetch: Option<Cache>,
    waiting: &'a mut [[Round; PROBES]; DEPTH],
    turns: usize,
}

impl<'a, V: Visit, K: Kernel<N>, const N: usize, const PROBES: usize> Ring<'a, V, K, N, PROBES> {
    #[inline(always)]
    pub(super) fn new(
        kernel: K,
        simd: Simd,
        Work {
            shape,
            visitor,
            answers,
        }: Work<'a, V>,
        Waiting(waiting): &'a mut Waiting<PROBES>,
    ) -> Self {
        Self {
            kernel,
            shape,
            visitor,
            answers,
            vectors: (K::IS_VECTOR && simd.multiplies_in_vectors()).then_some(simd),
            prefetch: cache_for::<V>(&shape),
            waiting,
            turns: 0,
        }
    }

    /// Takes one turn.
    #[inline(always)]
    pub(super) fn push(&mut self, digests: &[u64; GROUP]) {
        if let Some(oldest) = self.turns.checked_sub(DEPTH) {
            self.visit(oldest);
        }
        if let Some(into) = self.prefetch {
            // In the first turns there is no such group yet, and block 0 is fetched in vain.
            self.prefetch_group(self.turns.wrapping_sub(prefetch_lag(into)), into);
        }
        let rounds = &mut self.waiting[self.turns % DEPTH];
        locate(self.vectors, K::LAYOUT, &self.shape, digests, rounds);
        self.turns += 1;
    }

    /// Visits the groups that still wait, and then the `last` digests, which are too few for one.
    #[inline(always)]
    pub(super) fn finish(mut self, last: &[u64]) {
        let shape = self.shape;
        let probes_of = |digest| shape.locate::<Wide>(K::LAYOUT, PROBES, digest);
        if let Some(into) = self.prefetch {
            for group in self.turns.saturating_sub(prefetch_lag(into))..self.turns {
                self.prefetch_group(group, into);
            }
            for probe in last.iter().copied().flat_map(probes_of) {
                self.visitor.prefetch::<N>(probe.block, into);
            }
        }
        for group in self.turns.saturating_sub(DEPTH)..self.turns {
            self.visit(group);
        }
        for (index, &digest) in (self.turns * GROUP..).zip(last) {
            let answer = self.visitor.visit(self.kernel, probes_of(digest));
            if let Some(slot) = self.answers.get_mut(index) {
                *slot = answer;
            }
        }
    }

    #[inline(always)]
    fn prefetch_group(&self, group: usize, into: Cache) {
        for round in &self.waiting[group % DEPTH] {
            for key in 0..GROUP {
                (self.visitor).prefetch::<N>(round.probe(K::LAYOUT, key).block, into);
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, group: usize) {
        let (rounds, unwanted) = (&self.waiting[group % DEPTH], &mut [false; GROUP]);
        let answers = match self.answers.as_chunks_mut().0.get_mut(group) {
            _ if !V::ANSWERS => unwanted,
            // The compiler would make this choice again for each key.
            wanted => core::hint::black_box(wanted.unwrap_or(unwanted)),
        };
        for (key, answer) in answers.iter_mut().enumerate() {
            let probes = rounds.iter().map(
                #[inline(always)]
                move |round| round.probe(K::LAYOUT, key),
            );
            *answer = self.visitor.visit(self.kernel, probes);
        }
    }
}
