//! Batches on several threads. The number of threads changes no bit and no answer.

mod cuts;
mod slices;
mod threads;
mod turns;

use alloc::vec::Vec;
use std::sync::Mutex;

use super::backend::{Create, Lookup, Update, assert_one_answer_each};
use super::generic::Filter;
use super::plain::{BloomFilter, Plain, is_gathered};
use crate::engine::NEARBY_BYTES;
use crate::hash::{HashStrategy, Keys};
use crate::key::{Form, Key};
use cuts::Cuts;
use threads::{Tasks, on_threads};

/// The keys that a thread takes at a time.
const RUN: usize = 1 << 13;

/// The fewest keys that repay waking a thread. Integers in a filter that the caches hold take only
/// a nanosecond or two each, and so need four times as many.
const LEAST_SHARE: usize = 1 << 15;

/// The bytes that a thread merges at a time, and the fewest that repay waking one.
const MERGED_RUN: usize = 1 << 19;

impl<S: HashStrategy + Sync, B: Lookup + Sync> Filter<S, B> {
    /// [`contains_many`](Self::contains_many) on as many threads as the current rayon pool has,
    /// this one among them. A small batch stays on this thread.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    pub fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        let threads = self.threads_for(keys);
        if threads == 1 {
            return self.contains_many(keys, answers);
        }
        let runs = Tasks::new(keys.chunks(RUN).zip(answers.chunks_mut(RUN)));
        on_threads(threads, &|_| {
            for (keys, answers) in &runs {
                self.contains_many(keys, answers);
            }
        });
    }

    fn threads_for(&self, keys: &[impl Key]) -> usize {
        let is_light = are_words(keys) && self.byte_count() <= NEARBY_BYTES;
        match keys.len()
            / if is_light {
                4 * LEAST_SHARE
            } else {
                LEAST_SHARE
            } {
            // Asking for the pool's size would start its threads.
            0 | 1 => 1,
            shares => shares.min(rayon::current_num_threads()),
        }
    }
}

/// Whether the keys are integers or digests, judging by the first.
fn are_words(keys: &[impl Key]) -> bool {
    let form = keys.first().map(Key::form);
    matches!(form, Some(Form::Word(_) | Form::Digest(..)))
}

impl<S: HashStrategy + Sync> BloomFilter<S> {
    /// [`insert_many`](Self::insert_many) on as many threads as the current rayon pool has, this one
    /// among them, with the same bits as a result. A small batch stays on this thread.
    ///
    /// If the batch is large beside the filter, each thread fills a table of its own, and the tables
    /// are merged. That is done only if they take no more memory than the slice `keys`, or than
    /// 4 MiB. Otherwise the threads work as in [`par_insert_many_new`](Self::par_insert_many_new).
    pub fn par_insert_many<K: Key + Sync>(&mut self, keys: &[K]) {
        let threads = self.threads_for(keys);
        let (share, key_bytes) = (keys.len() / threads, size_of_val(keys));
        if threads > 1 && is_gathered(&self.shape(), share, key_bytes, threads - 1) {
            self.insert_into_copies(threads, keys);
        } else if let Some(cuts) = self.cuts_for(threads, keys) {
            self.insert_by_slices::<false, K>(threads, cuts, keys, &mut []);
        } else {
            self.insert_many(keys);
        }
    }

    /// [`insert_many_new`](Self::insert_many_new) on as many threads as the current rayon pool has,
    /// this one among them, with the same bits and answers. A small batch stays on this thread.
    ///
    /// The threads take turns at slices of the table. Where a key makes several probes, a slice is at
    /// least a [region](crate::Shape::region_count), so in a filter of one region only the hashing
    /// is shared out.
    ///
    /// # Panics
    ///
    /// If the slices `keys` and `was_new` differ in length.
    #[track_caller]
    pub fn par_insert_many_new<K: Key + Sync>(&mut self, keys: &[K], was_new: &mut [bool]) {
        assert_one_answer_each(keys, was_new);
        let threads = self.threads_for(keys);
        match self.cuts_for(threads, keys) {
            Some(cuts) => self.insert_by_slices::<true, K>(threads, cuts, keys, was_new),
            None => self.insert_many_new(keys, was_new),
        }
    }

    /// How to cut the table into slices, or `None` if one thread would be as fast. Integers and
    /// digests cost little to hash, so they gain only if there are several slices to write at once.
    fn cuts_for(&self, threads: usize, keys: &[impl Key]) -> Option<Cuts> {
        let cuts = Cuts::new(self.shape(), threads);
        let gains = threads > 1 && (cuts.count() > 1 || !are_words(keys));
        gains.then_some(cuts)
    }

    fn insert_by_slices<const ANSWERS: bool, K: Key + Sync>(
        &mut self,
        threads: usize,
        cuts: Cuts,
        keys: &[K],
        was_new: &mut [bool],
    ) {
        self.key_types.add_all(keys);
        self.backend.table.count(keys.len() as u64);
        let filter = (&self.digester, &mut *self.backend.table.cells);
        slices::insert::<ANSWERS, K>((threads, cuts), filter, (keys, was_new));
    }

    fn insert_into_copies<K: Key + Sync>(&mut self, threads: usize, keys: &[K]) {
        self.key_types.add_all(keys);
        let (digester, config) = (&self.digester, self.backend.config());
        let runs = Tasks::new(keys.chunks(RUN));
        let fill = |table: &mut Plain| {
            for keys in &runs {
                let keys = &mut Keys::new(digester, keys);
                let Ok(()) = table.insert_many::<false>(digester.simd, keys, &mut []);
            }
        };
        let (own, copies) = (Mutex::new(&mut self.backend), Mutex::new(Vec::new()));
        on_threads(threads, &|thread| {
            if thread == 0 {
                fill(&mut own.lock().expect("only this thread locks it"));
            } else if let Ok(mut copy) = Plain::create(&config) {
                // A fresh page that is read before it is written faults twice.
                copy.clear();
                fill(&mut copy);
                copies.lock().expect("a push cannot panic").push(copy);
            }
        });
        let copies = copies.into_inner().expect("a push cannot panic");
        merge(threads, &mut self.backend, &copies);
    }
}

fn merge(threads: usize, whole: &mut Plain, copies: &[Plain]) {
    let table = &mut whole.table;
    table.count(copies.iter().map(Lookup::item_count).sum());
    let threads = threads.min(table.cells.len() / MERGED_RUN);
    let runs = Tasks::new(table.cells.chunks_mut(MERGED_RUN).enumerate());
    on_threads(threads, &|_| {
        for (run, ours) in &runs {
            for copy in copies {
                for (ours, theirs) in ours.iter_mut().zip(&copy.table.cells[run * MERGED_RUN..]) {
                    *ours |= theirs;
                }
            }
        }
    });
}
