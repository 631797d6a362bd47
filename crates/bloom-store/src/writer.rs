//! The one thread that changes a store.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::disk::{Image, mark_lost_files};
use crate::log::journal::Journal;
use crate::plan::{Plan, Task};
use crate::{Catalog, Denial, Outcome, StorageError};

/// How often expired filters are deleted, and an idle store checks that its files are still there.
const TICK: Duration = Duration::from_millis(250);

/// A checkpoint starts when the log has this fraction of the filters' size, so that a key costs the
/// same number of written bytes in a store of any size.
const CHECKPOINT_DIVISOR: u64 = 4;

pub(crate) type Outcomes = Vec<Result<Outcome, Denial>>;

pub(crate) enum Job {
    Commit(Commit),
    /// Replies once a checkpoint that starts after this has ended.
    Save(SyncSender<()>),
    /// The checkpoint with this number has ended.
    Saved(u64),
    Stop,
}

pub(crate) struct Commit {
    pub(crate) tasks: Vec<Task>,
    pub(crate) reply: Option<SyncSender<Outcomes>>,
}

struct Saving {
    thread: JoinHandle<Result<(), StorageError>>,
    waiters: Vec<SyncSender<()>>,
}

/// Commits all the tasks that came during one sync with the next.
pub(crate) struct Writer {
    journal: Journal,
    catalog: Arc<Catalog>,
    jobs: Sender<Job>,
    min_log_bytes: u64,
    checkpoints_started: u64,
    saving: Option<Saving>,
    /// Those who wait for a checkpoint that has not started yet.
    waiters: Vec<SyncSender<()>>,
    /// A failure is final: after a failed sync the system may have dropped pages that a later sync
    /// would report as written.
    failure: Option<StorageError>,
    is_rescued: bool,
}

impl Writer {
    pub(crate) fn new(
        journal: Journal,
        catalog: Arc<Catalog>,
        jobs: Sender<Job>,
        min_log_bytes: u64,
    ) -> Self {
        Self {
            journal,
            catalog,
            jobs,
            min_log_bytes,
            checkpoints_started: 0,
            saving: None,
            waiters: Vec::new(),
            failure: None,
            is_rescued: false,
        }
    }

    /// Works until it is told to stop, which comes after every task has been answered.
    pub(crate) fn run(mut self, queue: &Receiver<Job>) -> Self {
        let mut last_tick = Instant::now();
        loop {
            let first = queue.recv_timeout(TICK).ok();
            let mut group = Vec::new();
            for job in first.into_iter().chain(queue.try_iter()) {
                match job {
                    Job::Commit(commit) => {
                        if let [Task::Merge { .. }] = commit.tasks[..] {
                            self.commit(mem::take(&mut group));
                        }
                        group.push(commit);
                    }
                    Job::Save(waiter) => self.waiters.push(waiter),
                    Job::Saved(number) if number == self.checkpoints_started => {
                        self.attempt(Self::await_checkpoint);
                    }
                    Job::Saved(_) => {}
                    Job::Stop => {
                        self.attempt(Self::await_checkpoint);
                        return self;
                    }
                }
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                self.attempt(|this| this.check_files().map(drop));
                group.push(Commit {
                    tasks: vec![Task::Sweep],
                    reply: None,
                });
            }
            self.commit(group);
            if self.saving.is_none() && (self.is_log_long() || !self.waiters.is_empty()) {
                self.attempt(Self::start_checkpoint);
                // After a failure, this is how they hear of it.
                self.waiters.clear();
            }
        }
    }

    pub(crate) fn close(mut self) -> Result<(), StorageError> {
        self.attempt(|this| this.journal.close(this.images()?));
        match self.failure.take() {
            Some(error) => {
                self.rescue();
                Err(error)
            }
            None => Ok(()),
        }
    }

    fn commit(&mut self, group: Vec<Commit>) {
        let mut plan = Plan::new(&self.catalog);
        let decided = Vec::from_iter(group.into_iter().map(|Commit { tasks, reply }| {
            (
                Vec::from_iter(tasks.into_iter().map(|task| plan.decide(task))),
                reply,
            )
        }));
        let record = plan.into_record();
        if !record.is_empty() {
            self.attempt(|this| {
                loop {
                    this.journal.commit(&record)?;
                    if this.check_files()? {
                        return Ok(());
                    }
                }
            });
        }
        for (decisions, reply) in decided {
            let outcomes = decisions
                .into_iter()
                .map(|decision| decision.apply(&self.catalog));
            let outcomes = outcomes.collect();
            if let Some(reply) = reply {
                // The caller waits for this, so it cannot fail.
                let _ = reply.send(outcomes);
            }
        }
    }

    /// Says whether recovery would find the log. If not, saves what has been applied and starts another.
    fn check_files(&mut self) -> Result<bool, StorageError> {
        // A checkpoint is replacing the file itself, and checks before it does.
        if self.saving.is_none() {
            self.journal.disk.ensure_owned()?;
        }
        if self.journal.is_log_in_place()? && !self.journal.disk.needs_repair() {
            return Ok(true);
        }
        log::warn!("the log or its manifest was removed or changed; making a checkpoint");
        self.await_checkpoint()?;
        self.start_checkpoint()?;
        self.await_checkpoint()?;
        Ok(false)
    }

    fn is_log_long(&self) -> bool {
        self.journal.log_bytes()
            >= self
                .min_log_bytes
                .max(self.catalog.memory.used() / CHECKPOINT_DIVISOR)
    }

    fn start_checkpoint(&mut self) -> Result<(), StorageError> {
        let finish = self.journal.start_checkpoint(self.images()?)?;
        self.checkpoints_started += 1;
        let (jobs, number) = (self.jobs.clone(), self.checkpoints_started);
        let (disk, catalog) = (Arc::clone(&self.journal.disk), Arc::clone(&self.catalog));
        let thread = thread::Builder::new().spawn(move || {
            let finished = finish();
            if finished.is_ok() && mark_lost_files(&*disk, &catalog) {
                // Memory has the only copy of those filters, so another checkpoint follows at once.
                let _ = jobs.send(Job::Save(mpsc::sync_channel(1).0));
            }
            // A writer that has stopped has no need to hear.
            let _ = jobs.send(Job::Saved(number));
            finished
        });
        let thread = thread.map_err(StorageError::Thread)?;
        self.saving = Some(Saving {
            thread,
            waiters: mem::take(&mut self.waiters),
        });
        Ok(())
    }

    fn await_checkpoint(&mut self) -> Result<(), StorageError> {
        if let Some(Saving { thread, waiters }) = self.saving.take() {
            let finished = thread.join().expect("a checkpoint does not panic");
            // The waiters find the reason in the catalog once they are dropped.
            finished.inspect_err(|error| self.announce(error))?;
            waiters.iter().for_each(|waiter| _ = waiter.send(()));
        }
        Ok(())
    }

    fn images(&self) -> Result<Vec<Image>, StorageError> {
        let images = self.catalog.scan_even_expired(0).map(|(_, name, named)| {
            let is_wanted = named.filter.take_dirty() || self.journal.disk.saves_every_filter();
            let filter = is_wanted.then(|| named.filter.snapshot()).transpose()?;
            Ok(Image {
                saved_as: named.filter.replace_saved_name(name.clone()),
                name,
                deadline: named.deadline,
                filter,
            })
        });
        images.collect()
    }

    /// Does `work` unless something has failed, and stops all changes if it fails itself.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), StorageError>) {
        if self.failure.is_none()
            && let Err(error) = work(self)
        {
            self.announce(&error);
            self.failure = Some(error);
            // Nothing may be written behind the back of a store that has failed, or of its successor.
            let _ = self.await_checkpoint();
            self.rescue();
        }
    }

    fn announce(&self, error: &StorageError) {
        self.catalog.failure.get_or_init(|| {
            let failure = format!("adds are stopped until the server is restarted: {error}");
            log::error!("{failure}");
            failure
        });
    }

    /// If the checkpoint was taken away, memory has the only copy of its keys.
    fn rescue(&mut self) {
        if !self.is_rescued && self.journal.disk.ensure_owned().is_err() {
            self.is_rescued = self.journal.disk.rescue(&self.catalog);
        }
    }
}
