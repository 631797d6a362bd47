//! Taking a batch of digests through their probes.
//!
//! The plain algorithm is a loop that hashes a key, locates its probes and visits them. Each of those
//! steps waits for the one before, and a CPU can hold only a few waiting keys. So a batch is a
//! software pipeline over groups of keys. Each turn hashes one group, locates an earlier one,
//! prefetches for a still earlier one and visits the oldest, and no step waits for another.
//!
//! The pipeline knows neither the type of the keys nor the strategy. It asks [`Digests`] for a group.

use super::bits::Test;
use super::visit::{Visit, cache_for};
use crate::cpu::{Aligned, Cache, Simd};
use crate::hash::{Digests, GROUP};
use crate::kernel::{Kernel, Round, WithKernel, dispatch, locate};
use crate::sizing::{Layout, MAX_BLOCK_PROBES, Shape};

/// Up to this many keys, setting up a batch costs more than it saves.
pub(crate) const SHORT_BATCH: usize = 16;

/// The turn, counted from a group's hashing, in which it is located. A vector load of digests that
/// were stored one by one has to wait until they have left the store buffer.
const LOCATE_AT: usize = 1;

/// The turns from a group's locating to its visit: enough to hide a fetch from main memory.
const DEPTH: usize = 4;
const VISIT_AT: usize = LOCATE_AT + DEPTH;

/// The turn in which a group is prefetched. A line that comes from L3 too early may have left L1
/// again before its visit.
#[inline(always)]
fn prefetch_at(into: Cache) -> usize {
    match into {
        Cache::L1 => VISIT_AT - 2,
        Cache::L2 => LOCATE_AT + 1,
    }
}

/// [`SHORT_BATCH`] for a table of bits. In main memory, prefetching pays sooner.
#[inline(always)]
pub(crate) fn short_batch(shape: &Shape) -> usize {
    match cache_for::<Test>(shape) {
        Some(Cache::L2) => SHORT_BATCH / 2,
        _ => SHORT_BATCH,
    }
}

/// Visits each digest in order, as a loop of [`visit_one`](super::visit_one) would. `answers` has a
/// place for each, or is empty if they are not wanted.
#[inline(never)]
pub(crate) fn visit_many<V: Visit>(
    simd: Simd,
    shape: &Shape,
    visitor: V,
    digests: &mut dyn Digests,
    answers: &mut [bool],
) {
    let batch = Batch {
        simd,
        shape: *shape,
        visitor,
        digests,
        answers,
    };
    dispatch(simd, (shape.layout, batch));
}

pub(crate) static INLINE: core::sync::atomic::AtomicBool = core::sync::atomic::AtomicBool::new(false);
pub(crate) fn visit_inlined<V: Visit, D: Digests>(simd: Simd, shape: &Shape, visitor: V, digests: &mut D, answers: &mut [bool]) -> bool {
    if !INLINE.load(core::sync::atomic::Ordering::Relaxed) || shape.lone_probe_blocks().is_none() { return false; }
    let avx2 = simd.avx2().unwrap();
    let batch = Batch { simd, shape: *shape, visitor, digests, answers };
    avx2.enable(#[inline(always)] move || { let mut batch = batch; batch.pipeline::<4, _, 1>(avx2, 1) });
    true
}

struct Batch<'a, V, D: ?Sized> {
    simd: Simd,
    shape: Shape,
    visitor: V,
    digests: &'a mut D,
    answers: &'a mut [bool],
}

impl<V: Visit, D: Digests + ?Sized> WithKernel for Batch<'_, V, D> {
    type Output = ();

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(mut self, kernel: K) {
        const MOST: usize = MAX_BLOCK_PROBES as usize;
        // The `const` blocks keep the arms that a kernel never takes from being compiled for it.
        let mut done = 0;
        if const { !matches!(K::LAYOUT, Layout::Classic) } && self.shape.is_narrow() {
            let probes = self.shape.probes as usize;
            done = if const { K::IS_VECTOR } && probes == 1 {
                self.pipeline::<N, K, 1>(kernel, 1)
            } else if const { K::IS_VECTOR } && probes == 2 {
                self.pipeline::<N, K, 2>(kernel, 2)
            } else {
                self.pipeline::<N, K, MOST>(kernel, probes.min(MOST))
            };
        }
        self.finish_from(kernel, done);
    }
}

impl<V: Visit, D: Digests + ?Sized> Batch<'_, V, D> {
    /// Visits all the whole groups, and returns the number of their keys. `probes` is the shape's
    /// own, and at most `ROOM`. The loops over a key's probes unroll where it is a constant.
    #[inline(always)]
    fn pipeline<const N: usize, K: Kernel<N>, const ROOM: usize>(
        &mut self,
        kernel: K,
        probes: usize,
    ) -> usize {
        let groups = self.digests.count() / GROUP;
        if groups == 0 {
            return 0;
        }
        let vectors = (K::IS_VECTOR && self.simd.multiplies_in_vectors()).then_some(self.simd);
        let prefetch = cache_for::<V>(&self.shape);
        let Aligned(hashed) = &mut Aligned([[0; GROUP]; 2 * LOCATE_AT]);
        let Aligned(located) = &mut Aligned([[Round::EMPTY; ROOM]; DEPTH]);
        for turn in 0..groups + VISIT_AT {
            let group_at = |age: usize| Some(turn.wrapping_sub(age)).filter(|&at| at < groups);
            if let Some(group) = group_at(0) {
                let digests = &mut hashed[group % (2 * LOCATE_AT)];
                self.digests.inlined(group * GROUP, digests);
            }
            if let Some(group) = group_at(VISIT_AT) {
                self.visit_group(kernel, group, &located[group % DEPTH][..probes]);
            }
            if let Some(into) = prefetch
                && let Some(group) = group_at(prefetch_at(into))
            {
                for round in &located[group % DEPTH][..probes] {
                    for key in 0..GROUP {
                        (self.visitor).prefetch::<N>(round.probe(K::LAYOUT, key).block, into);
                    }
                }
            }
            if let Some(group) = group_at(LOCATE_AT) {
                let digests = &hashed[group % (2 * LOCATE_AT)];
                let rounds = &mut located[group % DEPTH][..probes];
                locate(vectors, K::LAYOUT, &self.shape, digests, rounds);
            }
        }
        groups * GROUP
    }

    #[inline(always)]
    fn visit_group<const N: usize, K: Kernel<N>>(
        &mut self,
        kernel: K,
        group: usize,
        rounds: &[Round],
    ) {
        let unwanted = &mut [false; GROUP];
        let answers = match self.answers.as_chunks_mut().0.get_mut(group) {
            _ if !V::ANSWERS => unwanted,
            // Without `black_box`, the compiler chooses between the two buffers again for each key.
            wanted => core::hint::black_box(wanted.unwrap_or(unwanted)),
        };
        for (key, answer) in answers.iter_mut().enumerate() {
            let probes = rounds.iter().map(
                #[inline(always)]
                move |round| round.probe(K::LAYOUT, key),
            );
            *answer = self.visitor.visit(kernel, probes);
        }
    }

    /// The plain algorithm, with each group prefetched before it is visited. It takes the keys after
    /// the last whole group, and all the keys of a shape that a [`Round`] cannot hold: the classic
    /// layout, or a table of 2^32 blocks or more.
    #[inline(always)]
    fn finish_from<const N: usize, K: Kernel<N>>(&mut self, kernel: K, first: usize) {
        let (shape, count) = (self.shape, self.digests.count());
        let probes_of = |digest| shape.locate(K::LAYOUT, shape.probes as usize, digest);
        let mut buffer = [0; GROUP];
        for start in (first..count).step_by(GROUP) {
            let digests = &mut buffer[..GROUP.min(count - start)];
            self.digests.fill(start, digests);
            if let Some(into) = cache_for::<V>(&shape) {
                for &digest in &*digests {
                    for probe in probes_of(digest) {
                        self.visitor.prefetch::<N>(probe.block, into);
                    }
                }
            }
            for (index, &digest) in (start..).zip(&*digests) {
                let answer = self.visitor.visit(kernel, probes_of(digest));
                if let Some(slot) = self.answers.get_mut(index) {
                    *slot = answer;
                }
            }
        }
    }
}
