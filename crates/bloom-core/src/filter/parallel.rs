//! Batches on all of rayon's threads.

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;

use rayon::prelude::*;

use super::backend::{Lookup, assert_one_answer_each};
use super::generic::Filter;
use super::plain::BloomFilter;
use crate::cpu::Simd;
use crate::engine::{BLOCK, SetFrom, visit_many};
use crate::hash::{Digests, HashStrategy, Keys};
use crate::key::Key;
use crate::sizing::{LINE_BYTES, Layout, Shape};

/// The keys that one thread takes at a time: enough to dwarf the cost of waking it.
const SHARE: usize = 1 << 16;

impl<S: HashStrategy + Sync, B: Lookup + Sync> Filter<S, B> {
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
}

impl<S: HashStrategy + Sync> BloomFilter<S> {
    /// [`insert_many`](Self::insert_many) on the threads of the current rayon pool, with the same
    /// bits as a result.
    ///
    /// Each thread owns a slice of the table. Where a key makes several probes those are whole
    /// [regions](Shape::region_count), so such a filter uses at most one thread for each 8 MiB,
    /// and one in the classic layout.
    pub fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let owners = Owners::new(self.shape(), rayon::current_num_threads());
        if owners.count == 1 || keys.len() < SHARE {
            return self.insert_many(keys);
        }
        self.key_types.add_all(keys);
        self.backend.table.count(keys.len() as u64);
        let (digester, cells) = (&self.digester, &mut *self.backend.table.cells);

        // In each round, every thread hashes a share of the keys and sorts the digests by owner.
        // Then every owner sets those that it was sent.
        let mut posts = vec![vec![Vec::new(); owners.count]; owners.count];
        for keys in keys.chunks(SHARE * owners.count) {
            let shares = keys.par_chunks(keys.len().div_ceil(owners.count));
            posts.iter_mut().flatten().for_each(Vec::clear);
            (shares.zip(&mut posts)).for_each(|(keys, post)| {
                let Ok(()) =
                    Keys::new(digester, keys).for_each_block(&mut [0; BLOCK], |_, digests| {
                        owners.sort(digests, post);
                        Ok::<_, Infallible>(())
                    });
            });
            owners.set(digester.simd, cells, &posts);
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

    fn sort(&self, digests: &[u64], post: &mut [Vec<u64>]) {
        for &digest in digests {
            let owner = Shape::slice_of(digest, self.units) / self.units_each;
            post[owner as usize].push(digest);
        }
    }

    fn set(&self, simd: Simd, cells: &mut [u8], posts: &[Vec<Vec<u64>>]) {
        let lines_each = self.shape.lines / self.units * self.units_each;
        let slices = cells.par_chunks_mut((lines_each * LINE_BYTES) as usize);
        slices.enumerate().for_each(|(owner, cells)| {
            for post in posts {
                let set = SetFrom(cells, owner as u64 * lines_each);
                visit_many(simd, &self.shape, set, &mut &post[owner][..], &mut []);
            }
        });
    }
}
