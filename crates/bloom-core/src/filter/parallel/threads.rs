//! Sharing work among the calling thread and those of the current rayon pool.

use std::sync::Mutex;

/// Calls `work(0)` on this thread, and `work` with each other number below `threads` in the pool.
///
/// The caller starts at once and does not wait for a thread to wake, which can take as long as
/// 30,000 inserts.
pub(super) fn on_threads(threads: usize, work: &(dyn Fn(usize) + Sync)) {
    rayon::in_place_scope(|scope| {
        for thread in 1..threads {
            scope.spawn(move |_| work(thread));
        }
        work(0);
    });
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
