//! What all the connections of a server share.

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use bloom_store::FolderStore;
use bloom_store::net::{Fault, Metrics};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use crate::budget::Budget;
use crate::limits::BUFFER_BYTES;
use crate::reply::{Error, Result};
use crate::transfers::{Load, Transfers};

/// The Redis protocol over a folder of filters.
pub struct Service<'a> {
    store: Source<'a>,
    passwords: Vec<(Vec<u8>, Access)>,
    pub(crate) metrics: &'a Metrics,
    pub(crate) budget: Budget,
    /// Held while `KEYS` or `SCAN` runs, so that at most one such reply is not yet in the budget.
    pub(crate) listing: Mutex<()>,
    /// Dumps and loads have separate limits, so that a client that may only read cannot end a load.
    pub(crate) dumps: Transfers<File>,
    pub(crate) loads: Transfers<Load>,
    pub(crate) started: Instant,
    pub(crate) connections_made: AtomicU64,
    pub(crate) connections_open: AtomicU64,
}

enum Source<'a> {
    Open(&'a FolderStore),
    Loading(&'a OnceLock<FolderStore>),
}

/// What a client may do, or what a command needs. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Greet,
    Look,
    Change,
}

impl<'a> Service<'a> {
    /// Serves `store` to whoever connects, and counts their commands in `metrics`.
    pub fn new(store: &'a FolderStore, metrics: &'a Metrics) -> Self {
        Self::of(Source::Open(store), metrics)
    }

    /// Like [`new`](Self::new), but commands that need the filters get `-LOADING` until `store` is set.
    pub fn loading(store: &'a OnceLock<FolderStore>, metrics: &'a Metrics) -> Self {
        Self::of(Source::Loading(store), metrics)
    }

    fn of(store: Source<'a>, metrics: &'a Metrics) -> Self {
        Self {
            store,
            passwords: Vec::new(),
            metrics,
            budget: Budget::new(BUFFER_BYTES),
            listing: Mutex::default(),
            dumps: Transfers::default(),
            loads: Transfers::default(),
            started: Instant::now(),
            connections_made: AtomicU64::new(0),
            connections_open: AtomicU64::new(0),
        }
    }

    /// Serves only clients that give a password, as the user `default`. This one allows every command.
    #[must_use]
    pub fn password(mut self, password: impl Into<Vec<u8>>) -> Self {
        self.passwords.push((password.into(), Access::Change));
        self
    }

    /// Like [`password`](Self::password), but this one allows only lookups, downloads and backups.
    #[must_use]
    pub fn read_password(mut self, password: impl Into<Vec<u8>>) -> Self {
        self.passwords.push((password.into(), Access::Look));
        self
    }

    /// Changes the memory that all connections' buffers may take, from [`BUFFER_BYTES`].
    #[must_use]
    pub fn max_buffers(mut self, bytes: usize) -> Self {
        self.budget = Budget::new(bytes);
        self
    }

    pub(crate) fn store(&self) -> Result<&'a FolderStore> {
        const LOADING: &str = "LOADING Redis is loading the dataset in memory";
        match self.store {
            Source::Open(store) => Ok(store),
            Source::Loading(store) => store.get().ok_or(Error::new(Fault::Loading, LOADING)),
        }
    }

    pub(crate) fn has_password(&self) -> bool {
        !self.passwords.is_empty()
    }

    /// What a client may do that gives this password, unless it is wrong.
    pub(crate) fn access_for(&self, given: &[u8]) -> Option<Access> {
        if !self.has_password() {
            return Some(Access::Change);
        }
        let matching = self
            .passwords
            .iter()
            .filter(|(password, _)| password.ct_eq(given).into());
        matching.map(|&(_, access)| access).min()
    }
}
