//! A batch of keys.
//!
//! The plain algorithm is a loop that hashes a key, locates its probes and visits them. That is all
//! that happens while the storage is in the cache. There are three departures from it:
//!
//! 1. For larger storage, each key is located and prefetched a chunk before it is visited, so that
//!    many cache misses overlap.
//! 2. Unless the hash is inlined ([`visit_keys`]), a chunk of keys is hashed at a time. The loop then
//!    knows neither the key type nor the strategy, and is compiled once.
//! 3. With AVX-512 a chunk is also located at a time, eight digests to a vector.

use core::ops::Range;

use super::{Probes, Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::hash::{CHUNK, Digests, HashStrategy, Keys};
use crate::kernel::{Kernel, Kernels, Usual, WithKernel, WithKernels, dispatch};
use crate::key::Key;
use crate::sizing::{Layout, MAX_CLASSIC_HASHES, Narrow, Probe, SPLIT_WORDS, Shape, Wide};

/// The most probes that wait for their memory at once: enough for any one key.
const MAX_WAITING: usize = MAX_CLASSIC_HASHES as usize;

/// Visits each digest in order, as a loop of [`visit_one`](super::visit_one) would. `answers` has a
/// place for each, or is empty if they are not wanted.
pub(crate) fn visit_many<V: Visit>(
    simd: Simd,
    shape: &Shape,
    visitor: V,
    digests: &mut dyn Digests,
    answers: &mut [bool],
) {
    let simd = match (shape.layout, cache_for::<V>(shape)) {
        // On Zen 4 a cache line from main memory takes 7.3 ns as one load, and 4.8 ns as two halves.
        (Layout::Lines, Some(Cache::L2)) => simd.narrowed(),
        _ => simd,
    };
    let batch = Batch::new(shape, visitor, digests.count(), answers);
    dispatch(simd, (shape.layout, (batch, digests)));
}

/// [`visit_many`] with the hash inlined into the loop, if the shape and the keys suit that.
/// Otherwise it does nothing, and says so.
#[inline(always)]
pub(crate) fn visit_keys<V: Visit, K: Key, S: HashStrategy>(
    shape: &Shape,
    visitor: V,
    keys: &Keys<'_, K, S>,
    answers: &mut [bool],
) -> bool {
    let suits = shape.is_one_split_probe() && keys.suit_inlining();
    let Some(usual) = Usual::of(keys.simd()).filter(|_| suits) else {
        return false;
    };
    usual.run((Batch::new(shape, visitor, keys.count(), answers), keys));
    true
}

struct Batch<'a, V> {
    shape: Shape,
    visitor: V,
    keys: usize,
    answers: &'a mut [bool],
}

impl<V: Visit, K: Key, S: HashStrategy> WithKernels for (Batch<'_, V>, &Keys<'_, K, S>) {
    type Output = ();

    #[inline(always)]
    fn run(self, kernels: impl Kernels) {
        let (batch, keys) = self;
        batch.run::<SPLIT_WORDS, _, CHUNK>(kernels, 1, Inlined(keys));
    }
}

impl<V: Visit> WithKernel for (Batch<'_, V>, &mut dyn Digests) {
    type Output = ();

    /// Constant probe counts give the common shapes loops of their own.
    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) {
        const TWO: usize = 2 * CHUNK;
        let (batch, staged) = (self.0, Staged(self.1, [0; CHUNK]));
        let is_usual = K::LAYOUT != Layout::Classic && batch.shape.is_narrow();
        match batch.shape.probes as usize {
            1 if is_usual && K::HAS_WIDE_PRODUCTS => {
                batch.run::<N, K, CHUNK>(kernel, 1, Vectorised::<1>::new(staged));
            }
            2 if is_usual && K::HAS_WIDE_PRODUCTS => {
                batch.run::<N, K, TWO>(kernel, 2, Vectorised::<2>::new(staged));
            }
            1 if is_usual => batch.run::<N, K, CHUNK>(kernel, 1, staged),
            2 if is_usual => batch.run::<N, K, TWO>(kernel, 2, staged),
            probes => batch.run::<N, K, MAX_WAITING>(kernel, probes, staged),
        }
    }
}

impl<'a, V: Visit> Batch<'a, V> {
    #[inline(always)]
    fn new(shape: &Shape, visitor: V, keys: usize, answers: &'a mut [bool]) -> Self {
        Self {
            shape: *shape,
            visitor,
            keys,
            answers,
        }
    }

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>, const WAITING: usize>(
        self,
        kernel: K,
        probes: usize,
        source: impl Source,
    ) {
        match cache_for::<V>(&self.shape) {
            None => self.in_cache(kernel, probes, source),
            Some(into) => self.prefetching::<N, K, WAITING>(kernel, probes, source, into),
        }
    }

    #[inline(always)]
    fn in_cache<const N: usize, K: Kernel<N>>(
        mut self,
        kernel: K,
        probes: usize,
        mut source: impl Source,
    ) {
        let mut unwanted = [false; CHUNK];
        for start in (0..self.keys).step_by(CHUNK) {
            let chunk = start..self.keys.min(start + CHUNK);
            let answers = answers_for::<V>(self.answers, chunk.clone(), &mut unwanted);
            let located = source.locate(self.shape, K::LAYOUT, probes, chunk);
            for (answer, probes) in answers.iter_mut().zip(located) {
                let outcome = self.visitor.visit(kernel, probes);
                if V::ANSWERS {
                    *answer = outcome;
                }
            }
        }
    }

    /// Each key takes the place of one from the chunk before, which is visited to make room.
    #[inline(always)]
    fn prefetching<const N: usize, K: Kernel<N>, const WAITING: usize>(
        mut self,
        kernel: K,
        probes: usize,
        mut source: impl Source,
        into: Cache,
    ) {
        let (mut ring, mut unwanted) = ([Probe::default(); WAITING], [false; CHUNK]);
        let (stride, mut waiting) = (CHUNK.min(WAITING / probes), 0..0);
        while waiting.start < self.keys {
            let chunk = waiting.end..self.keys.min(waiting.end + stride);
            let answers = answers_for::<V>(self.answers, waiting, &mut unwanted);
            let located = source.locate(self.shape, K::LAYOUT, probes, chunk.clone());
            for (index, (place, located)) in ring.chunks_exact_mut(probes).zip(located).enumerate()
            {
                if let Some(answer) = answers.get_mut(index) {
                    let outcome = self.visitor.visit(kernel, place.iter().copied());
                    if V::ANSWERS {
                        *answer = outcome;
                    }
                }
                for (slot, probe) in place.iter_mut().zip(located) {
                    self.visitor.prefetch::<N>(probe.block, into);
                    *slot = probe;
                }
            }
            // The last chunks are too short to push out all the keys that wait.
            for index in chunk.len()..answers.len() {
                let place = &ring[index * probes..][..probes];
                answers[index] = self.visitor.visit(kernel, place.iter().copied());
            }
            waiting = chunk;
        }
    }
}

#[inline(always)]
fn answers_for<'a, V: Visit>(
    answers: &'a mut [bool],
    chunk: Range<usize>,
    unwanted: &'a mut [bool; CHUNK],
) -> &'a mut [bool] {
    if V::ANSWERS && !answers.is_empty() {
        &mut answers[chunk]
    } else {
        &mut unwanted[..chunk.len()]
    }
}

/// A way from the keys of a batch to their probes.
trait Source {
    /// The `count` probes of each key in `chunk`, which is at most [`CHUNK`] long.
    fn locate(
        &mut self,
        shape: Shape,
        layout: Layout,
        count: usize,
        chunk: Range<usize>,
    ) -> impl Iterator<Item = impl Probes>;
}

/// Hashes and locates each key as the loop asks for it.
struct Inlined<'a, K, S>(&'a Keys<'a, K, S>);

impl<K: Key, S: HashStrategy> Source for Inlined<'_, K, S> {
    #[inline(always)]
    fn locate(
        &mut self,
        shape: Shape,
        layout: Layout,
        count: usize,
        chunk: Range<usize>,
    ) -> impl Iterator<Item = impl Probes> {
        self.0.digests(chunk).map(
            #[inline(always)]
            move |digest| shape.locate::<Wide>(layout, count, digest),
        )
    }
}

/// Hashes a chunk, and locates each digest as the loop asks for it.
struct Staged<'a>(&'a mut dyn Digests, [u64; CHUNK]);

impl Source for Staged<'_> {
    #[inline(always)]
    fn locate(
        &mut self,
        shape: Shape,
        layout: Layout,
        count: usize,
        chunk: Range<usize>,
    ) -> impl Iterator<Item = impl Probes> {
        let digests = &mut self.1[..chunk.len()];
        self.0.fill(chunk.start, digests);
        digests.iter().map(
            #[inline(always)]
            move |&digest| shape.locate::<Wide>(layout, count, digest),
        )
    }
}

/// Hashes a chunk and locates all of it, in a loop that the compiler vectorises.
struct Vectorised<'a, const PROBES: usize> {
    staged: Staged<'a>,
    blocks: [[u64; CHUNK]; PROBES],
    patterns: [[u64; CHUNK]; PROBES],
}

impl<'a, const PROBES: usize> Vectorised<'a, PROBES> {
    #[inline(always)]
    fn new(staged: Staged<'a>) -> Self {
        Self {
            staged,
            blocks: [[0; CHUNK]; PROBES],
            patterns: [[0; CHUNK]; PROBES],
        }
    }
}

impl<const PROBES: usize> Source for Vectorised<'_, PROBES> {
    #[inline(always)]
    fn locate(
        &mut self,
        shape: Shape,
        layout: Layout,
        _: usize,
        chunk: Range<usize>,
    ) -> impl Iterator<Item = impl Probes> {
        let Staged(source, digests) = &mut self.staged;
        source.fill(chunk.start, &mut digests[..chunk.len()]);
        // A short chunk's stale digests are located too, as loops of fixed length vectorise best.
        for (key, &digest) in digests.iter().enumerate() {
            for (round, probe) in shape.locate::<Narrow>(layout, PROBES, digest).enumerate() {
                (self.blocks[round][key], self.patterns[round][key]) = (probe.block, probe.pattern);
            }
        }
        let (blocks, patterns) = (&self.blocks, &self.patterns);
        (0..chunk.len().min(CHUNK)).map(
            #[inline(always)]
            move |key| {
                (0..PROBES).map(
                    #[inline(always)]
                    move |round| Probe {
                        block: blocks[round][key],
                        pattern: patterns[round][key],
                    },
                )
            },
        )
    }
}
