//! Looking keys up, inserting them, and freezing and thawing the filter.

use std::mem;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

use bloom_core::file::Kind;
use bloom_core::{Config, Digest, Digester, Key, KeySource, KeyTypes, Spelling};
use bloom_strategies::{AnyFilter, AnyStrategy};
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use super::backlog::{Backlog, Entry};
use super::footprint::Footprint;
use crate::Denial;
use crate::memory::Claim;

/// How many keys are handled before the filter's lock is released. They take some microseconds.
const SLICE_KEYS: usize = 1024;

/// A filter that is being served. It holds only keys that are durable.
pub struct LiveFilter {
    pub(super) kind: Kind,
    pub(super) config: Config,
    digester: Digester<AnyStrategy>,
    pub(super) state: RwLock<State>,
    pub(super) footprint: Mutex<Footprint>,
    pub(super) census: Mutex<Option<Census>>,
}

pub(super) struct State {
    pub(super) filter: Arc<AnyFilter>,
    pub(super) backlog: Backlog<SyncSender<Frozen>>,
    /// The types of the keys in the filter and in the backlog.
    key_types: KeyTypes,
    /// How many of the filter's items are known to be repeats.
    repeat_count: u64,
    /// Whether the filter was loaded with items, and its bits have not yet been read for repeats.
    has_unknown_repeats: bool,
    /// The keys that have come since a merge began to replace this filter.
    pub(super) tapped: Option<Vec<Digest>>,
}

/// An estimate of a filter's distinct keys, from its bits.
pub(super) struct Census {
    pub(super) distinct: f64,
    pub(super) reuse_until: Instant,
}

/// A filter that stands still until this is dropped.
pub(crate) struct Frozen {
    filter: Arc<AnyFilter>,
    /// This must be the last field: thawing works only once `filter` has been dropped.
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
    /// `memory` must cover the filter's [`cost`](super::cost).
    pub(crate) fn new(name: &[u8], mut filter: AnyFilter, memory: Claim) -> Arc<Self> {
        filter.follow_system_clock();
        Arc::new(Self {
            kind: filter.kind(),
            config: filter.config(),
            digester: filter.digester().clone(),
            footprint: Mutex::new(Footprint::new(name, filter.byte_count(), memory)),
            census: Mutex::default(),
            state: RwLock::new(State {
                backlog: Backlog::new(),
                key_types: filter.key_types(),
                repeat_count: 0,
                has_unknown_repeats: filter.item_count() > 0,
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

    /// Checks that a single value, such as an item of a Redis command, can match this filter's keys.
    ///
    /// # Errors
    ///
    /// [`Denial::Source`] if the filter holds several fields as each key, or runs of words.
    pub fn ensure_takes_values(&self) -> Result<(), Denial> {
        Ok(self.digester.source().ensure_accepts(&KeySource::lines())?)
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

    /// Whether the filter has no record yet of some of these types.
    pub(crate) fn lacks(&self, types: KeyTypes) -> bool {
        let held = self.key_types();
        held.with(types) != held
    }

    /// Adds keys that are admitted and durable, and says whether the filter's file must be saved.
    pub(crate) fn insert(&self, additions: &Additions) -> bool {
        let (types, mut later) = (additions.types, additions.digests.len() as u64);
        // A key that was a false positive sets no bit. Its type must still be recorded, since lookups
        // try only the spellings of the recorded types.
        let only_types = (later == 0 && self.lacks(types)).then_some(&[][..]);
        let mut guard = self.state.write();
        guard.repeat_count += later - additions.new_count;
        if let Some(tapped) = &mut guard.tapped {
            tapped.extend(additions.digests.iter().chain(&additions.repeats));
        }
        for slice in additions.digests.chunks(SLICE_KEYS).chain(only_types) {
            let state = &mut *guard;
            state.key_types = state.key_types.with(types);
            later -= slice.len() as u64;
            match Arc::get_mut(&mut state.filter).filter(|_| state.backlog.is_empty()) {
                Some(filter) => insert_durable(filter, slice, types),
                None => state.backlog.push(Entry::Keys {
                    digests: slice.to_vec(),
                    types,
                    // Which keys are new is not known here. Counting them all to the last slices
                    // keeps their room reserved until they are surely in the filter.
                    new_count: (additions.new_count.saturating_sub(later)).min(slice.len() as u64),
                }),
            }
            RwLockWriteGuard::bump(&mut guard);
        }
        only_types.is_some() || !additions.digests.is_empty()
    }

    /// A lower bound on the repeats in the item count. A file does not store that number, so the first
    /// call on a loaded filter estimates it from the bits.
    pub(super) fn repeat_count(self: &Arc<Self>) -> u64 {
        let state = self.state.read();
        if !state.has_unknown_repeats {
            return state.repeat_count;
        }
        let frozen = self.freeze(&state);
        drop(state);
        let repeats = (frozen.item_count()).saturating_sub(frozen.stats().needed_capacity());
        drop(frozen);
        let mut state = self.state.write();
        (state.repeat_count, state.has_unknown_repeats) = (repeats.max(state.repeat_count), false);
        state.repeat_count
    }

    /// Whether new keys would go to the backlog.
    pub(crate) fn is_frozen(&self) -> bool {
        let state = self.state.read();
        Arc::strong_count(&state.filter) > 1 || !state.backlog.is_empty()
    }

    /// Freezes the filter as it is, without the keys in its backlog. Dropping the result takes the
    /// lock of `state`, so the caller must release that lock first.
    pub(super) fn freeze(self: &Arc<Self>, state: &State) -> Frozen {
        Frozen {
            filter: Arc::clone(&state.filter),
            _thaw: Thaw(Arc::clone(self)),
        }
    }

    /// Moves the backlog into the filter, until the backlog is empty or the filter is frozen again.
    fn drain(self: &Arc<Self>) {
        // Answering a snapshot that nobody waits for any more leaves its `Frozen` with this thread.
        // Dropping that under the lock would deadlock, so all answers are kept until the end.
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

/// Inserts keys that a client was or will be told are safe, even if the filter must pass its rate.
pub(crate) fn insert_durable(filter: &mut AnyFilter, digests: &[Digest], types: KeyTypes) {
    let types = filter.key_types().with(types);
    // Near a growing filter's last stage, the bits depend on how the keys are split into batches. So
    // a replay splits them just as the live filter did.
    for slice in digests.chunks(SLICE_KEYS) {
        // Only a static filter refuses, and no key is ever admitted for one.
        let _ = filter.force_many(slice);
    }
    filter.set_key_types(types);
}
