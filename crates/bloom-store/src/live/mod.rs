//! A filter in memory, which many threads read while one adds to it.
//!
//! Nobody holds the filter's lock for more than a short slice of keys. Work that needs the whole filter
//! to stand still, such as a checkpoint, shares its `Arc` instead. While the `Arc` is shared the filter
//! is frozen: new keys go to a backlog that lookups consult too. The last holder to let go of the `Arc`
//! thaws the filter, by moving the backlog in.

mod backlog;
mod room;
mod snapshot;
mod summary;

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use bloom_core::file::Kind;
use bloom_core::{Config, Digest, Digester, Key, KeyTypes, Spelling, TypedDigest};
use bloom_strategies::{AnyFilter, AnyStrategy};
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use self::backlog::{Backlog, Entry};
use self::room::Room;
pub(crate) use self::room::cost;
use self::snapshot::Frozen;
pub(crate) use self::snapshot::{Snapshot, Tap};
use self::summary::Census;
pub use self::summary::Summary;
use crate::memory::Claim;

/// The keys handled under one hold of the lock: some microseconds' worth.
const SLICE_KEYS: usize = 1024;

/// A filter that is being served. It holds only keys that are durable.
pub struct LiveFilter {
    kind: Kind,
    config: Config,
    digester: Digester<AnyStrategy>,
    state: RwLock<State>,
    room: Mutex<Room>,
    census: Mutex<Option<Census>>,
}

struct State {
    filter: Arc<AnyFilter>,
    backlog: Backlog<SyncSender<Frozen>>,
    /// The types of the keys in the filter and in the backlog.
    key_types: KeyTypes,
    /// Whether the filter's item count may include repeats.
    counts_repeats: bool,
    /// The keys that have come since a [`Tap`] was opened.
    tapped: Option<Vec<Digest>>,
}

/// Keys that one request adds to a filter.
pub(crate) struct Additions {
    pub(crate) digests: Vec<Digest>,
    /// How many of `digests` were admitted as new.
    pub(crate) new_count: u64,
    /// Keys that the filter reported present, and that are not inserted.
    pub(crate) repeats: Vec<Digest>,
    pub(crate) types: KeyTypes,
}

impl LiveFilter {
    /// `memory` must cover the filter's [`cost`].
    pub(crate) fn new(name: &[u8], mut filter: AnyFilter, memory: Claim) -> Arc<Self> {
        filter.follow_system_clock();
        let kind = filter.kind();
        Arc::new(Self {
            kind,
            config: filter.config(),
            digester: filter.digester().clone(),
            room: Mutex::new(Room::new(name, filter.byte_count(), memory)),
            census: Mutex::default(),
            state: RwLock::new(State {
                backlog: Backlog::new(),
                key_types: filter.key_types(),
                counts_repeats: matches!(kind, Kind::Window | Kind::Counting),
                tapped: None,
                filter: Arc::new(filter),
            }),
        })
    }

    /// Turns keys into this filter's digests.
    pub fn digester(&self) -> &Digester<AnyStrategy> {
        &self.digester
    }

    /// The types of key that the filter holds.
    pub fn key_types(&self) -> KeyTypes {
        self.state.read().key_types
    }

    /// Says of each key whether it is probably present, in whichever [`Spelling`] the filter holds it.
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        for (keys, answers) in keys.chunks(SLICE_KEYS).zip(answers.chunks_mut(SLICE_KEYS)) {
            let state = self.state.read();
            let spelling = Spelling::new(self.digester.rules(), state.key_types);
            let Ok(()) = spelling.contains_many(&*state.filter, keys, answers);
            if !state.backlog.is_empty() {
                let asked = spelling.digest_many(&self.digester, keys);
                for (place, digest) in asked.digests.into_iter().enumerate().chain(asked.others) {
                    answers[place] = answers[place] || state.backlog.contains(digest);
                }
            }
        }
        answers
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    /// Adds keys that are admitted and durable.
    pub(crate) fn insert(&self, additions: &Additions) {
        let (types, mut later) = (additions.types, additions.digests.len() as u64);
        let mut guard = self.state.write();
        guard.counts_repeats |= additions.new_count < later;
        if let Some(tapped) = &mut guard.tapped {
            tapped.extend(additions.digests.iter().chain(&additions.repeats));
        }
        for slice in additions.digests.chunks(SLICE_KEYS) {
            let state = &mut *guard;
            state.key_types = state.key_types.with(types);
            later -= slice.len() as u64;
            match Arc::get_mut(&mut state.filter).filter(|_| state.backlog.is_empty()) {
                Some(filter) => insert_durable(filter, slice, types),
                None => state.backlog.push(Entry::Keys {
                    digests: slice.to_vec(),
                    types,
                    // The new keys are counted to the last slices, so their room is never freed early.
                    new_count: (additions.new_count.saturating_sub(later)).min(slice.len() as u64),
                }),
            }
            RwLockWriteGuard::bump(&mut guard);
        }
    }

    /// Whether new keys would go to the backlog.
    pub(crate) fn is_frozen(&self) -> bool {
        let state = self.state.read();
        Arc::strong_count(&state.filter) > 1 || !state.backlog.is_empty()
    }
}

/// Inserts keys that a client was or will be told are safe, even if the filter must pass its rate.
pub(crate) fn insert_durable(filter: &mut AnyFilter, digests: &[Digest], types: KeyTypes) {
    for slice in digests.chunks(SLICE_KEYS) {
        let keys = Vec::from_iter(slice.iter().map(|&digest| TypedDigest { digest, types }));
        // Only a static filter refuses, and no key is ever admitted for one.
        let _ = filter.force_many(&keys);
    }
}
