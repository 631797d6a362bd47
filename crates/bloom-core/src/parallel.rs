//! Batches on all of rayon's threads.

use alloc::{vec, vec::Vec};

use rayon::prelude::*;

use crate::filter::assert_one_answer_each;
use crate::kernel::{Cache, Kernel};
use crate::memory::Line;
use crate::pipeline::{self, CHUNK, Source, Visit};
use crate::probe::Probe;
use crate::table::Set;
use crate::{BloomFilter, Digest, HashStrategy, Key, Shape};

/// The keys that one thread takes at a time: enough to dwarf the cost of waking it, while their
/// digests stay in its cache.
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
    /// for each 8 MiB, and one in the classic layout.
    pub fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let (shape, simd, digester) = (self.table.shape, self.table.simd, &self.digester);
        let regions = shape.regions as usize;
        let regions_each = regions.div_ceil(rayon::current_num_threads());
        let owners = regions.div_ceil(regions_each);
        if owners == 1 || keys.len() < SHARE {
            return self.insert_many(keys);
        }
        let lines_each = regions_each * shape.region_lines as usize;
        let owner_of: Vec<_> = (0..regions).map(|region| region / regions_each).collect();

        // In each round a thread hashes a share of the keys and posts each digest to its owner,
        // while it inserts those posted to it in the round before. Doing both at once hides the
        // hashing behind the cache misses.
        let mut posted = vec![Outbox::new(owners); owners];
        let mut outboxes = posted.clone();
        for round in keys.chunks(SHARE * owners).chain([&[][..]]) {
            let threads = self
                .table
                .lines
                .par_chunks_mut(lines_each)
                .zip(&mut outboxes);
            threads.enumerate().for_each(|(owner, (lines, outbox))| {
                let share = round.chunks(SHARE).nth(owner).unwrap_or_default();
                let mut hashed = digester.source(share);
                outbox.clear();
                let mut inbox = posted
                    .iter()
                    .flat_map(|outbox| outbox.to(owner).chunks(CHUNK));
                let mut unread = &[][..];
                let mut source = |digests: &mut [u64]| {
                    outbox.post(&shape, &owner_of, &mut hashed);
                    if unread.is_empty() {
                        unread = inbox.next().unwrap_or_default();
                    }
                    let read;
                    (read, unread) = unread.split_at(unread.len().min(digests.len()));
                    digests[..read.len()].copy_from_slice(read);
                    read.len()
                };
                let first_line = (owner * lines_each) as u64;
                pipeline::visit_many(
                    simd,
                    &shape,
                    SetOwned::new(lines, first_line),
                    &mut source,
                    &mut [],
                );
                while outbox.post(&shape, &owner_of, &mut hashed) {}
            });
            core::mem::swap(&mut posted, &mut outboxes);
        }
        self.table.count(keys.len() as u64);
    }
}

/// One thread's digests, by the thread that owns their region.
#[derive(Clone)]
struct Outbox(Vec<Mail>);

/// Aligned so that two threads never write lengths in one cache line.
#[derive(Clone, Default)]
#[repr(align(128))]
struct Mail(Vec<u64>);

impl Outbox {
    fn new(owners: usize) -> Self {
        Self(vec![Mail::default(); owners])
    }

    fn to(&self, owner: usize) -> &[u64] {
        &self.0[owner].0
    }

    fn clear(&mut self) {
        self.0.iter_mut().for_each(|mail| mail.0.clear());
    }

    /// Posts the next chunk of `source`, and says whether there was one.
    fn post(&mut self, shape: &Shape, owner_of: &[usize], source: Source<'_>) -> bool {
        let mut digests = [0; CHUNK];
        let count = source(&mut digests);
        for &digest in &digests[..count] {
            let region = shape.region_of(Digest::from_bits(digest));
            self.0[owner_of[region as usize]].0.push(digest);
        }
        count > 0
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
