//! Taking a batch of digests through their probes.
//!
//! The plain algorithm is a loop that hashes a key, locates its probes and visits them. Each of those
//! steps waits for the one before, and a CPU can hold only a few waiting keys. So a batch is a
//! software pipeline over groups of keys. Each turn hashes and locates one group, prefetches for an
//! earlier one and visits the oldest, so no visit waits for a hash or for memory.
//!
//! The pipeline is written once, in [`pipeline`]. It is generic over the source of its [`Digests`], the
//! number of probes, the kernel and the [`Visit`].

use core::hint::black_box;

use super::bits::Test;
use super::visit::{Probes, Visit, cache_for};
use crate::cpu::{Aligned, Cache, Simd};
use crate::hash::{Buffered, Digests, GROUP};
use crate::kernel::{Kernel, Kernels, Round, Usual, WithKernel, WithKernels, dispatch, locate};
use crate::sizing::{LINE_WORDS, Layout, MAX_BLOCK_PROBES, SPLIT_WORDS, Shape};

/// Up to this many keys, setting up a batch costs more than it saves.
pub(crate) const SHORT_BATCH: usize = 16;

/// The turns from a group's hashing to its visit: enough to hide a fetch from main memory.
const DEPTH: usize = 8;

/// The turn in which a group is prefetched. A line that comes from L3 too early may have left L1
/// again before its visit.
#[inline(always)]
fn prefetch_at(into: Cache) -> usize {
    match into {
        Cache::L1 => DEPTH - 3,
        Cache::L2 => 1,
    }
}

/// The most keys for which single calls beat a batch, in a table of bits. The limit is lower for a
/// table in main memory, where a batch's prefetching gains more.
#[inline(always)]
pub(crate) fn short_batch(shape: &Shape) -> usize {
    match cache_for::<Test>(shape) {
        Some(Cache::L2) => SHORT_BATCH / 2,
        _ => SHORT_BATCH,
    }
}

/// Visits each digest in order, as a loop of [`visit_one`](super::single::visit_one) would.
/// `answers` has a place for each, or is empty if they are not wanted.
///
/// For the three shapes that `Config::new` gives down to a rate of about 1e-4, the pipeline is
/// compiled with `digests` inlined and its number of probes as a constant. That makes integer keys a
/// third faster. All other shapes share the code of [`visit_any`].
#[inline(always)]
pub(crate) fn visit_inlined<V: Visit, D: Digests>(
    simd: Simd,
    shape: &Shape,
    visitor: V,
    digests: &mut D,
    answers: &mut [bool],
) {
    let usual = Usual::of(simd).filter(|_| shape.is_narrow());
    let batch = Batch {
        shape,
        visitor,
        answers,
    };
    match (usual, shape.layout, shape.probes) {
        (Some(usual), Layout::Split, 1) => {
            usual.run_widest(simd, Fixed::<_, _, SPLIT_WORDS, 1>(batch, digests));
        }
        (Some(usual), Layout::Split, 2) => {
            usual.run_widest(simd, Fixed::<_, _, SPLIT_WORDS, 2>(batch, digests));
        }
        (Some(usual), Layout::Lines, 1) => {
            usual.run_widest(simd, Fixed::<_, _, LINE_WORDS, 1>(batch, digests));
        }
        _ => visit_any(simd, batch, digests),
    }
}

/// [`visit_inlined`], compiled once for all types of key and all strategies.
#[inline(never)]
pub(crate) fn visit_many<V: Visit>(
    simd: Simd,
    shape: &Shape,
    visitor: V,
    digests: &mut dyn Digests,
    answers: &mut [bool],
) {
    visit_inlined(simd, shape, visitor, &mut Buffered::new(digests), answers);
}

#[inline(never)]
fn visit_any<V: Visit>(simd: Simd, batch: Batch<'_, V>, digests: &mut dyn Digests) {
    let layout = batch.shape.layout;
    dispatch(simd, (layout, Any(batch, Buffered::new(digests))));
}

/// What a batch does with its digests.
struct Batch<'a, V> {
    shape: &'a Shape,
    visitor: V,
    answers: &'a mut [bool],
}

/// A batch whose keys each make `PROBES` probes, in blocks of `N` words.
struct Fixed<'a, V, D, const N: usize, const PROBES: usize>(Batch<'a, V>, &'a mut D);

impl<V: Visit, D: Digests, const N: usize, const PROBES: usize> WithKernels
    for Fixed<'_, V, D, N, PROBES>
{
    type Output = ();

    #[inline(always)]
    fn run(self, kernels: impl Kernels) {
        let Self(batch, digests) = self;
        if const { N == SPLIT_WORDS } {
            pipeline::<V, _, SPLIT_WORDS, PROBES>(kernels, batch, digests);
        } else {
            pipeline::<V, _, LINE_WORDS, PROBES>(kernels, batch, digests);
        }
    }
}

/// A batch in any shape.
struct Any<'a, V>(Batch<'a, V>, Buffered<'a>);

impl<V: Visit> WithKernel for Any<'_, V> {
    type Output = ();

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(mut self, kernel: K) {
        pipeline::<V, K, N, ANY>(kernel, self.0, &mut self.1);
    }
}

/// The value of `PROBES` for a pipeline that reads its number of probes from the shape at run time.
/// Its buffers hold the most probes that a blocked layout can have.
const ANY: usize = MAX_BLOCK_PROBES as usize;

#[inline(always)]
fn pipeline<V: Visit, K: Kernel<N>, const N: usize, const PROBES: usize>(
    kernel: K,
    batch: Batch<'_, V>,
    digests: &mut impl Digests,
) {
    let mut prober = Prober::<_, K, N> {
        kernel,
        prefetch: cache_for::<V>(batch.shape),
        visitor: batch.visitor,
        answers: batch.answers,
    };
    let (shape, count, simd) = (*batch.shape, digests.count(), kernel.simd());
    let probes = match PROBES {
        ANY => shape.probes as usize,
        _ => PROBES,
    };

    // The classic layout and tables of over 2^32 blocks skip the pipeline, since a `Round` cannot
    // hold their probes.
    let mut groups = 0;
    if const { !matches!(K::LAYOUT, Layout::Classic) } && shape.is_narrow() {
        groups = count / GROUP;
        let vectors = simd.multiplies_in_vectors().then_some(simd);
        let Aligned(hashed) = &mut Aligned([0; GROUP]);
        let Aligned(located) = &mut Aligned([[Round::EMPTY; PROBES]; DEPTH]);
        let mut fill_group = digests.groups(simd);
        for turn in 0..groups + DEPTH {
            let group_at = |age: usize| Some(turn.wrapping_sub(age)).filter(|&at| at < groups);
            if let Some(group) = group_at(0) {
                fill_group(group, hashed);
            }
            if let Some(group) = group_at(DEPTH) {
                prober.visit_group(group, first(&located[group % DEPTH], probes));
            }
            // The first and last turns have no group to prefetch, and fetch some blocks in vain.
            let due = |into| {
                first(
                    &located[turn.wrapping_sub(prefetch_at(into)) % DEPTH],
                    probes,
                )
            };
            match prober.prefetch {
                Some(Cache::L1) => prober.prefetch_group(due(Cache::L1), Cache::L1),
                Some(Cache::L2) => prober.prefetch_group(due(Cache::L2), Cache::L2),
                None => {}
            }
            // This comes last, since a vector load of digests that were just stored one by one stalls.
            if let Some(group) = group_at(0) {
                let rounds = &mut located[group % DEPTH][..probes];
                locate(vectors, K::LAYOUT, &shape, hashed, rounds);
            }
        }
    }

    // The keys that are left take the plain algorithm, with their probes prefetched first.
    let mut buffer = [0; 2 * GROUP];
    for start in (groups * GROUP..count).step_by(buffer.len()) {
        let left = &mut buffer[..(count - start).min(2 * GROUP)];
        digests.fill(start, left);
        let keys = left
            .iter()
            .map(|&digest| shape.locate(K::LAYOUT, probes, digest));
        prober.visit_each(start, keys);
    }
}

/// The first `count` rounds. Where the count is not a constant, `black_box` hides that it is at most
/// eight. Otherwise the compiler unrolls each loop eight times, which adds code and no speed.
#[inline(always)]
fn first<const PROBES: usize>(rounds: &[Round; PROBES], count: usize) -> &[Round] {
    match PROBES {
        ANY => black_box(&rounds[..count]),
        _ => rounds,
    }
}

/// The steps of a batch that touch the table.
struct Prober<'a, V, K, const N: usize> {
    kernel: K,
    prefetch: Option<Cache>,
    visitor: V,
    answers: &'a mut [bool],
}

impl<V: Visit, K: Kernel<N>, const N: usize> Prober<'_, V, K, N> {
    #[inline(always)]
    fn prefetch_group(&self, rounds: &[Round], into: Cache) {
        for round in rounds {
            for key in 0..GROUP {
                (self.visitor).prefetch::<N>(round.probe(K::LAYOUT, key).block, into);
            }
        }
    }

    #[inline(always)]
    fn visit_group(&mut self, group: usize, rounds: &[Round]) {
        let unwanted = &mut [false; GROUP];
        let answers = match self.answers.as_chunks_mut().0.get_mut(group) {
            _ if !V::ANSWERS => unwanted,
            // Without `black_box`, the compiler chooses between the two buffers again for each key.
            wanted => black_box(wanted.unwrap_or(unwanted)),
        };
        for (key, answer) in answers.iter_mut().enumerate() {
            let probes = rounds.iter().map(
                #[inline(always)]
                move |round| round.probe(K::LAYOUT, key),
            );
            *answer = self.visitor.visit(self.kernel, probes);
        }
    }

    /// Prefetches for some keys and then visits them. `start` is the first one's place in the batch.
    #[inline(always)]
    fn visit_each(&mut self, start: usize, keys: impl Iterator<Item: Probes> + Clone) {
        if let Some(into) = self.prefetch {
            for probes in keys.clone() {
                for probe in probes {
                    self.visitor.prefetch::<N>(probe.block, into);
                }
            }
        }
        for (index, probes) in (start..).zip(keys) {
            let answer = self.visitor.visit(self.kernel, probes);
            if let Some(slot) = self.answers.get_mut(index) {
                *slot = answer;
            }
        }
    }
}
