//! The commands between `MULTI` and `EXEC`.

use bloom_store::Items;

use crate::commands::{Command, Handler, Words};
use crate::limits::{QUEUED_BYTES, QUEUED_COMMAND_BYTES};
use crate::reply::Result;

#[derive(Default)]
pub(crate) struct Transaction {
    queued: Vec<(&'static Command, Items)>,
    bytes: usize,
    is_aborted: bool,
}

impl Transaction {
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn has(&self, is_wanted: fn(Handler) -> bool) -> bool {
        self.queued
            .iter()
            .any(|(command, _)| is_wanted(command.handler))
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.has(|handler| matches!(handler, Handler::Write(..)))
    }

    pub(crate) fn queue(&mut self, command: &'static Command, words: Words<'_>) -> Result {
        if self.is_aborted {
            return Ok(());
        }
        // Each word counts as about what it took to send, so that empty ones are not free.
        let word_bytes = words.iter().map(|word| word.len() + size_of::<usize>());
        self.bytes += QUEUED_COMMAND_BYTES + word_bytes.sum::<usize>();
        if self.bytes > QUEUED_BYTES {
            return Err(
                format!("ERR the transaction is past the limit of {QUEUED_BYTES} bytes").into(),
            );
        }
        self.queued.push((command, Items::new(words)));
        Ok(())
    }

    pub(crate) fn abort(&mut self) {
        *self = Self::default();
        self.is_aborted = true;
    }

    /// The commands to run, unless none of them may.
    pub(crate) fn into_commands(self) -> Result<Vec<(&'static Command, Items)>> {
        if self.is_aborted {
            Err("EXECABORT Transaction discarded because of previous errors.".into())
        } else if self.has_changes() && self.has(|handler| matches!(handler, Handler::List(_))) {
            Err("EXECABORT KEYS and SCAN are not allowed in a transaction that has a change".into())
        } else {
            Ok(self.queued)
        }
    }
}
