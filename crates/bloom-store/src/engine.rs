//! What both kinds of store are made of: a catalog, and the thread that changes it.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::disk::{Disk, Logs};
use crate::log::journal::Journal;
use crate::plan::Task;
use crate::writer::{Commit, Job, Outcomes, Writer};
use crate::{Catalog, Denial, LiveFilter, Named, Outcome, StorageError};

/// How to open a store.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to go on if the log is missing or damaged. The changes that cannot be read are **lost**.
    pub salvage: bool,
    /// The bytes that filters may take. Those that are stored already are served regardless.
    pub max_memory: u64,
    /// No checkpoint starts by itself while the log is smaller than this.
    pub min_log_bytes: u64,
}

impl Default for Options {
    /// No salvage, no limit on memory, and logs of at least 4 MiB.
    fn default() -> Self {
        Self {
            salvage: false,
            max_memory: u64::MAX,
            min_log_bytes: 4 << 20,
        }
    }
}

pub(crate) struct Engine {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) jobs: Sender<Job>,
    writer: Option<JoinHandle<Writer>>,
}

impl Engine {
    pub(crate) fn start(
        disk: Arc<dyn Disk>,
        logs: Arc<dyn Logs>,
        options: Options,
    ) -> Result<Self, StorageError> {
        let (journal, filters) = Journal::open(disk, logs, options.salvage)?;
        let catalog = Arc::new(Catalog::new(options.max_memory));
        for (name, stored) in filters {
            let deadline = stored.deadline;
            let filter = LiveFilter::recovered(&name, stored, &catalog.memory);
            catalog.bind(name, Some(Named { filter, deadline }));
        }
        let (used, limit) = (catalog.memory.used(), options.max_memory);
        if used > limit {
            log::warn!(
                "the filters take {used} bytes, past the limit of {limit}, so none can be made or grow"
            );
        }
        let (jobs, queue) = mpsc::channel();
        let writer = Writer::new(
            journal,
            Arc::clone(&catalog),
            jobs.clone(),
            options.min_log_bytes,
        );
        let writer = thread::Builder::new().spawn(move || writer.run(&queue));
        Ok(Self {
            catalog,
            jobs,
            writer: Some(writer.map_err(StorageError::Thread)?),
        })
    }

    pub(crate) fn commit(&self, tasks: Vec<Task>) -> Outcomes {
        let (count, (reply, outcomes)) = (tasks.len(), mpsc::sync_channel(1));
        // If the writer is gone, so is `reply`, and the wait ends at once.
        let _ = self.jobs.send(Job::Commit(Commit {
            tasks,
            reply: Some(reply),
        }));
        outcomes
            .recv()
            .unwrap_or_else(|_| (0..count).map(|_| Err(self.stopped())).collect())
    }

    pub(crate) fn commit_one(&self, task: Task) -> Result<Outcome, Denial> {
        self.commit(vec![task]).remove(0)
    }

    pub(crate) fn save(&self) -> Result<(), Denial> {
        let (reply, saved) = mpsc::sync_channel(1);
        let _ = self.jobs.send(Job::Save(reply));
        saved.recv().map_err(|_| self.stopped())
    }

    pub(crate) fn close(mut self) -> Result<(), StorageError> {
        self.stop_writer()
            .expect("the writer does not panic")
            .close()
    }

    fn stop_writer(&mut self) -> Option<Writer> {
        self.jobs.send(Job::Stop).ok()?;
        self.writer.take()?.join().ok()
    }

    fn stopped(&self) -> Denial {
        let ended = || "the log's writer has ended".into();
        Denial::Unavailable(self.catalog.failure.get_or_init(ended).clone())
    }
}

impl Drop for Engine {
    /// Waits for the writer, which holds the lock on the files.
    fn drop(&mut self) {
        self.stop_writer();
    }
}
