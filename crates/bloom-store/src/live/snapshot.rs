//! Holding a filter still at one moment, while lookups and adds go on.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use bloom_core::Digest;

use super::backlog::Entry;
use super::filter::{Frozen, LiveFilter};
use crate::Denial;

/// A filter with exactly the keys that it had at one moment.
///
/// Taking a snapshot never waits. But if keys were in the backlog then, the filter is ready only once
/// the earlier snapshots have ended. No snapshot waits for a later one, so none can deadlock.
pub(crate) struct Snapshot {
    pub(crate) byte_count: u64,
    filter: Promise,
}

/// A checkpoint may hold a snapshot of every filter, so only a snapshot that must wait gets a channel.
enum Promise {
    Ready(Frozen),
    Queued(Receiver<Frozen>),
}

impl Snapshot {
    pub(crate) fn wait(self) -> Frozen {
        match self.filter {
            Promise::Ready(filter) => filter,
            Promise::Queued(answer) => {
                let filter = answer.recv();
                filter.expect("whoever froze the filter keeps it alive, and thaws it")
            }
        }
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
        let state = &mut *self.state.write();
        let filter = if state.backlog.is_empty() {
            Promise::Ready(self.freeze(state))
        } else {
            let (request, answer) = mpsc::sync_channel(1);
            state.backlog.push(Entry::Request(request));
            Promise::Queued(answer)
        };
        let byte_count = state.filter.byte_count();
        Snapshot { byte_count, filter }
    }
}
