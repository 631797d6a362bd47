//! Durable keys that wait to enter a frozen filter.

use bloom_core::Digest;
use foldhash::{HashMap, HashSet};

/// One large set would hold up lookups for a tenth of a second each time that it grew.
const SHARD_BITS: u32 = 10;

#[derive(Default)]
pub(crate) struct Backlog {
    /// With repeats, which some filters count.
    queue: Vec<Vec<Digest>>,
    count: u64,
    /// Every digest that was pushed since the queue was last empty.
    shards: HashMap<u64, HashSet<u64>>,
}

impl Backlog {
    pub(crate) fn len(&self) -> u64 {
        self.count
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(crate) fn contains(&self, digest: Digest) -> bool {
        let shard = self.shards.get(&shard_of(digest));
        shard.is_some_and(|shard| shard.contains(&digest.to_bits()))
    }

    pub(crate) fn push(&mut self, slice: &[Digest]) {
        for &digest in slice {
            let shard = self.shards.entry(shard_of(digest)).or_default();
            shard.insert(digest.to_bits());
        }
        self.queue.push(slice.to_vec());
        self.count += slice.len() as u64;
    }

    /// Gives one slice to `insert`, and forgets it if that succeeds.
    pub(crate) fn pop<E>(
        &mut self,
        insert: impl FnOnce(&[Digest]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(slice) = self.queue.last() {
            insert(slice)?;
            self.count -= slice.len() as u64;
            self.queue.pop();
        }
        Ok(())
    }
}

fn shard_of(digest: Digest) -> u64 {
    digest.to_bits() >> (u64::BITS - SHARD_BITS)
}
