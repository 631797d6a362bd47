//! The filters of a store, by name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::{Activity, LiveFilter, Memory};

/// The names listed under one hold of the lock.
const PAGE_NAMES: usize = 1024;

/// A filter's name, which may be any bytes.
pub type Name = Arc<[u8]>;

/// The system's time, in the unit of deadlines: milliseconds since the Unix epoch.
pub fn unix_millis() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// What a name stands for.
#[derive(Clone)]
pub struct Named {
    /// The filter.
    pub filter: Arc<LiveFilter>,
    /// When the filter is deleted, in [Unix milliseconds](unix_millis).
    pub deadline: Option<u64>,
}

impl Named {
    pub(crate) fn has_expired(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| deadline <= unix_millis())
    }
}

/// The filters of a store, for reading. It shows only what is durable, and never waits for the disk.
pub struct Catalog {
    names: RwLock<Names>,
    pub(crate) memory: Arc<Memory>,
    pub(crate) failure: Mutex<Option<String>>,
    pub(crate) activity: Mutex<Activity>,
}

#[derive(Default)]
struct Names {
    by_name: HashMap<Name, (u64, Named)>,
    /// Each name gets a number, its place, which stays the same until the name is deleted. A scan
    /// resumes from a place, so it misses no name.
    by_place: BTreeMap<u64, Name>,
    by_deadline: BTreeSet<(u64, Name)>,
    last_place: u64,
}

impl Catalog {
    pub(crate) fn new(memory_limit: u64) -> Self {
        Self {
            names: RwLock::default(),
            memory: Memory::new(memory_limit),
            failure: Mutex::default(),
            activity: Mutex::default(),
        }
    }

    /// The filter with this name.
    pub fn get(&self, name: &[u8]) -> Option<Named> {
        self.get_even_expired(name)
            .filter(|named| !named.has_expired())
    }

    /// The number of filters.
    pub fn count(&self) -> usize {
        let (names, now) = (self.names.read(), unix_millis());
        names.by_name.len() - names.expired(now).count()
    }

    /// The number of filters that have a deadline.
    pub fn expiring_count(&self) -> usize {
        let (names, now) = (self.names.read(), unix_millis());
        names.by_deadline.len() - names.expired(now).count()
    }

    /// The filters whose places are `from` or later, in order, each with its place. Places start at 1.
    /// A filter that is there from the start of a scan to its end is given exactly once.
    pub fn scan(&self, from: u64) -> impl Iterator<Item = (u64, Name, Named)> {
        self.scan_even_expired(from)
            .filter(|(_, _, named)| !named.has_expired())
    }

    /// The memory that the filters take.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Why the store refuses changes, from a failed write until the store has recovered.
    pub fn failure(&self) -> Option<String> {
        self.failure.lock().clone()
    }

    /// Figures on the log and the checkpoints.
    pub fn activity(&self) -> Activity {
        *self.activity.lock()
    }

    pub(crate) fn get_even_expired(&self, name: &[u8]) -> Option<Named> {
        self.names
            .read()
            .by_name
            .get(name)
            .map(|(_, named)| named.clone())
    }

    pub(crate) fn scan_even_expired(
        &self,
        mut from: u64,
    ) -> impl Iterator<Item = (u64, Name, Named)> {
        // Most scans want few names, so the pages start small.
        let mut page_names = 8;
        let pages = std::iter::from_fn(move || {
            page_names = PAGE_NAMES.min(page_names * 2);
            let names = self.names.read();
            let row = |(&place, name): (&u64, &Name)| {
                (place, name.clone(), names.by_name[name].1.clone())
            };
            let page = Vec::from_iter(names.by_place.range(from..).take(page_names).map(row));
            from = page.last()?.0 + 1;
            Some(page)
        });
        pages.flatten()
    }

    pub(crate) fn expired(&self) -> Vec<Name> {
        self.names.read().expired(unix_millis()).cloned().collect()
    }

    /// Makes `name` stand for `named`, or for nothing.
    pub(crate) fn bind(&self, name: Name, named: Option<Named>) {
        let old = self.names.write().bind(name, named);
        // Freeing a large filter takes a while, so this comes after the lock is released.
        drop(old);
    }
}

impl Names {
    fn expired(&self, now: u64) -> impl Iterator<Item = &Name> {
        let past = self
            .by_deadline
            .iter()
            .take_while(move |(deadline, _)| *deadline <= now);
        past.map(|(_, name)| name)
    }

    fn bind(&mut self, name: Name, named: Option<Named>) -> Option<Named> {
        let (place, old) = self.by_name.remove(&name).unzip();
        let place = place.unwrap_or(self.last_place + 1);
        self.last_place = self.last_place.max(place);
        self.by_place.remove(&place);
        if let Some(deadline) = old.as_ref().and_then(|old| old.deadline) {
            self.by_deadline.remove(&(deadline, name.clone()));
        }
        if let Some(named) = named {
            self.by_deadline
                .extend(named.deadline.map(|deadline| (deadline, name.clone())));
            self.by_place.insert(place, name.clone());
            self.by_name.insert(name, (place, named));
        }
        old
    }
}
