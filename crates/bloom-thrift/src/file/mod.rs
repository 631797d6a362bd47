//! A filter in a file, with a write-ahead log beside it.
//!
//! A key enters the filter in memory only after its digest is synced to the log. So whatever the
//! filter reports present is durable, and a fold may save it at any time.

mod disk;
mod error;
mod format;
mod journal;
mod room;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, RwLock};
use std::thread::{self, JoinHandle};

use bloom_core::{Digest, Digester, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};

use self::disk::{Disk, Files};
pub use self::error::{LogFault, StorageError};
use self::journal::{Journal, Policy};
use self::writer::{Add, Job, Writer};
use crate::{Refusal, Store};

/// Inserts fail rather than panic, so nothing poisons the filter's lock.
const NOT_POISONED: &str = "the filter's writer does not panic";

/// A [`Store`] whose acknowledged adds survive a kill or a power cut.
///
/// While it is open, the file is flagged so that other readers and writers refuse it, and its
/// newest keys are in a log named like it plus `.wal`. [`close`](Self::close) leaves an ordinary
/// file. Dropping the store instead acts like a crash: the next [`open`](Self::open) recovers.
pub struct FileStore {
    filter: Arc<RwLock<AnyFilter>>,
    digester: Digester<AnyStrategy>,
    jobs: Sender<Job>,
    writer: Option<JoinHandle<Writer>>,
}

impl FileStore {
    /// Opens the plain or scalable filter at `path`, with the keys of its log if it has one.
    /// A missing file becomes a growing filter with a rate of 1%.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StorageError> {
        Self::on(Files::lock(path.as_ref())?, Policy::default())
    }

    /// Like [`open`](Self::open), but goes on if the log is missing or damaged. The keys that
    /// cannot be read from it are **lost**.
    pub fn salvage(path: impl AsRef<Path>) -> Result<Self, StorageError> {
        let policy = Policy {
            accepts_loss: true,
            ..Policy::default()
        };
        Self::on(Files::lock(path.as_ref())?, policy)
    }

    fn on(disk: impl Disk + 'static, policy: Policy) -> Result<Self, StorageError> {
        let (journal, filter) = Journal::open(Box::new(disk), policy)?;
        let digester = filter.digester().clone();
        let filter = Arc::new(RwLock::new(filter));
        let writer = Writer::new(journal, Arc::clone(&filter));
        let (jobs, queue) = mpsc::channel();
        Ok(Self {
            filter,
            digester,
            jobs,
            writer: Some(thread::spawn(move || writer.run(&queue))),
        })
    }

    /// Folds the log into the file, clears the flag and removes the log.
    ///
    /// Fails if that or an earlier write did. The file and its log then hold every acknowledged key.
    pub fn close(mut self) -> Result<(), StorageError> {
        self.stop_writer().expect(NOT_POISONED).close()
    }

    fn stop_writer(&mut self) -> Option<Writer> {
        self.jobs.send(Job::Stop).ok()?;
        self.writer.take()?.join().ok()
    }

    /// Has the writer do a job, and waits for its result.
    fn ask<T>(&self, job: impl FnOnce(SyncSender<T>) -> Job) -> Result<T, Refusal> {
        let (reply, result) = mpsc::sync_channel(1);
        let sent = self.jobs.send(job(reply)).ok();
        sent.and_then(|()| result.recv().ok())
            .ok_or_else(|| Refusal::Unavailable("the log's writer has ended".into()))
    }
}

impl Store for FileStore {
    fn digester(&self) -> &Digester<AnyStrategy> {
        &self.digester
    }

    fn contains(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
        let mut answers = vec![false; digests.len()];
        let filter = self.filter.read().expect(NOT_POISONED);
        filter.contains_many(digests, &mut answers);
        Ok(answers)
    }

    fn add(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
        let digests = digests.to_vec();
        self.ask(|reply| Job::Add(Add { digests, reply }))?
    }

    /// This reads every bit. Done here, it would keep the writer waiting for the lock, and every
    /// lookup waiting behind the writer.
    fn stats(&self) -> Result<Stats, Refusal> {
        self.ask(Job::Stats)
    }
}

impl Drop for FileStore {
    /// Waits for the writer, which holds the file's lock.
    fn drop(&mut self) {
        self.stop_writer();
    }
}
