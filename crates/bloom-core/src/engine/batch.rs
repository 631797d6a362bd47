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
use crate::hash::{CHUNK, Digests, GROUP};
use crate::kernel::{Kernel, Kernels, Round, Usual, WithKernel, WithKernels, dispatch, locate};
use crate::sizing::{LINE_WORDS, Layout, MAX_BLOCK_PROBES, SPLIT_WORDS, Shape};

/// Up to this many keys, setting up a batch costs more than it saves.
pub(crate) const SHORT_BATCH: usize = 16;

/// The turn, counted from a group's hashing, in which it is located. A vector load of digests that
/// were stored one by one has to wait until they have left the store buffer.
const LOCATE_AT: usize = 2;

/// Room for the digests that wait to be located, and for the next step of them.
const HASHED: usize = 2 * CHUNK;

/// The turns from a group's locating to its visit: enough to hide a fetch from main memory.
const DEPTH: usize = 8;
const VISIT_AT: usize = LOCATE_AT + DEPTH;

/// The turn in which a group is prefetched. A line that comes from L3 too early may have left L1
/// again before its visit.
#[inline(always)]
fn prefetch_at(into: Cache) -> usize {
    match into {
        Cache::L1 => VISIT_AT - 3,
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
    let groups = match shape.layout {
        Layout::Split | Layout::Lines if shape.is_narrow() => digests.count() / GROUP,
        _ => 0,
    };
    let mut batch = Batch {
        simd,
        shape: *shape,
        visitor,
        digests,
        answers,
        groups,
    };
    if groups > 0 {
        // The usual numbers of probes are compiled as constants, which unrolls the loops over them.
        batch = match (Usual::of(simd), shape.layout, shape.probes) {
            (Some(usual), Layout::Split, 1) => usual.run(Pipeline::<_, SPLIT_WORDS, 1>(batch)),
            (Some(usual), Layout::Split, 2) => usual.run(Pipeline::<_, SPLIT_WORDS, 2>(batch)),
            (Some(usual), Layout::Lines, 1) => usual.run(Pipeline::<_, LINE_WORDS, 1>(batch)),
            (_, Layout::Split, _) => dispatch(simd, Pipeline::<_, SPLIT_WORDS, ANY>(batch)),
            _ => dispatch(simd, Pipeline::<_, LINE_WORDS, ANY>(batch)),
        };
    }
    dispatch(simd, (shape.layout, Remainder(batch)));
}

struct Batch<'a, V> {
    simd: Simd,
    shape: Shape,
    visitor: V,
    digests: &'a mut dyn Digests,
    answers: &'a mut [bool],
    /// The number of groups that go through the [`Pipeline`].
    groups: usize,
}

/// Visits a batch's whole groups, in blocks of `N` words. `PROBES` is the number of probes that each
/// key makes, or [`ANY`].
struct Pipeline<'a, V, const N: usize, const PROBES: usize>(Batch<'a, V>);

/// Makes room for the most probes that a shape can have, and reads their number at run time.
const ANY: usize = MAX_BLOCK_PROBES as usize;

impl<'a, V: Visit, const N: usize, const PROBES: usize> WithKernels for Pipeline<'a, V, N, PROBES> {
    type Output = Batch<'a, V>;

    #[inline(always)]
    fn run(self, kernels: impl Kernels) -> Batch<'a, V> {
        if const { N == SPLIT_WORDS } {
            self.0.pipeline::<SPLIT_WORDS, _, PROBES>(kernels)
        } else {
            self.0.pipeline::<LINE_WORDS, _, PROBES>(kernels)
        }
    }
}

impl<V: Visit> Batch<'_, V> {
    #[inline(always)]
    fn pipeline<const N: usize, K: Kernel<N>, const PROBES: usize>(mut self, kernel: K) -> Self {
        let (groups, step) = (self.groups, self.digests.step());
        let probes = match PROBES {
            ANY => self.shape.probes as usize,
            _ => PROBES,
        };
        let vectors = (K::IS_VECTOR && self.simd.multiplies_in_vectors()).then_some(self.simd);
        let prefetch = cache_for::<V>(&self.shape);
        let Aligned(hashed) = &mut Aligned([0; HASHED]);
        let Aligned(located) = &mut Aligned([[Round::EMPTY; PROBES]; DEPTH]);
        let (mut next, keys) = (0, groups * GROUP);
        for turn in 0..groups + VISIT_AT {
            let group_at = |age: usize| Some(turn.wrapping_sub(age)).filter(|&at| at < groups);
            if next == turn * GROUP && next < keys {
                let digests = &mut hashed[next % HASHED..][..step.min(keys - next)];
                self.digests.fill(next, digests);
                next += step;
            }
            if let Some(group) = group_at(VISIT_AT) {
                self.visit_group(kernel, group, opaque::<PROBES>(&located[group % DEPTH][..probes]));
            }
            if let Some(into) = prefetch
                && let Some(group) = group_at(prefetch_at(into))
            {
                for round in opaque::<PROBES>(&located[group % DEPTH][..probes]) {
                    for key in 0..GROUP {
                        (self.visitor).prefetch::<N>(round.probe(K::LAYOUT, key).block, into);
                    }
                }
            }
            if let Some(group) = group_at(LOCATE_AT) {
                let digests = &hashed.as_chunks().0[group % (HASHED / GROUP)];
                let rounds = &mut located[group % DEPTH][..probes];
                locate(vectors, K::LAYOUT, &self.shape, digests, rounds);
            }
        }
        self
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
}

/// Hides how many rounds there can be, if their number is not a constant. The compiler would
/// otherwise unroll each loop for all eight, at several times the size and no gain in speed.
#[inline(always)]
fn opaque<const PROBES: usize>(rounds: &[Round]) -> &[Round] {
    match PROBES {
        ANY => core::hint::black_box(rounds),
        _ => rounds,
    }
}

/// The plain algorithm, with a group's probes prefetched before they are visited. It takes the keys
/// after the last whole group, and all the keys of a shape that a [`Round`] cannot hold: the classic
/// layout, or a table of 2^32 blocks or more.
struct Remainder<'a, V>(Batch<'a, V>);

impl<V: Visit> WithKernel for Remainder<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) {
        let Self(mut batch) = self;
        let (shape, count) = (batch.shape, batch.digests.count());
        let probes_of = |digest| shape.locate(K::LAYOUT, shape.probes as usize, digest);
        let mut buffer = [0; GROUP];
        for start in (batch.groups * GROUP..count).step_by(GROUP) {
            let digests = &mut buffer[..GROUP.min(count - start)];
            batch.digests.fill(start, digests);
            if let Some(into) = cache_for::<V>(&shape) {
                for &digest in &*digests {
                    for probe in probes_of(digest) {
                        batch.visitor.prefetch::<N>(probe.block, into);
                    }
                }
            }
            for (index, &digest) in (start..).zip(&*digests) {
                let answer = batch.visitor.visit(kernel, probes_of(digest));
                if let Some(slot) = batch.answers.get_mut(index) {
                    *slot = answer;
                }
            }
        }
    }
}
