//! Batches on all of rayon's threads.

use rayon::prelude::*;

use crate::filter::assert_one_answer_each;
use crate::kernel::{Cache, Kernel};
use crate::memory::Line;
use crate::pipeline::{self, CHUNK, Source, Visit};
use crate::probe::{Draw, Narrow, Probe};
use crate::search::pack;
use crate::table::Set;
use crate::{BloomFilter, HashStrategy, Key, Shape, Simd};

/// The keys that one thread looks up at a time: enough to dwarf the cost of waking it.
const SHARE: usize = 1 << 16;

impl<S: HashStrategy + Sync> BloomFilter<S> {
    /// [`contains_many`](Self::contains_many) on the threads of the current rayon pool.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        let shares = keys.par_chunks(SHARE).zip(answers.par_chunks_mut(SHARE));
        shares.for_each(|(keys, answers)| self.contains_many(keys, answers));
    }

    /// [`insert_many`](Self::insert_many) on the threads of the current rayon pool, with the same
    /// bits as a result.
    ///
    /// Each thread owns whole [regions](Shape::region_count), so a filter uses at most one thread
    /// for each 8 MiB, and one in the classic layout. Each also hashes all the keys, so this takes
    /// at least as long as hashing them once.
    pub fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let (shape, simd, digester) = (self.table.shape, self.table.simd, &self.digester);
        let regions = shape.regions as usize;
        let regions_each = regions.div_ceil(rayon::current_num_threads());
        let owners = regions.div_ceil(regions_each);
        if owners == 1 || keys.len() < SHARE {
            return self.insert_many(keys);
        }
        let lines_each = regions_each * shape.region_lines as usize;

        // Every thread hashes every key, mostly while it waits for memory. Hashing each once and
        // passing digests between cores was slower on integers.
        let parts = self.table.lines.par_chunks_mut(lines_each);
        parts.enumerate().for_each(|(owner, lines)| {
            let mut own = Own {
                shape,
                simd,
                first: (owner * regions_each) as u32,
                count: regions_each as u32,
                all: &mut digester.source(keys),
                chunk: [0; CHUNK],
                marks: 0,
            };
            let visitor = SetOwned::new(lines, (owner * lines_each) as u64);
            pipeline::visit_many(
                simd,
                &shape,
                visitor,
                &mut |picked| own.fill(picked),
                &mut [],
            );
        });
        self.table.count(keys.len() as u64);
    }
}

/// Picks out the digests of `count` regions from `first`.
struct Own<'a> {
    shape: Shape,
    simd: Simd,
    first: u32,
    count: u32,
    all: Source<'a>,
    chunk: [u64; CHUNK],
    /// A bit for each digest of `chunk` that is still to be picked.
    marks: u64,
}

impl Own<'_> {
    /// A [`Source`].
    fn fill(&mut self, picked: &mut [u64]) -> usize {
        let mut marks = core::mem::take(&mut self.marks);
        for (filled, slot) in picked.iter_mut().enumerate() {
            while marks == 0 {
                match (self.all)(&mut self.chunk) {
                    0 => return filled,
                    length => marks = self.mark() & u64::MAX >> (CHUNK - length),
                }
            }
            *slot = self.chunk[marks.trailing_zeros() as usize];
            marks &= marks - 1;
        }
        self.marks = marks;
        picked.len()
    }

    /// Marking a chunk with vectors is several times faster than sorting digests one by one.
    fn mark(&self) -> u64 {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let is_own = self.chunk.map(
                    #[inline(always)]
                    |digest| {
                        self.shape
                            .region::<Narrow>(Draw(digest))
                            .wrapping_sub(self.first)
                            < self.count
                    },
                );
                pack(&is_own)
            },
        )
    }
}

/// Sets probes in a part of a filter's lines.
struct SetOwned<'a> {
    lines: Set<'a, false>,
    first_line: u64,
}

impl<'a> SetOwned<'a> {
    fn new(lines: &'a mut [Line], first_line: u64) -> Self {
        Self {
            lines: Set(lines),
            first_line,
        }
    }
}

impl Visit for SetOwned<'_> {
    const READS_ONLY: bool = false;
    const ANSWERS: bool = false;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        // The pipeline also prefetches for the unused end of a chunk, which may lie anywhere.
        self.lines
            .prefetch(line.wrapping_sub(self.first_line), into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        self.lines.visit(
            kernel,
            Probe {
                line: probe.line - self.first_line,
                ..probe
            },
        )
    }
}
