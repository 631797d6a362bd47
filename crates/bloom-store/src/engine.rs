//! What both kinds of store are made of: a catalog, and the thread that changes it.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::disk::{Disk, Logs, Stored};
use crate::live::cost;
use crate::log::recovery::recover;
use crate::plan::Task;
use crate::saver::Saver;
use crate::writer::{Commit, Job, Outcomes, Writer, writer_ended};
use crate::{Catalog, Denial, LiveFilter, Loading, Named, Outcome, Request, StorageError};

/// How to open a store.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to go on if the log is missing or damaged, or one of a folder's filters is damaged.
    /// Whatever cannot be read is **lost**.
    pub salvage: bool,
    /// The bytes that filters may take. Filters that are stored already are served regardless.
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
    jobs: Sender<Job>,
    writer: Option<JoinHandle<Writer>>,
}

impl Engine {
    pub(crate) fn start(
        disk: Arc<dyn Disk>,
        logs: Arc<dyn Logs>,
        options: Options,
        loading: &Loading,
    ) -> Result<Self, StorageError> {
        let mut recovered = match recover(disk, logs, options.salvage, loading) {
            Err(_) if loading.is_stopped() => Err(StorageError::Stopped),
            recovered => recovered,
        }?;
        let catalog = Arc::new(Catalog::new(options.max_memory));
        for (name, Stored { filter, deadline }) in mem::take(&mut recovered.filters) {
            let bytes = cost(&name, filter.byte_count(), filter.table_count());
            let filter = LiveFilter::new(&name, filter, catalog.memory.claim_regardless(bytes));
            catalog.bind(name, Some(Named { filter, deadline }));
        }
        let (used, limit) = (catalog.memory.used(), options.max_memory);
        if used > limit {
            log::warn!(
                "the filters take {used} bytes, past the limit of {limit}, so none can be made or grow"
            );
        }
        let (jobs, queue) = mpsc::channel();
        let sender = jobs.clone();
        // The send fails only if the writer has stopped, and a stop joins the checkpoint's thread.
        let wake = move |number| _ = sender.send(Job::Saved(number));
        let writer = Writer {
            saver: Saver::new(recovered, Arc::clone(&catalog), options.min_log_bytes, wake),
            catalog: Arc::clone(&catalog),
        };
        let writer = thread::Builder::new().spawn(move || writer.run(&queue));
        Ok(Self {
            catalog,
            jobs,
            writer: Some(writer.map_err(StorageError::Thread)?),
        })
    }

    pub(crate) fn submit(&self, tasks: Vec<Task>, done: impl FnOnce(Outcomes) + Send + 'static) {
        self.send(Job::Commit(Commit::new(tasks, done)));
    }

    pub(crate) fn commit(&self, tasks: Vec<Task>) -> Outcomes {
        let (reply, outcomes) = mpsc::sync_channel(1);
        self.submit(tasks, move |outcomes| _ = reply.send(outcomes));
        outcomes.recv().expect("every commit is answered")
    }

    pub(crate) fn commit_one(&self, task: Task) -> Result<Outcome, Denial> {
        self.commit(vec![task]).remove(0)
    }

    /// Runs `read` on the writer's thread, so that no change comes while it runs.
    pub(crate) fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Catalog) -> T + Send + 'static,
    ) -> Result<T, Denial> {
        let (reply, result) = mpsc::sync_channel(1);
        self.commit_one(Task::Request(Request::Read(Box::new(move |catalog| {
            let _ = reply.send(read(catalog));
            Vec::new()
        }))))?;
        result.recv().map_err(|_| writer_ended())
    }

    /// Waits until the log may name another attachment. That bounds the disk space which they take.
    pub(crate) fn await_room(&self) {
        let (reply, room) = mpsc::sync_channel(1);
        self.send(Job::AwaitRoom(reply));
        let _ = room.recv();
    }

    pub(crate) fn start_save(&self) {
        self.send(Job::Save(None));
    }

    pub(crate) fn save(&self) -> Result<(), Denial> {
        let (reply, saved) = mpsc::sync_channel(1);
        self.send(Job::Save(Some(reply)));
        saved.recv().map_err(|_| writer_ended())?
    }

    pub(crate) fn close(mut self) -> Result<(), StorageError> {
        self.stop_writer()
            .expect("the writer does not panic")
            .close()
    }

    /// If the writer has ended, the job is dropped, which ends any wait for its answer.
    fn send(&self, job: Job) {
        let _ = self.jobs.send(job);
    }

    fn stop_writer(&mut self) -> Option<Writer> {
        self.send(Job::Stop);
        self.writer.take()?.join().ok()
    }
}

impl Drop for Engine {
    /// Waits for the writer, which holds the lock on the files.
    fn drop(&mut self) {
        self.stop_writer();
    }
}
