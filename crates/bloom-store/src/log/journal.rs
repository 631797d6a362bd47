//! The order of writes that keeps a checkpoint and its logs whole through a crash at any point.
//!
//! A checkpoint names the log that follows it by a random id. Making one takes four durable steps, and
//! changes go on from the second:
//!
//! | After | The checkpoint is | Recovery replays |
//! |---|---|---|
//! | starting the next log | the old one | the current log |
//! | announcing that in the current log | the old one | the current log, then the next |
//! | saving the filters | the new one | the next log |
//! | making the next log the current one | the new one | the current log |
//!
//! Closing announces and saves a checkpoint that names no log.

use std::io;
use std::sync::Arc;

use bloom_core::file::if_found;

use super::change::Change;
use super::format::Encoder;
use super::recovery;
use crate::disk::{Disk, Filters, Image, LogFile, Logs, Slot};
use crate::{LogFault, StorageError};

/// The size at which recovery starts another record, so that damage costs little.
const RECORD_BYTES: usize = 32 << 10;

/// After any method fails, what is on disk is unknown, and the journal must not be written again.
pub(crate) struct Journal {
    pub(crate) disk: Arc<dyn Disk>,
    logs: Arc<dyn Logs>,
    log: Appender,
}

impl Journal {
    /// Returns the filters with every change that was ever acknowledged, all of them durable.
    pub(crate) fn open(
        disk: Arc<dyn Disk>,
        logs: Arc<dyn Logs>,
        accepts_loss: bool,
    ) -> Result<(Self, Filters), StorageError> {
        let mut checkpoint = disk.load()?;
        let current = on_log(&*logs, || logs.read(Slot::Current))?;
        let next = on_log(&*logs, || logs.read(Slot::Next))?;
        let found = [current.as_deref(), next.as_deref()];
        let changes = on_log(&*logs, || {
            recovery::changes_since(&checkpoint, found, accepts_loss)
        })?;
        recovery::replay(&changes, &mut checkpoint.filters)?;

        // The log is written afresh even if it is whole: what was read may be only in the page cache.
        let named_id = checkpoint.log_id.flatten();
        let id = on_log(&*logs, || named_id.map_or_else(new_id, Ok))?;
        let log = on_log(&*logs, || rewrite(&*logs, id, &changes))?;
        if named_id.is_none() || !checkpoint.changed.is_empty() {
            disk.claim(&checkpoint.filters, id)?;
        }
        Ok((Self { disk, logs, log }, checkpoint.filters))
    }

    /// Makes encoded changes durable, all or none.
    pub(crate) fn commit(&mut self, changes: &[u8]) -> Result<(), StorageError> {
        on_log(&*self.logs, || {
            self.log.append_changes(changes)?;
            self.log.file.sync()
        })
    }

    pub(crate) fn log_bytes(&self) -> u64 {
        self.log.encoder.length()
    }

    pub(crate) fn is_log_in_place(&self) -> Result<bool, StorageError> {
        on_log(&*self.logs, || self.log.file.is_in_place())
    }

    /// Starts the next log, and returns the rest of the checkpoint, which must end before another
    /// starts. `images` must hold exactly the changes committed so far.
    pub(crate) fn start_checkpoint(
        &mut self,
        images: Vec<Image>,
    ) -> Result<impl FnOnce() -> Result<(), StorageError> + Send + use<>, StorageError> {
        let id = on_log(&*self.logs, || {
            let id = new_id()?;
            let mut next = Appender::start(&*self.logs, Slot::Next, id)?;
            next.file.sync()?;
            self.logs.sync_folder()?;
            // Twice, so that damage to the first is not taken for a torn write, and the next log ignored.
            self.log.announce(Some(id))?;
            self.log.announce(Some(id))?;
            self.log = next;
            io::Result::Ok(id)
        })?;
        let (disk, logs) = (Arc::clone(&self.disk), Arc::clone(&self.logs));
        Ok(move || {
            disk.save(images, Some(id))?;
            on_log(&*logs, || {
                // If the log was deleted meanwhile, the writer finds that out and starts again.
                if_found(logs.promote(Slot::Next))?;
                logs.sync_folder()
            })
        })
    }

    /// Saves a checkpoint that needs no log, and removes the log.
    pub(crate) fn close(&mut self, images: Vec<Image>) -> Result<(), StorageError> {
        // After the announcement, any ordinary file in the checkpoint's place would pass for it.
        self.disk.ensure_owned()?;
        on_log(&*self.logs, || self.log.announce(None))?;
        self.disk.save(images, None)?;
        // The files may now change hands, so their old log must not come back after a power cut.
        on_log(&*self.logs, || {
            self.logs.remove(Slot::Current)?;
            self.logs.sync_folder()
        })
    }
}

struct Appender {
    file: Box<dyn LogFile>,
    encoder: Encoder,
}

impl Appender {
    fn start(logs: &dyn Logs, slot: Slot, id: u64) -> io::Result<Self> {
        let (encoder, header) = Encoder::start(id);
        let mut file = logs.create(slot)?;
        file.append(&header)?;
        Ok(Self { file, encoder })
    }

    fn append_changes(&mut self, body: &[u8]) -> io::Result<()> {
        self.file.append(&self.encoder.changes(body))?;
        self.file.append(body)
    }

    fn announce(&mut self, next: Option<u64>) -> io::Result<()> {
        self.file.append(&self.encoder.announcement(next))?;
        self.file.sync()
    }
}

/// Atomically and durably replaces the logs by one that holds `changes`.
fn rewrite(logs: &dyn Logs, id: u64, changes: &[Change<'_>]) -> io::Result<Appender> {
    let mut log = Appender::start(logs, Slot::Draft, id)?;
    let mut body = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        change.encode(&mut body);
        if body.len() >= RECORD_BYTES || index + 1 == changes.len() {
            log.append_changes(&body)?;
            body.clear();
        }
    }
    // An empty record comes last, so that damage to the others is not taken for a torn write.
    log.append_changes(&[])?;
    log.file.sync()?;
    // A killed server may have put a checkpoint in place and not synced that. It must come first.
    logs.sync_folder()?;
    logs.promote(Slot::Draft)?;
    logs.sync_folder()?;
    logs.remove(Slot::Next)?;
    logs.sync_folder()?;
    Ok(log)
}

/// A random number that is not 0, which stands for none.
pub(crate) fn new_id() -> io::Result<u64> {
    Ok(getrandom::u64().map_err(io::Error::other)?.max(1))
}

/// Runs `work`, and names the log in its error.
fn on_log<T, E: Into<LogFault>>(
    logs: &dyn Logs,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, StorageError> {
    work().map_err(|fault| StorageError::Log {
        path: logs.path(Slot::Current),
        fault: fault.into(),
    })
}
