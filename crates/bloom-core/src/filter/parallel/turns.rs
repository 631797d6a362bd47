//! Slices of a table, each of which is written by numbered runs of keys in their order.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use core::time::Duration;
use std::sync::Mutex;
use std::{hint, thread};

/// How often a waiting thread spins, and then yields, before it sleeps. Each takes about 0.1 ms.
const SPINS: u64 = 4000;
const YIELDS: u64 = 400;

pub(super) struct Turns<'a> {
    slices: Vec<Slice<'a>>,
    /// Set if a key or a strategy panics, since its run will then never take its turns.
    is_abandoned: AtomicBool,
}

/// Aligned so that a thread which watches one slice's turn does not slow the writer of another's.
#[repr(align(128))]
struct Slice<'a> {
    /// The number of the run that may write next.
    turn: AtomicUsize,
    cells: Mutex<&'a mut [u8]>,
}

impl<'a> Turns<'a> {
    pub(super) fn new(slices: impl Iterator<Item = &'a mut [u8]>) -> Self {
        let slices = slices.map(|cells| Slice {
            turn: AtomicUsize::new(0),
            cells: Mutex::new(cells),
        });
        Self {
            slices: slices.collect(),
            is_abandoned: AtomicBool::new(false),
        }
    }

    /// A thread holds this for as long as it has a run.
    pub(super) fn writer(&self) -> Writer<'_, 'a> {
        Writer(self)
    }
}

/// One thread's access to the slices. Dropping it without [`finish`](Self::finish), as a panic does,
/// tells the other threads to stop waiting.
pub(super) struct Writer<'t, 'a>(&'t Turns<'a>);

impl Writer<'_, '_> {
    /// Calls `write` once every earlier run has written to the slice, or returns `None` if one never
    /// will. Only threads that are at work hold runs, so the wait ends however busy the pool is.
    pub(super) fn in_turn(
        &self,
        slice: usize,
        run: usize,
        write: impl FnOnce(&mut [u8]),
    ) -> Option<()> {
        let Slice { turn, cells } = &self.0.slices[slice];
        // A usual wait is shorter than the time that a sleeping thread takes to wake. Spinning comes
        // first, since on a busy machine a yield gives the core away for milliseconds.
        let mut tries = 0u64;
        while turn.load(Ordering::Acquire) != run {
            match tries {
                ..SPINS => hint::spin_loop(),
                _ if tries < SPINS + YIELDS => thread::yield_now(),
                _ if self.0.is_abandoned.load(Ordering::Relaxed) => return None,
                _ => thread::sleep(Duration::from_micros(100)),
            }
            tries += 1;
        }
        write(&mut cells.lock().ok()?);
        turn.store(run + 1, Ordering::Release);
        Some(())
    }

    /// Says that this thread has written all its runs. `thread::panicking` could not tell that from
    /// a failure, since a destructor may insert a batch while its thread unwinds.
    pub(super) fn finish(self) {
        core::mem::forget(self);
    }
}

impl Drop for Writer<'_, '_> {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Ordering::Relaxed);
    }
}
