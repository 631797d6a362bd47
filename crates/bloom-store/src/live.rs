//! A filter in memory, which many threads read while one adds to it.
//!
//! Nobody holds its lock for more than a short slice of keys. Work that needs the whole filter to stand
//! still, such as a checkpoint, shares its `Arc` instead. While that is shared the filter is frozen: new
//! keys go to a backlog that lookups consult too, and whoever lets go last moves them in.

use std::io::Write;
use std::mem;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{Config, Digest, Digester, Error, Key, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use crate::backlog::Backlog;
use crate::disk::Stored;
use crate::memory::{Claim, Memory};
use crate::{Denial, Name};

/// The keys handled under one hold of the lock: some microseconds' worth.
const SLICE_KEYS: usize = 1024;

/// Past this many keys, about 500 MB, adds wait for the filter to thaw.
const MAX_BACKLOG: u64 = 1 << 24;

/// What a filter costs beside its bits: its settings, a short name and its places in the catalog.
const OVERHEAD_BYTES: u64 = 2048;
const SHORT_NAME_BYTES: usize = 256;

/// A name is in the catalog, and in the manifest and the log as they are written.
const NAME_COPIES: u64 = 4;

const THAW_POLL: Duration = Duration::from_millis(1);

/// A filter that is being served. It holds only keys that are durable.
pub struct LiveFilter {
    kind: Kind,
    config: Config,
    digester: Digester<AnyStrategy>,
    state: RwLock<State>,
    room: Mutex<Room>,
    /// Whether the next checkpoint must save it.
    is_dirty: AtomicBool,
    /// Its name in the last checkpoint.
    saved_as: Mutex<Option<Name>>,
}

struct State {
    filter: Arc<AnyFilter>,
    backlog: Backlog,
}

/// Only the writer uses this.
struct Room {
    memory: Claim,
    /// The part of the claim that is for the longest name that the filter has had.
    name_cost: u64,
    /// The filter's bytes with those of the stages that are reserved, which it does not count itself.
    allocated: u64,
}

/// What is known of a filter without reading its bits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The kind of filter.
    pub kind: Kind,
    /// Its settings.
    pub config: Config,
    /// The new keys that fit before it grows or is full, unless it was given an exact size.
    pub capacity: Option<u64>,
    /// The keys that it counts as inserted.
    pub item_count: u64,
    /// The memory that its bits take.
    pub byte_count: u64,
    /// Its stages or generations, or 1.
    pub table_count: usize,
}

impl LiveFilter {
    /// A filter that was stored already, and so is served whatever the limit.
    pub(crate) fn recovered(name: &[u8], stored: Stored, memory: &Arc<Memory>) -> Arc<Self> {
        let claim = memory.claim_regardless(Self::cost(name, stored.filter.byte_count()));
        let live = Self::new(name, stored.filter, claim);
        live.is_dirty.store(stored.is_dirty, Relaxed);
        *live.saved_as.lock() = stored.saved_as;
        live
    }

    pub(crate) fn new(name: &[u8], mut filter: AnyFilter, memory: Claim) -> Arc<Self> {
        filter.follow_system_clock();
        let (kind, config) = (filter.kind(), filter.config());
        let allocated = filter.byte_count();
        Arc::new(Self {
            kind,
            config,
            digester: filter.digester().clone(),
            state: RwLock::new(State {
                filter: Arc::new(filter),
                backlog: Backlog::default(),
            }),
            room: Mutex::new(Room {
                memory,
                name_cost: name_cost(name),
                allocated,
            }),
            is_dirty: AtomicBool::new(true),
            saved_as: Mutex::default(),
        })
    }

    /// The memory to claim for a filter whose bits take `byte_count`.
    pub(crate) fn cost(name: &[u8], byte_count: u64) -> u64 {
        byte_count.saturating_add(OVERHEAD_BYTES + name_cost(name))
    }

    /// Secures the memory for another name.
    pub(crate) fn admit_name(&self, name: &[u8]) -> Result<(), Denial> {
        let room = &mut *self.room.lock();
        let extra = name_cost(name).saturating_sub(room.name_cost);
        room.memory.grow_by(extra)?;
        room.name_cost += extra;
        Ok(())
    }

    /// Gives back the claim of a filter that is about to be freed, unless a snapshot will keep it.
    pub(crate) fn release_memory(&self) {
        if Arc::strong_count(&self.state.read().filter) == 1 {
            self.room.lock().memory.release();
        }
    }

    /// Notes its name in a new checkpoint, and returns its name in the one before.
    pub(crate) fn replace_saved_name(&self, name: Name) -> Option<Name> {
        self.saved_as.lock().replace(name)
    }

    /// Turns keys into this filter's digests.
    pub fn digester(&self) -> &Digester<AnyStrategy> {
        &self.digester
    }

    /// Says of each key whether it is probably present.
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Vec<bool> {
        let mut answers = vec![false; keys.len()];
        for (keys, answers) in keys.chunks(SLICE_KEYS).zip(answers.chunks_mut(SLICE_KEYS)) {
            let state = self.state.read();
            state.filter.contains_many(keys, answers);
            if !state.backlog.is_empty() {
                for (key, answer) in keys.iter().zip(answers) {
                    *answer = *answer || state.backlog.contains(self.digester.digest(key));
                }
            }
        }
        answers
    }

    /// The filter's settings and counts.
    pub fn summary(&self) -> Summary {
        let State { filter, backlog } = &*self.state.read();
        Summary {
            kind: self.kind,
            config: self.config,
            capacity: match self.kind {
                Kind::Plain => self.config.new_key_limit(),
                _ => filter.current_capacity(),
            },
            item_count: filter.item_count().saturating_add(backlog.len()),
            byte_count: filter.byte_count(),
            table_count: filter.table_count(),
        }
    }

    /// The filter's size and state. This reads every bit, while lookups and adds go on.
    ///
    /// # Errors
    ///
    /// If the system refuses the memory for keys that came during a checkpoint.
    pub fn stats(self: &Arc<Self>) -> Result<Stats, Denial> {
        Ok(self.snapshot()?.stats())
    }

    /// Writes the filter as an ordinary file, while lookups and adds go on.
    ///
    /// # Errors
    ///
    /// If `writer` fails, or as [`stats`](Self::stats) does.
    pub fn write_to(self: &Arc<Self>, writer: impl Write) -> Result<(), Denial> {
        let written = self.snapshot()?.write_to(writer);
        written.map_err(|error| Denial::Unavailable(error.to_string()))
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn mark_dirty(&self) {
        self.is_dirty.store(true, Relaxed);
    }

    pub(crate) fn take_dirty(&self) -> bool {
        self.is_dirty.swap(false, Relaxed)
    }

    /// Secures room for `new` keys, beside `pending` that are admitted but not yet inserted.
    pub(crate) fn admit(self: &Arc<Self>, new: u64, pending: u64) -> Result<(), Denial> {
        let room = &mut *self.room.lock();
        let state = self.state.read();
        let pending = pending + state.backlog.len();
        // This fails too for a static filter, which takes no keys at all.
        let growth = state.filter.growth_bytes(pending + new)?;
        let byte_count = room
            .allocated
            .max(state.filter.byte_count())
            .saturating_add(growth);
        drop(state);

        if growth > 0 && new > 0 {
            room.memory
                .grow_to(byte_count.saturating_add(OVERHEAD_BYTES + room.name_cost))?;
            let state = &mut *self.state.write();
            if let Some(filter) = Arc::get_mut(&mut state.filter) {
                filter.reserve(pending + new)?;
                room.allocated = byte_count;
            }
        }
        let wanted = pending + new;
        if new == 0 || self.state.read().filter.room(0) >= wanted {
            return Ok(());
        }
        // Reading the bits takes long, so it must not hold the lock.
        let frozen = self.freeze(&self.state.read());
        let admitted = frozen.ensure_room(wanted);
        admitted.map_err(|error| Denial::Full(error.to_string()))
    }

    /// Secures room for as many of `new` keys as it can, and says why not for more.
    ///
    /// A plain filter takes exactly its [`Config::new_key_limit`], since its callers insert no repeats.
    pub(crate) fn admit_some(self: &Arc<Self>, new: u64, pending: u64) -> (u64, Option<Denial>) {
        if let (Kind::Plain, Some(capacity)) = (self.kind, self.config.new_key_limit()) {
            let room = capacity.saturating_sub(self.summary().item_count.saturating_add(pending));
            let full = || Denial::Full("non scaling filter is full".into());
            return (room.min(new), (room < new).then(full));
        }
        match self.admit(new, pending) {
            Ok(()) => (new, None),
            Err(denial) => (0, Some(denial)),
        }
    }

    /// Adds digests that are admitted and durable.
    pub(crate) fn insert(&self, digests: &[Digest]) {
        for slice in digests.chunks(SLICE_KEYS) {
            self.mark_dirty();
            let mut state = self.state.write();
            let inserted = Arc::get_mut(&mut state.filter).map(|filter| filter.insert_many(slice));
            // If the system refuses a growth, the backlog keeps the keys, and the next checkpoint fails.
            if !matches!(inserted, Some(Ok(()))) {
                state.backlog.push(slice);
            }
            let is_too_far_behind = state.backlog.len() > MAX_BACKLOG;
            RwLockWriteGuard::unlock_fair(state);
            while is_too_far_behind && self.drain() == Ok(false) {
                thread::sleep(THAW_POLL);
            }
        }
    }

    /// The filter with every key so far. If keys wait for an earlier snapshot to end, so does this.
    pub(crate) fn snapshot(self: &Arc<Self>) -> Result<Frozen, Error> {
        loop {
            let state = self.state.read();
            if state.backlog.is_empty() {
                return Ok(self.freeze(&state));
            }
            drop(state);
            if !self.drain()? {
                thread::sleep(THAW_POLL);
            }
        }
    }

    fn freeze(self: &Arc<Self>, state: &State) -> Frozen {
        Frozen {
            filter: Arc::clone(&state.filter),
            _thaw: Thaw(Arc::clone(self)),
        }
    }

    /// Moves the backlog into the filter. Gives `false` if the filter is frozen.
    fn drain(&self) -> Result<bool, Error> {
        loop {
            let mut guard = self.state.write();
            let state = &mut *guard;
            if state.backlog.is_empty() {
                let spent = mem::take(&mut state.backlog);
                // Freeing it takes long enough for lookups to notice.
                drop((guard, spent));
                return Ok(true);
            }
            let Some(filter) = Arc::get_mut(&mut state.filter) else {
                return Ok(false);
            };
            state.backlog.pop(|slice| filter.insert_many(slice))?;
            RwLockWriteGuard::unlock_fair(guard);
        }
    }
}

fn name_cost(name: &[u8]) -> u64 {
    NAME_COPIES * name.len().saturating_sub(SHORT_NAME_BYTES) as u64
}

/// A filter that stands still until this is dropped.
pub(crate) struct Frozen {
    filter: Arc<AnyFilter>,
    /// Fields are dropped in order, so the filter is let go before this thaws it.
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
        // After a failure the keys stay in the backlog, and the next snapshot reports it.
        let _ = self.0.drain();
    }
}
