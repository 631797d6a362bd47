//! Inserting on several threads into one table, with the answers of one thread.
//!
//! The table is cut into slices, each of which holds all the bits of its keys. A thread takes a run
//! of keys, hashes it, and sorts the digests by slice. It then goes through the slices from first to
//! last, as on an assembly line. Each slice takes the runs in their order, so a key meets exactly the
//! bits that it would meet in a loop of inserts.

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::panic::AssertUnwindSafe;
use core::sync::atomic::{AtomicUsize, Ordering};
use core::time::Duration;
use std::sync::Mutex;
use std::{panic, thread};

use super::threads::{Tasks, on_threads};
use crate::engine::{BLOCK, SetFrom, visit_many};
use crate::hash::{Digester, Digests, HashStrategy, Keys};
use crate::key::Key;
use crate::sizing::{LINE_BYTES, Layout, Shape, part_of};

/// About how many keys of a run fall in each slice: enough to repay starting a batch.
const KEYS_PER_SLICE: usize = 2048;

/// How a table is cut. A unit is the least part that holds all the bits of a key: a cache line if a
/// key makes one probe, and otherwise a region.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    shape: Shape,
    units: u64,
    /// Each slice but the last has `1 << shift` units.
    shift: u32,
}

impl Cuts {
    /// Makes two to four slices for each thread if it can, so that threads seldom wait for one.
    pub(super) fn new(shape: Shape, threads: usize) -> Self {
        let units = match shape.layout {
            Layout::Split | Layout::Lines if shape.probes == 1 => shape.lines,
            _ => shape.regions.into(),
        };
        let shift = (units / (2 * threads as u64)).max(1).ilog2();
        Self {
            shape,
            units,
            shift,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.units.div_ceil(1 << self.shift) as usize
    }

    fn lines_each(&self) -> u64 {
        (self.shape.lines / self.units) << self.shift
    }

    /// Sets the bits of `keys` in `cells`. `was_new` is empty unless `ANSWERS`.
    pub(super) fn insert<const ANSWERS: bool, K: Key + Sync>(
        &self,
        threads: usize,
        (digester, cells): (&Digester<impl HashStrategy + Sync>, &mut [u8]),
        (keys, was_new): (&[K], &mut [bool]),
    ) {
        let slice_bytes = (self.lines_each() * LINE_BYTES) as usize;
        let slices = Vec::from_iter(cells.chunks_mut(slice_bytes).map(Slice::new));
        let run_length = KEYS_PER_SLICE * slices.len();
        let mut answers = was_new.chunks_mut(run_length);
        let runs = keys.chunks(run_length);
        let runs = runs.map(|keys| (keys, answers.next().unwrap_or_default()));
        let runs = Tasks::new(runs.enumerate());

        on_threads(threads, &|_| {
            let mut shares = vec![Share::default(); slices.len()];
            for (run, (keys, was_new)) in &runs {
                // A key or a strategy may panic. The run must still take its turns, or later runs
                // would wait for ever.
                let sort = || self.sort::<ANSWERS>(Keys::new(digester, keys), &mut shares);
                let sorted = panic::catch_unwind(AssertUnwindSafe(sort));
                for (index, (slice, share)) in (0..).zip(slices.iter().zip(&mut shares)) {
                    share.was_new.resize(share.places.len(), false);
                    slice.in_turn(run, |cells| {
                        let set = SetFrom::<ANSWERS>(cells, index * self.lines_each());
                        let digests = &mut &share.digests[..];
                        visit_many(digester.simd, &self.shape, set, digests, &mut share.was_new);
                    });
                    share.hand_over(was_new);
                }
                sorted.unwrap_or_else(|cause| panic::resume_unwind(cause));
            }
        });
    }

    /// Adds each digest to the share of its slice, in order.
    fn sort<const ANSWERS: bool>(self, mut digests: impl Digests, shares: &mut [Share]) {
        let Ok(()) = digests.for_each_block(&mut [0; BLOCK], |places, digests| {
            for (place, &digest) in places.zip(digests) {
                let share = &mut shares[(part_of(digest, self.units) >> self.shift) as usize];
                share.digests.push(digest);
                if ANSWERS {
                    share.places.push(place);
                }
            }
            Ok::<_, Infallible>(())
        });
    }
}

/// The keys of a run that fall in one slice.
#[derive(Clone, Default)]
struct Share {
    digests: Vec<u64>,
    /// Each key's place in the run. Empty if no answers are wanted.
    places: Vec<usize>,
    was_new: Vec<bool>,
}

impl Share {
    /// Copies the answers to their places in the run, and empties the share.
    fn hand_over(&mut self, was_new: &mut [bool]) {
        for (place, &answer) in self.places.drain(..).zip(&self.was_new) {
            was_new[place] = answer;
        }
        self.digests.clear();
    }
}

/// Aligned so that a thread which watches one slice's turn does not slow the writer of another's.
#[repr(align(128))]
struct Slice<'a> {
    /// The number of the run that may write next.
    turn: AtomicUsize,
    cells: Mutex<&'a mut [u8]>,
}

impl<'a> Slice<'a> {
    fn new(cells: &'a mut [u8]) -> Self {
        Self {
            turn: AtomicUsize::new(0),
            cells: Mutex::new(cells),
        }
    }

    /// Calls `write` once every earlier run has written. Those runs were all taken by threads that
    /// are at work, so the wait ends however few threads the pool can spare.
    fn in_turn(&self, run: usize, write: impl FnOnce(&mut [u8])) {
        // A usual wait is shorter than the time that a sleeping thread takes to wake.
        let mut yields = 0..1000;
        while self.turn.load(Ordering::Acquire) != run {
            match yields.next() {
                Some(_) => thread::yield_now(),
                None => thread::sleep(Duration::from_micros(100)),
            }
        }
        write(&mut self.cells.lock().expect("setting bits cannot panic"));
        self.turn.store(run + 1, Ordering::Release);
    }
}
