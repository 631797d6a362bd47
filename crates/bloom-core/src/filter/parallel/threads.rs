//! Sharing work among the calling thread and those of the current rayon pool.

use core::cell::Cell;
use std::sync::Mutex;

std::thread_local! {
    /// Whether this thread is inside the `work` of [`on_threads`].
    static IS_AT_WORK: Cell<bool> = const { Cell::new(false) };
}

/// Calls `work(0)` on this thread, and `work` with each other number below `threads` in the pool.
///
/// The caller starts at once and does not wait for a thread to wake, which can take as long as
/// 30,000 inserts.
///
/// Only `work(0)` is sure to be called. If a key or a strategy uses rayon itself, the pool may hand
/// one of the other calls to a thread that is already at work. That call is skipped, since it could
/// wait for ever for the work that it has interrupted.
pub(super) fn on_threads(threads: usize, work: &(dyn Fn(usize) + Sync)) {
    let run = |thread| {
        let was_at_work = Restore(IS_AT_WORK.replace(true));
        if thread == 0 || !was_at_work.0 {
            work(thread);
        }
    };
    rayon::in_place_scope(|scope| {
        for thread in 1..threads {
            scope.spawn(move |_| run(thread));
        }
        run(0);
    });
}

/// Puts an earlier value back in [`IS_AT_WORK`], even after a panic.
struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_AT_WORK.set(self.0);
    }
}

/// Tasks that threads take in order. A thread that starts late or runs slowly just takes fewer.
pub(super) struct Tasks<I>(Mutex<I>);

impl<I: Iterator> Tasks<I> {
    pub(super) fn new(tasks: I) -> Self {
        Self(Mutex::new(tasks))
    }
}

impl<I: Iterator> Iterator for &Tasks<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.lock().expect("taking a task cannot panic").next()
    }
}
