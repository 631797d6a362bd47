//! Takes digests through their probes: one at a time, or in chunks that overlap their cache misses.
//!
//! Nothing here knows the key type or the strategy, and only a [`Visit`] knows the storage.

use crate::kernel::{self, Cache, Kernel, OneBit, Switch, WithKernel};
use crate::probe::{Draw, Narrow, Probe, Scale, Wide};
use crate::{Digest, Layout, Shape, Simd};

/// The keys that are hashed and located together.
pub(crate) const CHUNK: usize = 64;

/// Up to this many keys, setting up the pipeline costs more than it saves.
pub(crate) const SHORT_BATCH: usize = 16;

/// Storage up to this size is assumed to stay in or near the L2 cache, where prefetching only costs time.
const CACHED_BYTES: u64 = 1 << 20;

/// Storage up to this size is assumed to stay in the L3 cache. There a probe made in vain costs less
/// than the mispredicted branch that would skip it.
pub(crate) const NEARBY_BYTES: u64 = 16 << 20;

/// Fills the front of its argument (at most [`CHUNK`] long) with the bits of the next digests, and
/// returns how many; 0 means that there are no more.
pub(crate) type Source<'a> = &'a mut dyn FnMut(&mut [u64]) -> usize;

/// What to do at each probe, in some storage. Mark the methods `#[inline(always)]`.
pub(crate) trait Visit {
    /// Whether a key's other probes can be skipped once one has missed.
    const READS_ONLY: bool;

    /// Whether [`visit`](Self::visit) is called for its answer as well as its effect. If not, a
    /// batch may make its visits in any order.
    const ANSWERS: bool = true;

    /// Whether a visit is little more than a call of the kernel, and so can be inlined into the
    /// user's loop. Other visits are compiled with the kernel's CPU features, behind a call.
    const IS_BARE: bool = false;

    /// The lines of storage that a visit touches. Which cache holds the storage depends on it.
    const LINES: u64 = 1;

    /// Starts to fetch what a visit to `line` will need.
    fn prefetch(&self, line: u64, into: Cache);

    /// Acts on one probe, and says whether all its bits were set before.
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool;

    /// [`visit`](Self::visit) for a batch, with 0 for a hit: see [`Kernel::misses`].
    #[inline(always)]
    fn visit_for_misses(&mut self, kernel: impl Kernel, probe: Probe) -> u8 {
        u8::from(!self.visit(kernel, probe))
    }
}

/// Visits the probes of one digest, and says whether all of them hit.
#[inline(always)]
pub(crate) fn visit_one<V: Visit>(simd: Simd, shape: &Shape, visitor: V, digest: Digest) -> bool {
    let first = Draw(digest.to_bits());
    let probe = |round, draw| shape.probe::<Wide>(Layout::Lines, round, first, draw);
    match (shape.layout, shape.probes) {
        (Layout::Lines, 1) => run_for_one(simd, Probes(visitor, [probe(0, first)]), V::IS_BARE),
        (Layout::Lines, 2) if V::IS_BARE => {
            Probes(visitor, [probe(0, first), probe(1, first.next())]).run(Switch(simd))
        }
        // A copy: with no pointer into the filter loose, a loop of inserts keeps its fields in registers.
        _ => visit_probes(simd, &{ *shape }, visitor, digest),
    }
}

#[inline(never)]
fn visit_probes<V: Visit>(simd: Simd, shape: &Shape, visitor: V, digest: Digest) -> bool {
    let work = OneKey {
        shape,
        visitor,
        digest,
    };
    match shape.layout {
        Layout::Lines => run_for_one(simd, work, V::IS_BARE),
        Layout::Classic => work.visit_all(OneBit, Layout::Classic),
    }
}

#[inline(always)]
fn run_for_one<W: WithKernel>(simd: Simd, work: W, is_bare: bool) -> W::Output {
    if is_bare {
        work.run(Switch(simd))
    } else {
        kernel::dispatch(simd, work)
    }
}

/// Visits the probes of each digest in order, with the result that a loop of [`visit_one`] would
/// have. `hits` needs a place for each digest if the visitor [answers](Visit::ANSWERS).
pub(crate) fn visit_many<V: Visit>(
    simd: Simd,
    shape: &Shape,
    visitor: V,
    source: Source<'_>,
    hits: &mut [bool],
) {
    let batch = Batch {
        shape: *shape,
        visitor,
        source,
        hits,
    };
    match shape.layout {
        Layout::Lines => kernel::dispatch(simd, batch),
        Layout::Classic => simd.vectorize(
            #[inline(always)]
            || {
                batch.pipeline::<512>(
                    OneBit,
                    Layout::Classic,
                    shape.probes as usize,
                    cache_for::<V>(shape),
                );
            },
        ),
    }
}

/// The size of all that `V` ranges over.
#[inline(always)]
fn storage_bytes<V: Visit>(shape: &Shape) -> u64 {
    shape.byte_count().saturating_mul(V::LINES)
}

/// Where to prefetch the lines of this shape, if anywhere.
#[inline(always)]
fn cache_for<V: Visit>(shape: &Shape) -> Option<Cache> {
    let bytes = storage_bytes::<V>(shape);
    (bytes > CACHED_BYTES).then_some(if bytes > NEARBY_BYTES {
        Cache::L2
    } else {
        Cache::L1
    })
}

/// The one or two probes of a key, with no branch between them. Two cache misses overlap, so even
/// in main memory an early exit would save absent keys less than its wrong guesses cost the others.
struct Probes<V, const N: usize>(V, [Probe; N]);

impl<V: Visit, const N: usize> WithKernel for Probes<V, N> {
    type Output = bool;

    #[inline(always)]
    fn run(mut self, kernel: impl Kernel) -> bool {
        let mut hit = true;
        for probe in self.1 {
            hit &= self.0.visit(kernel, probe);
        }
        hit
    }
}

struct OneKey<'a, V> {
    shape: &'a Shape,
    visitor: V,
    digest: Digest,
}

impl<V: Visit> WithKernel for OneKey<'_, V> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> bool {
        self.visit_all(kernel, Layout::Lines)
    }
}

impl<V: Visit> OneKey<'_, V> {
    #[inline(always)]
    fn visit_all(self, kernel: impl Kernel, layout: Layout) -> bool {
        let Self {
            shape,
            mut visitor,
            digest,
        } = self;
        let stops_early = V::READS_ONLY && storage_bytes::<V>(shape) > NEARBY_BYTES;
        let first = Draw(digest.to_bits());
        let mut hit = visitor.visit(kernel, shape.probe::<Wide>(layout, 0, first, first));
        let mut draw = first;
        // The loop's own bound is what ends it early, so that `hit` is not branched on otherwise.
        let mut round = 1;
        while round < shape.probes * u32::from(hit | !stops_early) {
            draw = draw.next();
            hit &= visitor.visit(kernel, shape.probe::<Wide>(layout, 1, first, draw));
            round += 1;
        }
        hit
    }
}

struct Batch<'a, V> {
    shape: Shape,
    visitor: V,
    source: Source<'a>,
    hits: &'a mut [bool],
}

impl<V: Visit> WithKernel for Batch<'_, V> {
    type Output = ();

    /// Constant arguments give the common shapes loops of their own.
    #[inline(always)]
    fn run(self, kernel: impl Kernel) {
        const TWO: usize = 2 * CHUNK;
        let (lines, l1, l2) = (Layout::Lines, Some(Cache::L1), Some(Cache::L2));
        let far = kernel.for_main_memory();
        match (self.shape.probes as usize, cache_for::<V>(&self.shape)) {
            (1, None) => self.pipeline::<CHUNK>(kernel, lines, 1, None),
            (1, Some(Cache::L1)) => self.pipeline::<CHUNK>(kernel, lines, 1, l1),
            (1, Some(Cache::L2)) => self.pipeline::<CHUNK>(far, lines, 1, l2),
            (2, None) => self.pipeline::<TWO>(kernel, lines, 2, None),
            (2, Some(Cache::L1)) => self.pipeline::<TWO>(kernel, lines, 2, l1),
            (2, Some(Cache::L2)) => self.pipeline::<TWO>(far, lines, 2, l2),
            (probes, Some(Cache::L2)) => self.pipeline::<256>(far, lines, probes, l2),
            (probes, cache) => self.pipeline::<256>(kernel, lines, probes, cache),
        }
    }
}

impl<V: Visit> Batch<'_, V> {
    /// While one chunk is visited, the lines of the next are fetched, one between each two probes.
    #[inline(always)]
    fn pipeline<const SLOTS: usize>(
        self,
        kernel: impl Kernel,
        layout: Layout,
        probes: usize,
        prefetch: Option<Cache>,
    ) {
        let Self {
            shape,
            mut visitor,
            source,
            mut hits,
        } = self;
        let stride = CHUNK.min(SLOTS / probes);
        let (mut digests, mut misses) = ([0; CHUNK], [0; CHUNK]);
        let (mut current, mut next) = (&mut Located::<SLOTS>::new(), &mut Located::new());
        loop {
            next.keys = source(&mut digests[..stride]).min(stride);
            if shape.is_narrow() {
                next.locate::<Narrow>(&shape, layout, probes, &digests[..stride]);
            } else {
                next.locate::<Wide>(&shape, layout, probes, &digests[..stride]);
            }

            let keys = current.keys.min(stride);
            if SLOTS > 2 * CHUNK && (V::READS_ONLY || !V::ANSWERS) {
                // The order makes no difference, and long loops beat short ones of unknown length.
                misses.fill(0);
                for start in (0..probes).map(|round| round * stride) {
                    let slots = current.lines[start..]
                        .iter()
                        .zip(&current.patterns[start..]);
                    for ((answer, (&line, &pattern)), &upcoming) in misses[..keys]
                        .iter_mut()
                        .zip(slots)
                        .zip(&next.lines[start..])
                    {
                        if let Some(into) = prefetch {
                            visitor.prefetch(upcoming, into);
                        }
                        let missed = visitor.visit_for_misses(kernel, Probe { line, pattern });
                        if V::ANSWERS {
                            *answer |= missed;
                        }
                    }
                }
            } else {
                for (key, answer) in misses[..keys].iter_mut().enumerate() {
                    let mut missed = 0;
                    for slot in (0..probes).map(|round| round * stride + key) {
                        if let Some(into) = prefetch {
                            visitor.prefetch(next.lines[slot], into);
                        }
                        missed |= visitor.visit_for_misses(kernel, current.probe(slot));
                    }
                    if V::ANSWERS {
                        *answer = missed;
                    }
                }
            }
            if V::ANSWERS {
                let chunk_hits;
                (chunk_hits, hits) = hits.split_at_mut(keys);
                for (hit, &missed) in chunk_hits.iter_mut().zip(&misses) {
                    *hit = missed == 0;
                }
            }

            if next.keys == 0 {
                return;
            }
            if let Some(into) = prefetch {
                for key in keys..next.keys {
                    (0..probes)
                        .for_each(|round| visitor.prefetch(next.lines[round * stride + key], into));
                }
            }
            core::mem::swap(&mut current, &mut next);
        }
    }
}

/// The probes of one chunk: all the keys' first probes, then all their second ones, and so on.
#[repr(C, align(64))]
struct Located<const SLOTS: usize> {
    lines: [u64; SLOTS],
    patterns: [u64; SLOTS],
    keys: usize,
}

impl<const SLOTS: usize> Located<SLOTS> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            lines: [0; SLOTS],
            patterns: [0; SLOTS],
            keys: 0,
        }
    }

    #[inline(always)]
    fn probe(&self, slot: usize) -> Probe {
        Probe {
            line: self.lines[slot],
            pattern: self.patterns[slot],
        }
    }

    /// Locates a whole chunk even if it is partly stale, as loops of fixed length vectorise best.
    #[inline(always)]
    fn locate<S: Scale>(&mut self, shape: &Shape, layout: Layout, probes: usize, digests: &[u64]) {
        let stride = digests.len();
        let mut draws = [Draw(0); CHUNK];
        for round in 0..probes {
            let lines = &mut self.lines[round * stride..][..stride];
            let patterns = &mut self.patterns[round * stride..][..stride];
            for key in 0..stride {
                let first = Draw(digests[key]);
                let draw = if round == 0 { first } else { draws[key] };
                let probe = shape.probe::<S>(layout, round, first, draw);
                (lines[key], patterns[key]) = (probe.line, probe.pattern);
                draws[key] = draw.next();
            }
        }
    }
}
