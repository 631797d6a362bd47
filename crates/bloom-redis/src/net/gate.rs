//! Bounds the connections and reservations that one client has, however many threads use it.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// The calls in flight at once, each with at most one connection to each node.
const MAX_CALLS: usize = 64;

#[derive(Default)]
pub(crate) struct Gate {
    calls: Mutex<usize>,
    has_room: Condvar,
}

/// The right to go on, until it is dropped.
pub(crate) struct Pass<'a>(&'a Gate);

impl Gate {
    pub(super) fn enter(&self, timeout: Duration) -> Option<Pass<'_>> {
        let (calls, is_crowded) = (self.calls.lock().unwrap(), |n: &mut _| *n == MAX_CALLS);
        let waited = self.has_room.wait_timeout_while(calls, timeout, is_crowded);
        let (mut calls, wait) = waited.unwrap();
        (!wait.timed_out()).then(|| {
            *calls += 1;
            Pass(self)
        })
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        *self.0.calls.lock().unwrap() -= 1;
        self.0.has_room.notify_one();
    }
}
