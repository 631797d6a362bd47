//! Lines that many threads read and write at once.
#![allow(unsafe_code)]

use core::ops::Deref;
#[cfg(not(loom))]
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

#[cfg(loom)]
use loom::sync::atomic::AtomicU64;

use crate::memory::{Line, Lines};

/// A [`Line`] of atomic words.
///
/// Relaxed order is enough. Bits are only ever set, and whatever tells one thread that another's
/// insert has finished also keeps it from reading an older word than that insert read or wrote.
#[repr(C, align(64))]
pub(crate) struct SharedLine([AtomicU64; 8]);

impl SharedLine {
    #[inline(always)]
    pub(crate) fn load(&self) -> Line {
        Line(core::array::from_fn(|word| self.0[word].load(Relaxed)))
    }

    /// Sets `bits`, without asking which words have theirs already: wrong guesses about that cost
    /// more than the locked instructions that they save.
    #[inline(always)]
    pub(super) fn set(&self, bits: &Line) {
        for (word, bits) in self.0.iter().zip(bits.0) {
            // A classic probe, or a merge, leaves some words alone.
            if bits != 0 {
                word.fetch_or(bits, Relaxed);
            }
        }
    }

    pub(super) fn clear(&self) {
        self.0.iter().for_each(|word| word.store(0, Relaxed));
    }
}

/// [`Lines`], reached only as [`SharedLine`]s until they are given back.
pub(crate) struct SharedLines {
    #[cfg(not(loom))]
    shared: core::ptr::NonNull<[SharedLine]>,
    /// Loom's atomics are no plain words, so it gets a copy.
    #[cfg(loom)]
    shared: alloc::vec::Vec<SharedLine>,
    owner: Lines,
}

// SAFETY: `shared` points into `owner`, which may move between threads.
unsafe impl Send for SharedLines {}
// SAFETY: a shared reference gives nothing but atomics.
unsafe impl Sync for SharedLines {}

#[cfg(not(loom))]
impl SharedLines {
    pub(super) fn new(mut owner: Lines) -> Self {
        let lines = core::ptr::NonNull::from(&mut *owner);
        let shared = core::ptr::NonNull::slice_from_raw_parts(lines.cast(), lines.len());
        Self { shared, owner }
    }

    pub(super) fn into_inner(self) -> Lines {
        self.owner
    }
}

#[cfg(loom)]
impl SharedLines {
    pub(super) fn new(owner: Lines) -> Self {
        let share = |line: &Line| SharedLine(line.0.map(AtomicU64::new));
        let shared = owner.iter().map(share).collect();
        Self { shared, owner }
    }

    pub(super) fn into_inner(mut self) -> Lines {
        for (line, shared) in self.owner.iter_mut().zip(&self.shared) {
            *line = shared.load();
        }
        self.owner
    }
}

impl Deref for SharedLines {
    type Target = [SharedLine];

    #[inline(always)]
    fn deref(&self) -> &[SharedLine] {
        #[cfg(loom)]
        return &self.shared;
        #[cfg(not(loom))]
        // SAFETY: a `SharedLine` has the layout of a `Line`. The pointer came from a unique borrow
        // of `owner`, which keeps the memory in place and is not used again while `self` lives.
        unsafe {
            self.shared.as_ref()
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_set_keeps_the_bits_that_are_there() {
        let lines = SharedLines::new(Lines::zeroed(1).unwrap());
        let theirs = Line([1, 0, 0, 2, 4, 8, 0, 0]);
        let ours = Line([16, 32, 64, 0, 4, 128, 0, 256]);
        lines[0].set(&theirs);
        lines[0].set(&ours);
        assert_eq!(lines.into_inner()[0], theirs | ours);
    }
}
