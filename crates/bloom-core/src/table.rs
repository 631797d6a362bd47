//! The bits of a filter, addressed by digest.

use crate::error::ensure_same;
use crate::kernel::{Cache, Kernel};
use crate::memory::{Line, Lines};
use crate::model::Goal;
use crate::pipeline::{self, CHUNK, NEARBY_BYTES, Source, Visit};
use crate::probe::Probe;
use crate::search::{find_many, source_of};
use crate::walk::BLOCK;
use crate::{Config, Digest, Error, Fill, KeyRules, Layout, Shape, Simd, Stats};

/// A filter without its strategy. It is not generic, so it is compiled once.
pub(crate) struct Table {
    pub(crate) shape: Shape,
    pub(crate) goal: Option<Goal>,
    pub(crate) lines: Lines,
    pub(crate) item_count: u64,
    pub(crate) simd: Simd,
}

impl Table {
    pub(crate) fn new(shape: Shape, goal: Option<Goal>) -> Result<Self, Error> {
        let lines = Lines::zeroed(shape.lines)?;
        Ok(Self {
            shape,
            goal,
            lines,
            item_count: 0,
            simd: Simd::detect(),
        })
    }

    pub(crate) fn config(&self, rules: KeyRules) -> Config {
        Config::settled(self.shape, self.goal, rules)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.lines)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, digest: Digest) -> bool {
        pipeline::visit_one(self.simd, &self.shape, Test(&self.lines), digest)
    }

    /// Says whether the digest was new.
    #[inline(always)]
    pub(crate) fn insert(&mut self, digest: Digest) -> bool {
        self.count(1);
        !pipeline::visit_one(self.simd, &self.shape, Set::<true>(&mut self.lines), digest)
    }

    pub(crate) fn contains_many(&self, source: Source<'_>, mut answers: &mut [bool]) {
        let shape = &self.shape;
        let test = |source: Source<'_>, answers: &mut [bool]| {
            pipeline::visit_many(self.simd, shape, Test(&self.lines), source, answers);
        };
        // Nearly all absent keys fail their first probe. If a sample shows that most keys are
        // absent, it pays to fetch the other probes from main memory only after that one.
        let has_dear_probes =
            shape.layout == Layout::Lines && shape.probes > 1 && shape.byte_count() > NEARBY_BYTES;
        if has_dear_probes && answers.len() > BLOCK {
            let (sample, mut digests) = (&mut answers[..CHUNK], [0; CHUNK]);
            source(&mut digests);
            test(&mut source_of(&digests), sample);
            let hits = sample.iter().filter(|&&hit| hit).count();
            answers = &mut answers[CHUNK..];
            if hits < CHUNK / 4 {
                return find_many(core::slice::from_ref(self), source, answers);
            }
        }
        test(source, answers);
    }

    /// The caller [counts](Self::count) the digests, since only it knows how many there are.
    pub(crate) fn insert_many(&mut self, source: Source<'_>) {
        pipeline::visit_many(
            self.simd,
            &self.shape,
            Set::<false>(&mut self.lines),
            source,
            &mut [],
        );
    }

    /// The caller [counts](Self::count) the digests, as for `insert_many`.
    pub(crate) fn insert_many_new(&mut self, source: Source<'_>, was_new: &mut [bool]) {
        pipeline::visit_many(
            self.simd,
            &self.shape,
            Set::<true>(&mut self.lines),
            source,
            was_new,
        );
        was_new.iter_mut().for_each(|hit| *hit = !*hit);
    }

    #[inline(always)]
    pub(crate) fn count(&mut self, inserts: u64) {
        self.item_count = self.item_count.saturating_add(inserts);
    }

    pub(crate) fn clear(&mut self) {
        self.bytes_mut().fill(0);
        self.item_count = 0;
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.combine(other, |ours, theirs| ours | theirs)?;
        self.count(other.item_count);
        Ok(())
    }

    pub(crate) fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.combine(other, |ours, theirs| ours & theirs)?;
        self.item_count = self.item_count.min(other.item_count);
        Ok(())
    }

    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Result<(), Error> {
        ensure_same("size", self.shape, other.shape)?;
        let ours: &mut [u64] = bytemuck::cast_slice_mut(&mut self.lines);
        let theirs: &[u64] = bytemuck::cast_slice(&other.lines);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (ours, &theirs) in ours.iter_mut().zip(theirs) {
                    *ours = operation(*ours, theirs);
                }
            },
        );
        Ok(())
    }

    pub(crate) fn stats(&self) -> Stats {
        let mut fill = Fill::of(self.shape, self.goal);
        fill.add(self.bytes());
        fill.stats(self.item_count)
    }

    /// Reads the bits only once the item count is past the capacity.
    pub(crate) fn is_full(&self) -> bool {
        self.goal
            .is_some_and(|goal| self.item_count > goal.capacity)
            && self.stats().is_full
    }

    pub(crate) fn try_clone(&self) -> Result<Self, Error> {
        let mut lines = Lines::zeroed(self.shape.lines)?;
        lines.copy_from_slice(&self.lines);
        Ok(Self { lines, ..*self })
    }
}

impl Clone for Table {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}

/// Looks probes up in lines.
pub(crate) struct Test<'a>(pub(crate) &'a [Line]);

impl Visit for Test<'_> {
    const READS_ONLY: bool = true;
    const IS_BARE: bool = true;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        into.prefetch(self.0.as_ptr().wrapping_add(line as usize));
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        kernel.test(&self.0[probe.line as usize], probe.pattern)
    }

    #[inline(always)]
    fn visit_for_misses(&mut self, kernel: impl Kernel, probe: Probe) -> u8 {
        kernel.misses(&self.0[probe.line as usize], probe.pattern)
    }
}

/// Sets probes in lines.
pub(crate) struct Set<'a, const ANSWERS: bool>(pub(crate) &'a mut [Line]);

impl<const ANSWERS: bool> Visit for Set<'_, ANSWERS> {
    const READS_ONLY: bool = false;
    const ANSWERS: bool = ANSWERS;
    const IS_BARE: bool = true;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.0).prefetch(line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        kernel.set(&mut self.0[probe.line as usize], probe.pattern)
    }
}
