//! The order of writes that keeps a checkpoint and its logs whole through a crash at any point.
//!
//! A checkpoint names the log that follows it by a random id. Making one takes four durable steps, and
//! changes go on from the second:
//!
//! | After | The checkpoint is | Recovery replays |
//! |---|---|---|
//! | starting the next log | the old one | the current log |
//! | announcing the next log in the current one | the old one | the current log, then the next |
//! | saving the filters | the new one | the next log |
//! | making the next log the current one | the new one | the current log |
//!
//! Closing announces and saves a checkpoint that names no log.
//!
//! After a failed write, the system may have dropped pages that a later sync would report as written.
//! So a repair never writes to the old logs. It saves a checkpoint from memory, and starts a new log.

use std::fs;
use std::io::{self, BufReader};
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use bloom_core::file::if_found;

use super::appender::Appender;
use super::chain::id_after;
use super::format::Decoder;
use crate::disk::{Disk, Logs, Slot, Update, on_log};
use crate::{LogFault, StorageError};

/// After any method fails, only [`repair`](Self::repair) may be called until that succeeds.
pub(crate) struct Journal {
    pub(crate) disk: Arc<dyn Disk>,
    logs: Arc<dyn Logs>,
    /// `None` if the log could not be started.
    log: Option<Appender>,
    /// The attachments that the open log names, and their size.
    attachments: Vec<PathBuf>,
    attached_bytes: u64,
    /// The attachments of the previous log. They are needed until the latest checkpoint is complete.
    older_attachments: Vec<PathBuf>,
}

impl Journal {
    pub(super) fn new(disk: Arc<dyn Disk>, logs: Arc<dyn Logs>, log: Option<Appender>) -> Self {
        Self {
            disk,
            logs,
            log,
            attachments: Vec::new(),
            attached_bytes: 0,
            older_attachments: Vec::new(),
        }
    }

    /// Makes encoded changes durable, all or none.
    pub(crate) fn commit(&mut self, changes: &[u8]) -> Result<(), StorageError> {
        self.write(|log, _| {
            log.append_changes(changes)?;
            log.file.sync()
        })
    }

    /// Takes over attachments that the log names, to remove them after the next checkpoint.
    pub(crate) fn adopt(&mut self, attachments: Vec<PathBuf>, bytes: u64) {
        self.attachments.extend(attachments);
        self.attached_bytes += bytes;
    }

    pub(crate) fn record_bytes(&self) -> u64 {
        self.log.as_ref().map_or(0, |log| log.encoder.length())
    }

    pub(crate) fn attached_bytes(&self) -> u64 {
        self.attached_bytes
    }

    pub(crate) fn is_log_in_place(&mut self) -> Result<bool, StorageError> {
        self.write(|log, _| log.file.is_in_place())
    }

    /// Starts the next log, and returns the rest of the checkpoint, which must end before another
    /// starts. `update` must hold exactly the changes committed so far.
    pub(crate) fn start_checkpoint(
        &mut self,
        update: Update,
    ) -> Result<impl FnOnce() -> Result<(), StorageError> + Send + use<>, StorageError> {
        let id = self.write(|log, logs| {
            let id = new_id()?;
            let mut next = Appender::start(logs, Slot::Next, id)?;
            next.file.sync()?;
            logs.sync_folder()?;
            // Damage to a log's last record passes for a torn write. If that record were the only
            // announcement, recovery would not know of the next log.
            log.announce(Some(id))?;
            log.announce(Some(id))?;
            *log = next;
            Ok(id)
        })?;
        (self.older_attachments, self.attached_bytes) = (mem::take(&mut self.attachments), 0);
        let spent = self.older_attachments.clone();
        let (disk, logs) = (Arc::clone(&self.disk), Arc::clone(&self.logs));
        Ok(move || {
            disk.save(update, Some(id))?;
            on_log(&*logs, || {
                // If the log was deleted meanwhile, the writer finds that out and makes a repair.
                if_found(logs.promote(Slot::Next))?;
                logs.sync_folder()
            })?;
            remove_all(spent);
            Ok(())
        })
    }

    /// Saves a checkpoint and starts a new log, whatever state a failure has left the logs in.
    /// `update` must hold all that has changed since the last checkpoint known to be complete.
    pub(crate) fn repair(&mut self, update: Update) -> Result<(), StorageError> {
        self.disk.ensure_owned()?;
        let logs = &*self.logs;
        let start = |id| Appender::start(logs, Slot::Draft, id)?.promote(logs);
        let broken_id = on_log(logs, || {
            // The checkpoint's id is derived from the current log's. So a rename that made this log
            // the current one must be durable first.
            logs.sync_folder()?;
            let current = logs.open(Slot::Current)?.map(BufReader::new);
            match current.map(Decoder::new) {
                Some(Ok(current)) => Ok(current.outline.id),
                Some(Err(LogFault::Io(error))) => Err(error),
                Some(Err(_)) | None => new_id().and_then(|id| start(id).map(|_| id)),
            }
        })?;
        let id = id_after(broken_id);
        self.disk.save(update, Some(id))?;
        self.remove_attachments();
        let logs = &*self.logs;
        self.log = Some(on_log(logs, || {
            logs.remove(Slot::Next)?;
            logs.sync_folder()?;
            Appender::start(logs, Slot::Draft, id)?.promote(logs)
        })?);
        Ok(())
    }

    /// Saves a checkpoint that needs no log, and removes the log.
    pub(crate) fn close(&mut self, update: Update) -> Result<(), StorageError> {
        // After the announcement, recovery would take any ordinary file for the closing checkpoint.
        // So the file must still be ours.
        self.disk.ensure_owned()?;
        self.write(|log, _| log.announce(None))?;
        self.disk.save(update, None)?;
        self.remove_attachments();
        // Other programs may now change the files, so the log must not come back after a power cut.
        on_log(&*self.logs, || {
            self.logs.remove(Slot::Current)?;
            self.logs.sync_folder()
        })
    }

    fn write<T>(
        &mut self,
        work: impl FnOnce(&mut Appender, &dyn Logs) -> io::Result<T>,
    ) -> Result<T, StorageError> {
        let log = self.log.as_mut().expect("a repair has started the log");
        on_log(&*self.logs, || work(log, &*self.logs))
    }

    fn remove_attachments(&mut self) {
        remove_all(
            self.attachments
                .drain(..)
                .chain(self.older_attachments.drain(..)),
        );
        self.attached_bytes = 0;
    }
}

/// Errors are ignored: a leftover attachment only takes up room, and the next start removes it.
fn remove_all(attachments: impl IntoIterator<Item = PathBuf>) {
    for path in attachments {
        let _ = fs::remove_file(path);
    }
}

/// A random id. It is never 0, since the formats store "no id" as 0.
pub(crate) fn new_id() -> io::Result<u64> {
    Ok(getrandom::u64().map_err(io::Error::other)?.max(1))
}
