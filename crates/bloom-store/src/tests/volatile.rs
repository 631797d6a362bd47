//! Storage that can fail, stall, and lose power.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use bloom_core::file::{Cause, FileError};
use bloom_strategies::AnyFilter;
use rand::{Rng, RngExt};

use crate::disk::{Checkpoint, Disk, Filters, LogFile, Logs, Slot, Source, Update};
use crate::file::checkpoint_of;
use crate::{FileStore, Loading, Options, StorageError};

type Stored = (AnyFilter, Option<u64>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    RenameFilter,
    SyncFolder,
    CreateLog,
    PromoteLog,
    Append,
    SyncLog,
    RemoveLog,
}

/// The files that the folder's names lead to.
#[derive(Clone, Default)]
struct Folder {
    filter: Option<Stored>,
    logs: [Option<usize>; 3],
}

#[derive(Clone, Default)]
struct Inode {
    bytes: Vec<u8>,
    synced: usize,
}

#[derive(Clone, Default)]
pub(super) struct State {
    seen: Folder,
    durable: Folder,
    inodes: Vec<Inode>,
    /// Every step that was begun.
    pub(super) steps: Vec<Step>,
    /// The place in `steps` from which all fail, on every thread, as if the server were killed there.
    pub(super) failing: Option<usize>,
    /// The kind of error that a failing step gives.
    pub(super) error: Option<io::ErrorKind>,
    /// A kind of step that waits until this is cleared.
    stalling: Option<Step>,
    is_stalled: bool,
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

    pub(super) fn open(&self, options: Options) -> Result<FileStore, StorageError> {
        let (disk, logs) = (Arc::new(self.clone()), Arc::new(self.clone()));
        FileStore::on(disk, logs, options, &Loading::default())
    }

    /// What a kill at this moment would leave.
    pub(super) fn copy(&self) -> Self {
        let state = State {
            stalling: None,
            ..self.state().clone()
        };
        Self(Arc::new((Mutex::new(state), Condvar::new())))
    }

    pub(super) fn file(&self) -> Option<Stored> {
        self.state().seen.filter.clone()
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

    /// Has the disk fail from the step that is `later` steps from now.
    pub(super) fn fail_after(&self, later: usize) {
        let mut state = self.state();
        state.failing = Some(state.steps.len() + later);
    }

    /// Puts a log in place, as if it had long been there.
    pub(super) fn plant(&self, slot: Slot, bytes: Vec<u8>) {
        let state = &mut *self.state();
        state.seen.logs[slot as usize] = Some(state.inodes.len());
        state.durable = state.seen.clone();
        let synced = bytes.len();
        state.inodes.push(Inode { bytes, synced });
    }

    pub(super) fn stall(&self, kind: Option<Step>) {
        let mut state = self.state();
        (state.stalling, state.is_stalled) = (kind, false);
        self.0.1.notify_all();
    }

    pub(super) fn wait_until_stalled(&self) {
        drop(self.wait_while(self.state(), |state| !state.is_stalled));
    }

    /// Each unsynced rename may or may not have happened, and each unsynced byte may be lost.
    pub(super) fn cut_power(&self, random: &mut impl Rng) {
        let state = &mut *self.state();
        if random.random() {
            state.durable.filter = state.seen.filter.clone();
        }
        // A rename is atomic, so the logs' names are lost or kept together.
        if random.random() {
            state.durable.logs = state.seen.logs;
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
        let fails = state
            .failing
            .is_some_and(|first| state.steps.len() >= first);
        state.steps.push(kind);
        state.is_stalled |= state.stalling == Some(kind);
        self.0.1.notify_all();
        let mut state = self.wait_while(state, |state| state.stalling == Some(kind));
        if fails {
            let kind = state.error.unwrap_or(io::ErrorKind::Other);
            return Err(io::Error::new(kind, "the disk failed"));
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

impl Volatile {
    pub(super) fn save_filter(
        &self,
        filter: &AnyFilter,
        log_id: Option<u64>,
    ) -> Result<(), StorageError> {
        let stored = Some((filter.clone(), log_id));
        self.step(Step::RenameFilter, |state| state.seen.filter = stored)
            .and_then(|()| self.sync_folder())
            .map_err(|error| FileError::from(Cause::Io(error)).into())
    }
}

impl Disk for Volatile {
    fn load(&self, _: bool, _: &Loading) -> Result<Checkpoint, StorageError> {
        checkpoint_of(self.file())
    }

    fn claim(&self, filters: &Filters, log_id: u64) -> Result<(), StorageError> {
        self.save_filter(&filters[&b""[..]].filter, Some(log_id))
    }

    fn saves_every_filter(&self) -> bool {
        true
    }

    fn save(&self, mut update: Update, log_id: Option<u64>) -> Result<(), StorageError> {
        self.save_filter(&update.images.remove(0).filter.unwrap().wait(), log_id)
    }

    fn ensure_owned(&self) -> Result<(), StorageError> {
        Ok(())
    }
}

impl Logs for Volatile {
    fn path(&self, _: Slot) -> PathBuf {
        "volatile.wal".into()
    }

    fn open(&self, slot: Slot) -> io::Result<Option<Box<dyn Source>>> {
        let state = self.state();
        let bytes = state.seen.logs[slot as usize].map(|log| state.inodes[log].bytes.clone());
        Ok(bytes.map(|bytes| Box::new(io::Cursor::new(bytes)) as _))
    }

    fn create(&self, slot: Slot) -> io::Result<Box<dyn LogFile>> {
        let mut inode = 0;
        self.step(Step::CreateLog, |state| {
            inode = state.inodes.len();
            state.inodes.push(Inode::default());
            state.seen.logs[slot as usize] = Some(inode);
        })?;
        Ok(Box::new(Open(self.clone(), inode)))
    }

    fn promote(&self, slot: Slot) -> io::Result<()> {
        self.step(Step::PromoteLog, |state| {
            state.seen.logs[Slot::Current as usize] = state.seen.logs[slot as usize].take();
        })
    }

    fn remove(&self, slot: Slot) -> io::Result<()> {
        self.step(Step::RemoveLog, |state| {
            state.seen.logs[slot as usize] = None;
        })
    }

    fn sync_folder(&self) -> io::Result<()> {
        self.step(Step::SyncFolder, |state| state.durable = state.seen.clone())
    }
}

struct Open(Volatile, usize);

impl LogFile for Open {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.step(Step::Append, |state| {
            state.inodes[self.1].bytes.extend(bytes);
        })
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.step(Step::SyncLog, |state| {
            let open = &mut state.inodes[self.1];
            open.synced = open.bytes.len();
        })
    }

    fn is_in_place(&self) -> io::Result<bool> {
        Ok(true)
    }
}
