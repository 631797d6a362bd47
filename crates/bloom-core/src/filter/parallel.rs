//! Batches on all of rayon's threads.

use alloc::vec;
use alloc::vec::Vec;

use rayon::prelude::*;

use super::backend::{Create, Lookup, Update, assert_one_answer_each};
use super::generic::Filter;
use super::plain::{BloomFilter, Plain, is_gathered};
use crate::cpu::Simd;
use crate::engine::{BLOCK, SetFrom, visit_many};
use crate::hash::{Digests, HashStrategy, Keys};
use crate::key::Key;
use crate::sizing::{LINE_BYTES, Layout, Shape};

/// The keys that one thread takes at a time: enough to dwarf the cost of waking it.
const SHARE: usize = 1 << 16;

/// Fewer keys take less time than waking a thread does.
const LEAST_SHARE: usize = 1 << 14;

/// Each owner reads every digest, so with more of them that would outweigh setting the bits.
const MOST_OWNERS: usize = 16;

/// The bytes that one thread merges at a time.
const MERGED_RUN: usize = 1 << 18;

impl<S: HashStrategy + Sync, B: Lookup + Sync> Filter<S, B> {
    /// [`contains_many`](Self::contains_many) on the threads of the current rayon pool.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        let share = (keys.len().div_ceil(rayon::current_num_threads())).clamp(LEAST_SHARE, SHARE);
        let shares = keys.par_chunks(share).zip(answers.par_chunks_mut(share));
        shares.for_each(|(keys, answers)| self.contains_many(keys, answers));
    }
}

impl<S: HashStrategy + Sync> BloomFilter<S> {
    /// [`insert_many`](Self::insert_many) on the threads of the current rayon pool, with the same
    /// bits as a result.
    ///
    /// A large batch is shared out: each thread fills a table of its own, and those are merged. That
    /// is done only if they take no more memory than the slice `keys`, or than 4 MiB. Otherwise up
    /// to 16 threads each own a slice of the one table, which is at least a
    /// [region](Shape::region_count) where a key makes several probes.
    pub fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let threads = rayon::current_num_threads().min(keys.len() / LEAST_SHARE);
        let owners = Owners::new(self.shape(), threads.clamp(1, MOST_OWNERS));
        if threads > 1
            && is_gathered(
                &self.shape(),
                keys.len() / threads,
                size_of_val(keys),
                threads - 1,
            )
            && let Ok(copies) = (1..threads)
                .map(|_| Plain::create(&self.backend.config()))
                .collect()
        {
            self.insert_apart(keys, copies);
        } else if owners.count > 1 {
            self.insert_by_owner(keys, threads, &owners);
        } else {
            return self.insert_many(keys);
        }
        self.key_types.add_all(keys);
    }

    fn insert_apart<K: Key + Sync>(&mut self, keys: &[K], mut copies: Vec<Plain>) {
        let (digester, share) = (&self.digester, keys.len().div_ceil(copies.len() + 1));
        // A fresh page that is read before it is written faults twice, and interrupts every thread.
        copies.par_iter_mut().for_each(Update::clear);
        let tables: Vec<_> = copies.iter_mut().chain([&mut self.backend]).collect();
        (tables.into_par_iter().zip(keys.par_chunks(share))).for_each(|(table, keys)| {
            let Ok(()) = table.insert_many::<false>(digester.simd, &mut Keys::new(digester, keys), &mut []);
        });
        let runs = self.backend.table.cells.par_chunks_mut(MERGED_RUN);
        runs.enumerate().for_each(|(run, ours)| {
            for copy in &copies {
                let theirs = &copy.table.cells[run * MERGED_RUN..];
                ours.iter_mut()
                    .zip(theirs)
                    .for_each(|(ours, theirs)| *ours |= theirs);
            }
        });
        (self.backend.table).count(copies.iter().map(Lookup::item_count).sum());
    }

    fn insert_by_owner<K: Key + Sync>(&mut self, keys: &[K], threads: usize, owners: &Owners) {
        self.backend.table.count(keys.len() as u64);
        let (digester, cells) = (&self.digester, &mut *self.backend.table.cells);

        // In each round the threads hash a share of the keys each, and then every owner sets its own.
        let mut digests = vec![0; keys.len().min(SHARE * threads)];
        for keys in keys.chunks(digests.len()) {
            let (digests, share) = (&mut digests[..keys.len()], keys.len().div_ceil(threads));
            let shares = keys.par_chunks(share).zip(digests.par_chunks_mut(share));
            shares.for_each(|(keys, digests)| Keys::new(digester, keys).fill(0, digests));
            owners.set(digester.simd, cells, digests);
        }
    }
}

/// Divides a table among threads, in units that hold all the bits of a key.
struct Owners {
    shape: Shape,
    units: u64,
    units_each: u64,
    count: usize,
}

impl Owners {
    fn new(shape: Shape, threads: usize) -> Self {
        let units = match shape.layout {
            Layout::Split | Layout::Lines if shape.probes == 1 => shape.lines,
            _ => shape.regions.into(),
        };
        let units_each = units.div_ceil(threads as u64);
        Self {
            shape,
            units,
            units_each,
            count: units.div_ceil(units_each) as usize,
        }
    }

    /// Every owner reads all the digests and keeps its own, with no branch. On two threads that
    /// takes a tenth of the time of sorting them by owner.
    fn set(&self, simd: Simd, cells: &mut [u8], digests: &[u64]) {
        let lines_each = self.shape.lines / self.units * self.units_each;
        let slices = cells.par_chunks_mut((lines_each * LINE_BYTES) as usize);
        slices.enumerate().for_each(|(owner, cells)| {
            let first = owner as u64 * self.units_each;
            let units = first..self.units.min(first + self.units_each);
            let is_own = Shape::falls_in(units, self.units);
            let (mut own, mut count) = ([0; 2 * BLOCK], 0);
            let mut blocks = digests.chunks(BLOCK);
            while let Some(block) = blocks.next() {
                for &digest in block {
                    own[count % (2 * BLOCK)] = digest;
                    count += usize::from(is_own(digest));
                }
                if count >= BLOCK || blocks.len() == 0 {
                    let set = SetFrom(cells, owner as u64 * lines_each);
                    visit_many(simd, &self.shape, set, &mut &own[..count], &mut []);
                    count = 0;
                }
            }
        });
    }
}
