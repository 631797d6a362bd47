//! When the writer makes a checkpoint, and what it does after a write has failed.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::disk::{Image, Update};
use crate::log::journal::Journal;
use crate::log::recovery::Recovered;
use crate::plan::Record;
use crate::unsaved::Unsaved;
use crate::{Catalog, Denial, Name, StorageError, unix_millis};

/// A checkpoint starts when the log has this fraction of the filters' size, so that a key costs the
/// same number of written bytes in a store of any size.
const CHECKPOINT_DIVISOR: u64 = 4;

/// While a checkpoint runs, changes go to the next log. If that log reaches this size and is itself due
/// for a checkpoint, changes wait. This bounds both the log and the backlogs of frozen filters.
const LEAST_LOG_LIMIT: u64 = 16 << 20;

/// The files that each checkpoint checks for changes by other programs. A stop checks them all.
const FILES_CHECKED: usize = 4096;

/// After a repair fails, the next waits for this long, or for [`RETRY_FACTOR`] times as long as the
/// repair took if that is more.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const RETRY_FACTOR: u32 = 10;

/// Where to send the result of a checkpoint.
pub(crate) type Waiter = SyncSender<Result<(), Denial>>;

/// Writes the log for the writer's thread, and runs one checkpoint at a time on another thread.
pub(crate) struct Saver {
    journal: Journal,
    catalog: Arc<Catalog>,
    min_log_bytes: u64,
    /// Tells the writer, from any thread, that the checkpoint with this number has ended.
    wake: Arc<dyn Fn(u64) + Send + Sync>,
    /// The changes since the latest checkpoint began.
    pub(crate) unsaved: Unsaved,
    checkpoints_started: u64,
    saving: Option<Saving>,
    is_checkpoint_wanted: bool,
    /// The callers that wait for a checkpoint that has not started yet.
    waiters: Vec<Waiter>,
    /// The callers that wait until the log may name another attachment.
    room_waiters: Vec<SyncSender<()>>,
    failure: Option<Failure>,
    /// Whether the filter has been saved elsewhere, because someone replaced its file.
    is_rescued: bool,
}

struct Saving {
    /// Gives the filters whose files were found to be lost.
    thread: JoinHandle<Result<Vec<Name>, StorageError>>,
    /// The changes that the checkpoint holds.
    changes: Unsaved,
    waiters: Vec<Waiter>,
}

struct Failure {
    error: StorageError,
    /// What clients are told.
    message: String,
    retry_at: Instant,
}

impl Saver {
    /// The filters of `recovered` must already have been moved to the catalog.
    pub(crate) fn new(
        recovered: Recovered,
        catalog: Arc<Catalog>,
        min_log_bytes: u64,
        wake: impl Fn(u64) + Send + Sync + 'static,
    ) -> Self {
        let mut saver = Self {
            journal: recovered.journal,
            catalog,
            min_log_bytes,
            wake: Arc::new(wake),
            unsaved: recovered.unsaved,
            checkpoints_started: 0,
            saving: None,
            is_checkpoint_wanted: false,
            waiters: Vec::new(),
            room_waiters: Vec::new(),
            failure: None,
            is_rescued: false,
        };
        saver.attempt(|_| recovered.failure.map_or(Ok(()), Err));
        saver.report();
        saver
    }

    /// Why changes are refused, if they are.
    pub(crate) fn failure(&self) -> Option<&str> {
        self.failure.as_ref().map(|failure| &*failure.message)
    }

    /// Makes the record durable, or sets the [`failure`](Self::failure).
    pub(crate) fn log(&mut self, record: Record) {
        if record.changes.is_empty() {
            return;
        }
        if self.journal.record_bytes() >= self.due_bytes().max(LEAST_LOG_LIMIT) {
            self.settle();
        }
        self.attempt(|this| {
            loop {
                let started = Instant::now();
                this.journal.commit(&record.changes)?;
                let mut activity = this.catalog.activity.lock();
                activity.syncs += 1;
                activity.sync_seconds += started.elapsed().as_secs_f64();
                drop(activity);
                if this.check_files()? {
                    return Ok(());
                }
            }
        });
        // Even after a failure the record may be on disk, so its attachments must stay.
        (self.journal).adopt(record.attachments, record.attached_bytes);
        self.report();
    }

    pub(crate) fn ask_for_checkpoint(&mut self, waiter: Option<Waiter>) {
        self.is_checkpoint_wanted = true;
        self.waiters.extend(waiter);
    }

    pub(crate) fn ask_for_room(&mut self, waiter: SyncSender<()>) {
        self.room_waiters.push(waiter);
    }

    pub(crate) fn note_end_of_checkpoint(&mut self, number: u64) {
        if number == self.checkpoints_started {
            self.settle();
        }
    }

    /// Checks that the files are in place, or tries a repair if one is due.
    pub(crate) fn tick(&mut self) {
        match &self.failure {
            Some(failure) => self.is_checkpoint_wanted |= failure.retry_at <= Instant::now(),
            None => self.attempt(|this| this.check_files().map(drop)),
        }
    }

    /// Starts a checkpoint or makes a repair if it is time, and answers the callers whose wait is over.
    pub(crate) fn do_what_is_due(&mut self) {
        let is_log_long = self.log_bytes() >= self.due_bytes();
        if self.failure.is_some() && mem::take(&mut self.is_checkpoint_wanted) {
            self.recover();
            if self.failure.is_none() {
                self.waiters.drain(..).for_each(|it| _ = it.send(Ok(())));
            }
        } else if self.saving.is_none() && (is_log_long || self.is_checkpoint_wanted) {
            self.attempt(Self::start_checkpoint);
        }
        if let Some(Failure { message, .. }) = &self.failure {
            for waiter in self.waiters.drain(..) {
                let _ = waiter.send(Err(Denial::unavailable(message)));
            }
        }
        if self.failure.is_some() || self.journal.attached_bytes() < self.due_bytes().max(1) {
            self.room_waiters.drain(..).for_each(|it| _ = it.send(()));
        }
    }

    /// Waits for the checkpoint that is under way, if there is one.
    pub(crate) fn settle(&mut self) {
        self.attempt(Self::await_checkpoint);
    }

    pub(crate) fn close(mut self) -> Result<(), StorageError> {
        if self.failure.is_some() {
            self.recover();
        }
        self.attempt(|this| {
            for name in this.journal.disk.lost_files(usize::MAX) {
                this.unsaved.note_contents(name);
            }
            this.journal.close(this.update())
        });
        self.failure.map_or(Ok(()), |failure| Err(failure.error))
    }

    fn log_bytes(&self) -> u64 {
        self.journal.record_bytes() + self.journal.attached_bytes()
    }

    /// The size of log at which a checkpoint is due.
    fn due_bytes(&self) -> u64 {
        (self.catalog.memory.used() / CHECKPOINT_DIVISOR).max(self.min_log_bytes)
    }

    /// Says whether recovery would find the log. If it would not, this saves the filters as they are in
    /// memory and starts a new log, so a record that is not applied yet must be written again.
    fn check_files(&mut self) -> Result<bool, StorageError> {
        // A running checkpoint replaces the served file, which would look like a stranger's doing. The
        // checkpoint makes this check itself.
        if self.saving.is_none() {
            self.journal.disk.ensure_owned()?;
        }
        if self.journal.is_log_in_place()? && !self.journal.disk.needs_repair() {
            return Ok(true);
        }
        log::warn!("the log or its manifest was removed or changed; making a checkpoint");
        self.await_checkpoint()?;
        self.repair().map(|()| false)
    }

    fn start_checkpoint(&mut self) -> Result<(), StorageError> {
        self.is_checkpoint_wanted = false;
        let finish = self.journal.start_checkpoint(self.update())?;
        self.checkpoints_started += 1;
        let (wake, number) = (Arc::clone(&self.wake), self.checkpoints_started);
        let disk = Arc::clone(&self.journal.disk);
        let thread = thread::Builder::new().spawn(move || {
            let lost = finish().map(|()| disk.lost_files(FILES_CHECKED));
            wake(number);
            lost
        });
        self.saving = Some(Saving {
            thread: thread.map_err(StorageError::Thread)?,
            changes: mem::take(&mut self.unsaved),
            waiters: mem::take(&mut self.waiters),
        });
        self.report();
        Ok(())
    }

    fn await_checkpoint(&mut self) -> Result<(), StorageError> {
        let Some(saving) = self.saving.take() else {
            return Ok(());
        };
        let lost = saving.thread.join().expect("a checkpoint does not panic");
        match &lost {
            Ok(_) => self.count_checkpoint(),
            Err(_) => self.unsaved.restore(saving.changes),
        }
        self.report();
        if lost.as_ref().is_ok_and(Vec::is_empty) {
            saving.waiters.iter().for_each(|it| _ = it.send(Ok(())));
            return Ok(());
        }
        self.waiters.extend(saving.waiters);
        // Memory has the only copy of a filter whose file is lost, so another checkpoint follows.
        for name in lost? {
            self.unsaved.note_contents(name);
        }
        self.is_checkpoint_wanted = true;
        Ok(())
    }

    /// Takes snapshots of the filters that have changed since the latest checkpoint began.
    fn update(&self) -> Update {
        let mut everything = Unsaved::default();
        let changes = if self.journal.disk.saves_every_filter() {
            let names = self.catalog.scan_even_expired(0).map(|(_, name, _)| name);
            names.for_each(|name| everything.note_contents(name));
            &everything
        } else {
            &self.unsaved
        };
        let mut update = Update::default();
        for (name, edit) in changes.edits() {
            match self.catalog.get_even_expired(name) {
                Some(named) => update.images.push(Image {
                    name: name.clone(),
                    deadline: named.deadline,
                    renamed_from: edit.renamed_from.clone(),
                    filter: edit.changes_file.then(|| named.filter.snapshot()),
                }),
                None => update.deleted.push(name.clone()),
            }
        }
        update
    }

    fn repair(&mut self) -> Result<(), StorageError> {
        self.journal.repair(self.update())?;
        self.unsaved = Unsaved::default();
        self.count_checkpoint();
        self.report();
        Ok(())
    }

    /// Tries to end the failure.
    fn recover(&mut self) {
        let started = Instant::now();
        match self.repair() {
            Ok(()) => {
                log::info!("the disk can be written again, so changes are accepted");
                (self.failure, *self.catalog.failure.lock()) = (None, None);
            }
            Err(error) => self.fail(error, started.elapsed() * RETRY_FACTOR),
        }
    }

    /// Does `work` unless there is a failure, and stops all changes if `work` fails.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), StorageError>) {
        if self.failure.is_none()
            && let Err(error) = work(self)
        {
            self.catalog.activity.lock().failures += 1;
            // A repair must not start while a checkpoint runs. The first error is the one to report.
            let _ = self.await_checkpoint();
            self.is_checkpoint_wanted = false;
            self.fail(error, RETRY_PAUSE);
        }
    }

    fn fail(&mut self, error: StorageError, pause: Duration) {
        let message = format!("changes are refused until the filters can be saved: {error}");
        if self.failure.is_none() {
            log::error!("{message}");
        }
        *self.catalog.failure.lock() = Some(message.clone());
        self.failure = Some(Failure {
            error,
            message,
            retry_at: Instant::now() + pause.max(RETRY_PAUSE),
        });
        // If someone replaced the served file, memory has the only copy of the file's keys.
        if !self.is_rescued && self.journal.disk.ensure_owned().is_err() {
            self.is_rescued = self.journal.disk.rescue(&self.catalog);
        }
    }

    fn count_checkpoint(&self) {
        let mut activity = self.catalog.activity.lock();
        activity.checkpoints += 1;
        activity.last_save = Some(unix_millis());
    }

    fn report(&self) {
        let mut activity = self.catalog.activity.lock();
        (activity.log_bytes, activity.is_saving) = (self.log_bytes(), self.saving.is_some());
    }
}
