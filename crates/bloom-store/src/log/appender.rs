//! Writing one log.

use std::io;

use super::format::Encoder;
use crate::disk::{LogFile, Logs, Slot};

/// A log that takes records. After a failure its contents are unknown, and it must take no more.
pub(super) struct Appender {
    pub(super) file: Box<dyn LogFile>,
    pub(super) encoder: Encoder,
}

impl Appender {
    pub(super) fn start(logs: &dyn Logs, slot: Slot, id: u64) -> io::Result<Self> {
        let (encoder, header) = Encoder::start(id);
        let mut file = logs.create(slot)?;
        file.append(&header)?;
        Ok(Self { file, encoder })
    }

    pub(super) fn append_changes(&mut self, body: &[u8]) -> io::Result<()> {
        self.file.append(&self.encoder.changes(body))
    }

    pub(super) fn announce(&mut self, next: Option<u64>) -> io::Result<()> {
        self.file.append(&self.encoder.announcement(next))?;
        self.file.sync()
    }

    /// Atomically and durably puts this log, which is the draft, in place of the current one.
    pub(super) fn promote(mut self, logs: &dyn Logs) -> io::Result<Self> {
        // An empty record comes last, so that damage to the others is not taken for a torn write.
        self.append_changes(&[])?;
        self.file.sync()?;
        logs.promote(Slot::Draft)?;
        logs.sync_folder()?;
        Ok(self)
    }
}
