//! A batch of keys. The usual shapes go to a [ring](super::ring), and the others are served here.
//!
//! The plain algorithm is a loop that hashes a key, locates its probes and visits them. There are
//! three departures from it:
//!
//! 1. A chunk of keys is hashed at a time. The rest then knows neither the key type nor the
//!    strategy, and is compiled once.
//! 2. A chunk is located at a time, which the compiler does with vectors. What is left for each
//!    probe is a handful of instructions.
//! 3. A chunk is visited only after the next is located. Unless the storage is in the cache, each
//!    visit prefetches for one of the next, so that many cache misses overlap.

use core::iter::once;

use super::feed::{Batch, ByChunks};
use super::ring::{Work, suits_ring};
use super::{Probes, Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::hash::{CHUNK, Digests};
use crate::kernel::{Kernel, WithKernel, dispatch};
use crate::sizing::{Layout, MAX_CLASSIC_HASHES, Narrow, Probe, Scale, Shape, Wide};

/// The most probes in a chunk: enough for any one key.
const SLOTS: usize = MAX_CLASSIC_HASHES as usize;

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
    let work = Work {
        shape: *shape,
        visitor,
        answers,
    };
    let batch = Batch {
        work,
        simd,
        digests,
    };
    if suits_ring(shape) {
        dispatch(simd, (shape.layout, ByChunks(batch)));
    } else {
        dispatch(simd, (shape.layout, InStages(batch)));
    }
}

struct InStages<'a, V>(Batch<'a, V>);

impl<V: Visit> WithKernel for InStages<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) {
        let Self(batch) = self;
        let Work {
            shape,
            mut visitor,
            answers,
        } = batch.work;
        let source = batch.digests;
        let is_narrow = shape.is_narrow() && batch.simd.multiplies_in_vectors();
        let (probes, prefetch) = (shape.probes as usize, cache_for::<V>(&shape));
        let (count, stride) = (source.count(), CHUNK.min(SLOTS / probes));
        let (mut digests, mut unwanted) = ([0; CHUNK], [false; CHUNK]);
        let (mut current, mut next) = (&mut Located::new(), &mut Located::new());
        let mut chunk = 0..0;
        while chunk.start < count {
            let upcoming = chunk.end..count.min(chunk.end + stride);
            if !upcoming.is_empty() {
                source.fill(upcoming.start, &mut digests[..upcoming.len()]);
                match is_narrow {
                    true => next.locate::<Narrow>(shape, K::LAYOUT, probes, &digests[..stride]),
                    false => next.locate::<Wide>(shape, K::LAYOUT, probes, &digests[..stride]),
                }
            }
            let keys = chunk.len().min(stride);
            let answers = match answers.get_mut(chunk) {
                Some(answers) if V::ANSWERS => &mut answers[..keys],
                _ => &mut unwanted[..keys],
            };
            if V::STOPS_AT_A_MISS || !V::ANSWERS {
                // The order makes no difference here, and long loops beat short ones of unknown length.
                answers.fill(true);
                for start in (0..probes).map(|round| round * stride) {
                    let located = current.blocks[start..]
                        .iter()
                        .zip(&current.patterns[start..]);
                    let slots = answers.iter_mut().zip(&next.blocks[start..]);
                    for ((slot, &upcoming), (&block, &pattern)) in slots.zip(located) {
                        if let Some(into) = prefetch {
                            visitor.prefetch::<N>(upcoming, into);
                        }
                        let answer = visitor.visit(kernel, once(Probe { block, pattern }));
                        if V::ANSWERS {
                            *slot &= answer;
                        }
                    }
                }
            } else {
                for (key, slot) in answers.iter_mut().enumerate() {
                    prefetch_all::<N>(&visitor, next.probes(key, probes, stride), prefetch);
                    let answer = visitor.visit(kernel, current.probes(key, probes, stride));
                    if V::ANSWERS {
                        *slot = answer;
                    }
                }
            }
            // The first chunk has none before it.
            for key in keys..upcoming.len().min(stride) {
                prefetch_all::<N>(&visitor, next.probes(key, probes, stride), prefetch);
            }
            core::mem::swap(&mut current, &mut next);
            chunk = upcoming;
        }
    }
}

#[inline(always)]
fn prefetch_all<const N: usize>(visitor: &impl Visit, probes: impl Probes, into: Option<Cache>) {
    if let Some(into) = into {
        for probe in probes {
            visitor.prefetch::<N>(probe.block, into);
        }
    }
}

/// The probes of one chunk: all the keys' first probes, then all their second ones, and so on.
#[repr(C, align(64))]
struct Located {
    blocks: [u64; SLOTS],
    patterns: [u64; SLOTS],
}

impl Located {
    #[inline(always)]
    fn new() -> Self {
        Self {
            blocks: [0; SLOTS],
            patterns: [0; SLOTS],
        }
    }

    /// Locates a whole chunk even if it is partly stale, as loops of fixed length vectorise best.
    #[inline(always)]
    fn locate<S: Scale>(&mut self, shape: Shape, layout: Layout, probes: usize, digests: &[u64]) {
        let (stride, mut draws) = (digests.len(), [0; CHUNK]);
        for key in 0..stride {
            draws[key] =
                self.put::<S>(key, shape.probe::<S>(layout, 0, digests[key], digests[key]));
        }
        for start in (1..probes).map(|round| round * stride) {
            assert!(start + stride <= SLOTS);
            for key in 0..stride {
                draws[key] = self.put::<S>(
                    start + key,
                    shape.probe::<S>(layout, 1, digests[key], draws[key]),
                );
            }
        }
    }

    /// Stores a probe, and hands on the draw that came with it.
    #[inline(always)]
    fn put<S: Scale>(&mut self, slot: usize, (probe, next_draw): (Probe, u64)) -> u64 {
        (self.blocks[slot], self.patterns[slot]) = (probe.block, probe.pattern);
        if !S::SUITS_VECTORS {
            // The compiler would move each number out of a vector for its product, and back in.
            core::hint::black_box(());
        }
        next_draw
    }

    #[inline(always)]
    fn probes(&self, key: usize, count: usize, stride: usize) -> impl Probes {
        (0..count).map(
            #[inline(always)]
            move |round| Probe {
                block: self.blocks[round * stride + key],
                pattern: self.patterns[round * stride + key],
            },
        )
    }
}
