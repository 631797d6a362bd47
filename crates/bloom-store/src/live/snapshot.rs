//! Holding a filter still at one moment, while lookups and adds go on.

use std::io::Write;
use std::mem;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use bloom_core::{Digest, Stats};
use bloom_strategies::AnyFilter;
use parking_lot::RwLockWriteGuard;

use super::backlog::{Backlog, Entry};
use super::{LiveFilter, State, insert_durable};
use crate::Denial;

/// A filter with exactly the keys that it had at one moment.
///
/// Taking a snapshot never waits. But if keys were in the backlog then, the filter is ready only once
/// the earlier snapshots have ended. No snapshot waits for a later one, so none can deadlock.
pub(crate) struct Snapshot {
    pub(crate) byte_count: u64,
    filter: Receiver<Frozen>,
}

impl Snapshot {
    pub(crate) fn wait(self) -> Frozen {
        let ready = self.filter.recv();
        ready.expect("whoever froze the filter keeps it alive, and thaws it")
    }
}

/// A filter that stands still until this is dropped.
pub(crate) struct Frozen {
    filter: Arc<AnyFilter>,
    /// Fields are dropped in order, so the filter is let go before this field thaws it.
    _thaw: Thaw,
}

struct Thaw(Arc<LiveFilter>);

impl Deref for Frozen {
    type Target = AnyFilter;

    fn deref(&self) -> &AnyFilter {
        &self.filter
    }
}

impl Drop for Thaw {
    fn drop(&mut self) {
        self.0.drain();
    }
}

/// Collects the keys that a filter takes while a merge is making the filter's replacement.
pub(crate) struct Tap(pub(crate) Arc<LiveFilter>);

impl Tap {
    /// A filter may have only one tap at a time.
    pub(crate) fn open(filter: Arc<LiveFilter>) -> Self {
        filter.state.write().tapped = Some(Vec::new());
        Self(filter)
    }

    /// The keys so far. No more are collected.
    pub(crate) fn close(&self) -> Vec<Digest> {
        self.0.state.write().tapped.take().unwrap_or_default()
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.close();
    }
}

impl LiveFilter {
    /// The filter's size and state. This reads every bit, while lookups and adds go on.
    pub fn stats(self: &Arc<Self>) -> Stats {
        self.snapshot().wait().stats()
    }

    /// Writes the filter as an ordinary file. Keys that come meanwhile wait in memory, and so does
    /// the next checkpoint, so `writer` should not be slow.
    ///
    /// # Errors
    ///
    /// If `writer` fails.
    pub fn write_to(self: &Arc<Self>, writer: impl Write) -> Result<(), Denial> {
        let written = self.snapshot().wait().write_to(writer);
        written.map_err(Denial::unavailable)
    }

    pub(crate) fn snapshot(self: &Arc<Self>) -> Snapshot {
        let (request, filter) = mpsc::sync_channel(1);
        let state = &mut *self.state.write();
        match state.backlog.is_empty() {
            true => _ = request.send(self.freeze(state)),
            false => state.backlog.push(Entry::Request(request)),
        }
        let byte_count = state.filter.byte_count();
        Snapshot { byte_count, filter }
    }

    /// The filter without the keys of its backlog. Dropping the result takes the lock.
    pub(super) fn freeze(self: &Arc<Self>, state: &State) -> Frozen {
        Frozen {
            filter: Arc::clone(&state.filter),
            _thaw: Thaw(Arc::clone(self)),
        }
    }

    /// Moves the backlog into the filter, until the backlog is empty or the filter is frozen again.
    fn drain(self: &Arc<Self>) {
        // A request whose snapshot was dropped keeps its `Frozen`, and dropping that takes the lock.
        let mut answered = Vec::new();
        let mut guard = self.state.write();
        loop {
            let state = &mut *guard;
            let filter = Arc::get_mut(&mut state.filter);
            match (state.backlog.pop(filter.is_some()), filter) {
                (Some(Entry::Keys { digests, types, .. }), Some(filter)) => {
                    insert_durable(filter, &digests, types);
                }
                (Some(Entry::Request(request)), _) => {
                    answered.push((request.send(self.freeze(state)), request));
                }
                _ => break,
            }
            RwLockWriteGuard::bump(&mut guard);
        }
        let spent =
            (guard.backlog.is_empty()).then(|| mem::replace(&mut guard.backlog, Backlog::new()));
        // Freeing the backlog takes long enough for lookups to notice, so the lock is released first.
        drop((guard, spent, answered));
    }
}
