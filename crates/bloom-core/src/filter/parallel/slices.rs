//! Inserting on several threads into one table, with the answers of one thread.
//!
//! A thread takes a run of keys, hashes it, and sorts the digests by their slice of the table. It
//! then goes through the slices from first to last, as on an assembly line. Each slice takes the runs
//! in their order, so a key meets exactly the bits that it would meet in a loop of inserts.

use alloc::vec;
use alloc::vec::Vec;

use super::cuts::Cuts;
use super::threads::{Tasks, on_threads};
use super::turns::{Turns, Writer};
use crate::cpu::Simd;
use crate::engine::{NEARBY_BYTES, SetFrom, visit_many};
use crate::hash::{CHUNK, Digester, Digests, HashStrategy, Keys};
use crate::key::Key;
use crate::sizing::LINE_BYTES;

/// The length of a run when the table is one slice. A thread must pull much of the table into its
/// own core's cache for each run, and only a long run repays that.
const KEYS_PER_TABLE: usize = 1 << 15;

/// About how many keys of a run fall in each of several slices: enough to repay starting a batch.
const KEYS_PER_SLICE: usize = 2048;

/// Sets the bits of `keys` in `cells`. `was_new` is empty unless `ANSWERS`.
pub(super) fn insert<const ANSWERS: bool, K: Key + Sync>(
    (threads, cuts): (usize, Cuts),
    (digester, cells): (&Digester<impl HashStrategy + Sync>, &mut [u8]),
    (keys, was_new): (&[K], &mut [bool]),
) {
    let turns = Turns::new(cells.chunks_mut((cuts.lines_each() * LINE_BYTES) as usize));
    let run_length = match cuts.count() {
        1 => KEYS_PER_TABLE,
        slices => KEYS_PER_SLICE * slices,
    };
    let mut answers = was_new.chunks_mut(run_length);
    let runs = keys.chunks(run_length);
    let runs = runs.map(|keys| (keys, answers.next().unwrap_or_default()));
    let runs = Tasks::new(runs.enumerate());

    on_threads(threads, &|_| {
        let writer = turns.writer();
        let take = |shares| {
            let (number, (keys, was_new)) = (&runs).next()?;
            Some(Run::<_, ANSWERS> {
                number,
                cuts,
                digests: Keys::new(digester, keys),
                sorted: 0,
                shares,
                was_new,
            })
        };
        let mut spare = vec![Share::default(); cuts.count()];
        let mut next = take(spare.clone());
        while let Some(mut run) = next {
            run.sort(usize::MAX);
            next = take(spare);
            if run.write(digester.simd, &writer, next.as_mut()).is_none() {
                return;
            }
            spare = run.shares;
        }
        writer.finish();
    });
}

/// Consecutive keys, which one thread inserts.
struct Run<'a, D, const ANSWERS: bool> {
    number: usize,
    cuts: Cuts,
    digests: D,
    /// How many of the digests are in `shares`.
    sorted: usize,
    /// One for each slice.
    shares: Vec<Share>,
    was_new: &'a mut [bool],
}

/// The keys of a run that fall in one slice.
#[derive(Clone, Default)]
struct Share {
    digests: Vec<u64>,
    /// Each key's place in the run. Empty if no answers are wanted.
    places: Vec<usize>,
    was_new: Vec<bool>,
}

impl<D: Digests, const ANSWERS: bool> Run<'_, D, ANSWERS> {
    /// Hashes up to `most` more keys, and adds each digest to the share of its slice.
    fn sort(&mut self, most: usize) {
        let (cuts, shares) = (self.cuts, &mut self.shares[..]);
        let end = self.digests.count().min(self.sorted.saturating_add(most));
        let mut chunk = [0; CHUNK];
        for start in (self.sorted..end).step_by(CHUNK) {
            let chunk = &mut chunk[..CHUNK.min(end - start)];
            self.digests.fill(start, chunk);
            if let [whole] = shares {
                whole.digests.extend_from_slice(chunk);
                (whole.places).extend(start..start + if ANSWERS { chunk.len() } else { 0 });
                continue;
            }
            for (place, &digest) in (start..).zip(&*chunk) {
                let share = &mut shares[cuts.slice_of(digest)];
                share.digests.push(digest);
                if ANSWERS {
                    share.places.push(place);
                }
            }
        }
        self.sorted = end;
    }

    /// Inserts and empties each share in turn. Returns `None` if another thread has panicked.
    fn write(&mut self, simd: Simd, writer: &Writer, next: Option<&mut Self>) -> Option<()> {
        let shape = self.cuts.shape;
        // Sorting the next run while holding a slice keeps other threads waiting. It is free only
        // in a large table, whose inserts stall on main memory anyway.
        let mut next = next.filter(|_| self.shares.len() > 1 && shape.byte_count() > NEARBY_BYTES);
        for (slice, share) in self.shares.iter_mut().enumerate() {
            share.was_new.resize(share.places.len(), false);
            let digests = &mut Meanwhile(&share.digests, |count| {
                next.iter_mut().for_each(|next| next.sort(count));
            });
            writer.in_turn(slice, self.number, |cells| {
                let set = SetFrom::<ANSWERS>(cells, slice as u64 * self.cuts.lines_each());
                visit_many(simd, &shape, set, digests, &mut share.was_new);
            })?;
            for (place, &answer) in share.places.drain(..).zip(&share.was_new) {
                self.was_new[place] = answer;
            }
            share.digests.clear();
        }
        Some(())
    }
}

/// A source of digests that calls a closure after handing some out, with their count. The closure's
/// work then overlaps with the batch's cache misses.
struct Meanwhile<'a, F>(&'a [u64], F);

impl<F: FnMut(usize)> Digests for Meanwhile<'_, F> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn fill(&mut self, start: usize, digests: &mut [u64]) {
        self.0.fill(start, digests);
        (self.1)(digests.len());
    }
}
