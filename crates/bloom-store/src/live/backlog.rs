//! Durable keys that wait to enter a frozen filter.

use std::collections::VecDeque;

use bloom_core::{Digest, KeyTypes};
use foldhash::{HashMap, HashSet};

/// The set of waiting digests is split, since rehashing one large set would hold up lookups for 0.1 s.
const SHARD_BITS: u32 = 10;

/// Keys in the order of the log, so that the filter ends up with the bits that a replay would give it.
///
/// Requests for snapshots, of type `R`, wait in the same queue. So a snapshot has exactly the keys that
/// came before its request.
pub(super) struct Backlog<R> {
    queue: VecDeque<Entry<R>>,
    /// The keys in the queue, with repeats.
    pub(super) key_count: u64,
    /// The keys in the queue that were admitted as new.
    pub(super) new_count: u64,
    /// Every digest that was pushed since the queue was last empty.
    shards: HashMap<u64, HashSet<u64>>,
}

pub(super) enum Entry<R> {
    Keys {
        digests: Vec<Digest>,
        types: KeyTypes,
        new_count: u64,
    },
    Request(R),
}

impl<R> Backlog<R> {
    pub(super) fn new() -> Self {
        Self {
            queue: VecDeque::new(),
            key_count: 0,
            new_count: 0,
            shards: HashMap::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn contains(&self, digest: Digest) -> bool {
        let shard = self.shards.get(&shard_of(digest));
        shard.is_some_and(|shard| shard.contains(&digest.to_bits()))
    }

    pub(super) fn push(&mut self, entry: Entry<R>) {
        if let Entry::Keys {
            digests, new_count, ..
        } = &entry
        {
            for &digest in digests {
                let shard = self.shards.entry(shard_of(digest)).or_default();
                shard.insert(digest.to_bits());
            }
            self.key_count += digests.len() as u64;
            self.new_count += new_count;
        }
        self.queue.push_back(entry);
    }

    /// Takes the oldest entry. If that holds keys and `takes_keys` is false, it stays in the queue.
    pub(super) fn pop(&mut self, takes_keys: bool) -> Option<Entry<R>> {
        if let Entry::Keys {
            digests, new_count, ..
        } = self.queue.front()?
        {
            if !takes_keys {
                return None;
            }
            self.key_count -= digests.len() as u64;
            self.new_count -= new_count;
        }
        self.queue.pop_front()
    }
}

fn shard_of(digest: Digest) -> u64 {
    digest.to_bits() >> (u64::BITS - SHARD_BITS)
}
