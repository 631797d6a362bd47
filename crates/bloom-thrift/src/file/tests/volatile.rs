//! Storage that can fail, stall, and lose power.

use std::io;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use bloom_core::file::{Cause, FileError};
use bloom_strategies::AnyFilter;
use rand::{Rng, RngExt};

use crate::StorageError;
use crate::file::disk::Disk;

type Stored = (AnyFilter, Option<u64>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    RenameFilter,
    SyncFolder,
    DraftLog,
    RenameDraft,
    Append,
    SyncLog,
    RemoveLog,
}

/// The files that the folder's two names lead to.
#[derive(Clone, Default)]
struct Folder {
    filter: Option<Stored>,
    log: Option<usize>,
}

#[derive(Default)]
struct Inode {
    bytes: Vec<u8>,
    synced: usize,
}

#[derive(Default)]
pub(super) struct State {
    seen: Folder,
    durable: Folder,
    /// The last is the one that is open.
    inodes: Vec<Inode>,
    /// Every step that was begun.
    pub(super) steps: Vec<Step>,
    /// The one step that fails, by its place in `steps`.
    pub(super) failing: Option<usize>,
    /// A kind of step that waits until this is cleared.
    stalling: Option<Step>,
}

#[derive(Clone, Default)]
pub(super) struct Volatile(Arc<(Mutex<State>, Condvar)>);

impl Volatile {
    pub(super) fn holding(filter: impl Into<AnyFilter>) -> Self {
        let disk = Self::default();
        let mut state = disk.state();
        state.seen.filter = Some((filter.into(), None));
        state.durable = state.seen.clone();
        drop(state);
        disk
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap()
    }

    pub(super) fn count(&self, kind: Step) -> usize {
        self.state()
            .steps
            .iter()
            .filter(|&&step| step == kind)
            .count()
    }

    /// Has the step that is `later` steps from now fail.
    pub(super) fn fail_after(&self, later: usize) {
        let mut state = self.state();
        state.failing = Some(state.steps.len() + later);
    }

    pub(super) fn stall(&self, kind: Option<Step>) {
        self.state().stalling = kind;
        self.0.1.notify_all();
    }

    pub(super) fn wait_until_stalled(&self) {
        drop(self.wait_while(self.state(), |state| {
            state.steps.last() != state.stalling.as_ref()
        }));
    }

    /// Each unsynced rename may or may not have happened, and each unsynced byte may be lost.
    pub(super) fn cut_power(&self, random: &mut impl Rng) {
        let state = &mut *self.state();
        if random.random() {
            state.durable.filter = state.seen.filter.clone();
        }
        if random.random() {
            state.durable.log = state.seen.log;
        }
        state.seen = state.durable.clone();
        for Inode { bytes, synced } in &mut state.inodes {
            let some = random.random_range(*synced..=bytes.len());
            match random.random_range(0..5) {
                0 => bytes.truncate(*synced),
                1 => bytes.truncate(some),
                2 => bytes[*synced..some].fill(0),
                3 => random.fill_bytes(&mut bytes[some..]),
                _ => {}
            }
            *synced = bytes.len();
        }
    }

    fn step(&self, kind: Step, effect: impl FnOnce(&mut State)) -> io::Result<()> {
        let mut state = self.state();
        let fails = state.failing == Some(state.steps.len());
        state.steps.push(kind);
        self.0.1.notify_all();
        let mut state = self.wait_while(state, |state| state.stalling == Some(kind));
        if fails {
            return Err(io::Error::other("the disk failed"));
        }
        effect(&mut state);
        Ok(())
    }

    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State>,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self
            .0
            .1
            .wait_timeout_while(state, Duration::from_secs(60), condition);
        let (state, timeout) = waited.unwrap();
        assert!(!timeout.timed_out());
        state
    }
}

impl Disk for Volatile {
    fn load_filter(&self) -> Result<Option<Stored>, StorageError> {
        Ok(self.state().seen.filter.clone())
    }

    fn save_filter(&mut self, filter: &AnyFilter, log_id: Option<u64>) -> Result<(), FileError> {
        let stored = Some((filter.clone(), log_id));
        self.step(Step::RenameFilter, |state| state.seen.filter = stored)
            .and_then(|()| self.sync_folder())
            .map_err(|error| Cause::Io(error).into())
    }

    fn log_path(&self) -> &Path {
        Path::new("volatile.wal")
    }

    fn read_log(&self) -> io::Result<Option<Vec<u8>>> {
        let state = self.state();
        Ok(state.seen.log.map(|log| state.inodes[log].bytes.clone()))
    }

    fn draft_log(&mut self) -> io::Result<()> {
        self.step(Step::DraftLog, |state| state.inodes.push(Inode::default()))
    }

    fn rename_draft(&mut self) -> io::Result<()> {
        self.step(Step::RenameDraft, |state| {
            state.seen.log = Some(state.inodes.len() - 1);
        })
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.step(Step::Append, |state| {
            state.inodes.last_mut().unwrap().bytes.extend(bytes);
        })
    }

    fn sync_log(&mut self) -> io::Result<()> {
        self.step(Step::SyncLog, |state| {
            let open = state.inodes.last_mut().unwrap();
            open.synced = open.bytes.len();
        })
    }

    fn remove_log(&mut self) -> io::Result<()> {
        self.step(Step::RemoveLog, |state| state.seen.log = None)
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        self.step(Step::SyncFolder, |state| state.durable = state.seen.clone())
    }
}
