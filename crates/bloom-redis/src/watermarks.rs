//! Notices that a server has gone back to older data, as after a restart from a snapshot.
//!
//! A shard's item count only grows. So a count is too low if it is below one that this client had
//! seen before it sent the request. Comparing with counts seen later would be wrong, since the
//! replies to different threads overtake each other.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use crate::Address;
use crate::error::{Error, Result};

/// The high-water mark of each shard's item count.
pub(crate) struct Watermarks {
    name: String,
    marks: Vec<AtomicU64>,
    /// Where replicas confirm writes, a failover may drop unconfirmed ones and break no promise.
    trusts_reads: bool,
    /// A rollback is remembered for good, because new inserts soon raise the counts again.
    is_rolled_back: AtomicBool,
}

/// The least count that the reply to a request may hold.
#[derive(Clone, Copy)]
pub(crate) struct Floor(u64);

impl Watermarks {
    pub(crate) fn new(address: &Address, shards: u32) -> Self {
        Self {
            name: address.name.clone(),
            marks: (0..shards).map(|_| AtomicU64::new(0)).collect(),
            trusts_reads: address.replicas == 0,
            is_rolled_back: AtomicBool::new(false),
        }
    }

    /// The floor for a request that is not yet sent, and that adds `items` to the count of `shard`.
    pub(crate) fn floor(&self, shard: usize, items: u64) -> Floor {
        let count = self.marks[shard].load(SeqCst).saturating_add(items);
        // The server's count saturates.
        Floor(count.min(i64::MAX as u64))
    }

    /// Checks the count in a reply.
    pub(crate) fn check(&self, shard: usize, count: u64, floor: Floor) -> Result<()> {
        if count < floor.0 {
            self.is_rolled_back.store(true, SeqCst);
        } else if self.trusts_reads {
            self.raise(shard, count);
        }
        self.ensure_whole()
    }

    /// Notes a count that the server must keep.
    pub(crate) fn raise(&self, shard: usize, count: u64) {
        self.marks[shard].fetch_max(count, SeqCst);
    }

    pub(crate) fn ensure_whole(&self) -> Result<()> {
        match self.is_rolled_back.load(SeqCst) {
            true => Err(Error::RolledBack(self.name.clone())),
            false => Ok(()),
        }
    }
}
