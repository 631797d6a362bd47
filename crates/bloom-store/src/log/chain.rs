//! Finding the logs that follow a checkpoint, and reading their changes.

use std::collections::BTreeSet;

use twox_hash::XxHash3_64;

use super::change::{Action, Change};
use super::format::{Decoder, Outline};
use crate::disk::{Checkpoint, Logs, Slot, log_error, on_log};
use crate::{Loading, LogFault, Name, StorageError};

/// The id of the log that a repair starts in place of the log `broken`.
///
/// A broken log cannot announce the repair's checkpoint. So recovery tells from the two ids that the
/// checkpoint holds all of the broken log.
pub(super) fn id_after(broken: u64) -> u64 {
    broken.wrapping_add(1).max(1)
}

/// The logs whose changes a checkpoint lacks.
pub(super) struct Chain<'a> {
    logs: &'a dyn Logs,
    loading: &'a Loading,
    /// In the order of their changes.
    slots: Vec<Slot>,
    /// The filters whose files someone changed after the logs were written. Their changes are skipped.
    in_doubt: BTreeSet<Name>,
}

type Visit<'a> = &'a mut dyn FnMut(Change<'_>) -> Result<(), StorageError>;

impl<'a> Chain<'a> {
    /// Reads the logs through, and fails if an acknowledged change may be missing from them.
    pub(super) fn find(
        logs: &'a dyn Logs,
        checkpoint: &Checkpoint,
        accepts_loss: bool,
        loading: &'a Loading,
    ) -> Result<Self, StorageError> {
        let mut chain = Self {
            logs,
            loading,
            slots: Vec::new(),
            in_doubt: BTreeSet::new(),
        };
        let accept = |loss: LogFault| match accepts_loss {
            true => {
                log::warn!("{loss}; going on as asked");
                Ok(())
            }
            false => Err(log_error(logs, loss)),
        };
        let survey = |slot| {
            let mut in_doubt = BTreeSet::new();
            let outline = chain.read(slot, &mut |change| {
                let names = change.names().into_iter();
                in_doubt.extend(names.filter_map(|name| checkpoint.changed.get(name).cloned()));
                Ok(())
            })?;
            Ok(outline.map(|outline| Found {
                slot,
                outline,
                in_doubt,
            }))
        };
        let current = survey(Slot::Current)?;
        let next = match survey(Slot::Next) {
            // A crash may tear the header of a next log that nothing names yet.
            Err(StorageError::Log {
                fault: LogFault::NotALog,
                ..
            }) => None,
            next => next?,
        };

        for log in chain.link(checkpoint.log_id, current, next)? {
            let Some(log) = log else {
                accept(LogFault::Missing)?;
                continue;
            };
            if let Some(offset) = log.outline.damage {
                accept(LogFault::Damaged(offset))?;
            }
            if log.outline.is_torn {
                log::warn!("dropped an unfinished last record from the log");
            }
            chain.slots.push(log.slot);
            chain.in_doubt.extend(log.in_doubt);
        }
        // A user may replace or remove files after a clean stop. After a crash, that loses keys.
        if checkpoint.log_id.flatten().is_some() {
            chain.in_doubt.extend(checkpoint.lost.iter().cloned());
        }
        for name in &chain.in_doubt {
            accept(LogFault::FileChanged(name.escape_ascii().to_string()))?;
        }
        Ok(chain)
    }

    pub(super) fn has_next_log(&self) -> bool {
        self.slots.contains(&Slot::Next)
    }

    /// Reads the logs again, and gives `visit` each change that is to be applied, in order.
    pub(super) fn for_each_change(&self, visit: Visit<'_>) -> Result<(), StorageError> {
        for &slot in &self.slots {
            let found = self.read(slot, &mut |change| {
                let names = change.names();
                match names.iter().any(|&name| self.in_doubt.contains(name)) {
                    true => Ok(()),
                    false => visit(change),
                }
            })?;
            found.ok_or_else(|| log_error(self.logs, LogFault::Missing))?;
        }
        Ok(())
    }

    fn read(&self, slot: Slot, visit: Visit<'_>) -> Result<Option<Outline>, StorageError> {
        let Some(source) = on_log(self.logs, || self.logs.open(slot))? else {
            return Ok(None);
        };
        let mut log = on_log(self.logs, || Decoder::new(self.loading.watch(source)))?;
        self.loading.expect(log.outline.length);
        while let Some(changes) = (log.next_record()).map_err(|it| log_error(self.logs, it))? {
            changes.into_iter().try_for_each(&mut *visit)?;
        }
        Ok(Some(log.outline))
    }

    /// The logs to replay, in order, with `None` for a log that is missing. `checkpoint` is the
    /// checkpoint's [`log_id`](Checkpoint::log_id).
    fn link(
        &self,
        checkpoint: Option<Option<u64>>,
        current: Option<Found>,
        next: Option<Found>,
    ) -> Result<Vec<Option<Found>>, StorageError> {
        let foreign = || Err(log_error(self.logs, LogFault::Foreign));
        let Some(Some(id)) = checkpoint else {
            let is_spent = |log: Outline| checkpoint.is_some() && log.announced == Some(None);
            // A server that died while starting leaves an empty log that no checkpoint names.
            let is_unused = |log: Outline| !log.has_changes && log.damage.is_none();
            let mut logs = current.iter().chain(&next).map(|log| log.outline);
            return match logs.all(|log| is_spent(log) || is_unused(log)) {
                true => Ok(Vec::new()),
                false => foreign(),
            };
        };
        // In version 1 changes waited for a checkpoint, so a next log had nothing in it.
        let needs_next = |log: &Found| log.outline.version > 1;
        match (current, next) {
            (Some(mut log), next) if log.outline.id == id => {
                Ok(match (log.outline.announced, next) {
                    (Some(Some(next_id)), next) if needs_next(&log) => {
                        vec![Some(log), next.filter(|next| next.outline.id == next_id)]
                    }
                    (_, Some(next)) if next.outline.id != id && !self.has_absorbed_next()? => {
                        // A next log takes changes only once it is announced, so the current log
                        // has lost its end.
                        log.outline.damage.get_or_insert(log.outline.length);
                        vec![Some(log), Some(next)]
                    }
                    _ => vec![Some(log)],
                })
            }
            (_, Some(next)) if next.outline.id == id => Ok(vec![Some(next)]),
            (Some(log), _) if id_after(log.outline.id) == id => Ok(Vec::new()),
            (Some(log), _) if log.outline.announced != checkpoint => foreign(),
            (Some(log), _) if !needs_next(&log) => Ok(Vec::new()),
            (None, Some(next)) => Ok(vec![None, Some(next)]),
            _ => Ok(vec![None]),
        }
    }

    /// Whether the current log ends with the next log's changes. It does if a recovery joined the
    /// two and then crashed.
    fn has_absorbed_next(&self) -> Result<bool, StorageError> {
        let hashes_of = |slot| {
            let (mut hashes, mut bytes) = (Vec::new(), Vec::new());
            self.read(slot, &mut |change| {
                bytes.clear();
                match change.action {
                    // Version 2 wrote such a filter's file anew when it joined logs, and a window
                    // filter's bytes vary with the time. So only the names are compared.
                    Action::Put(_) => bytes.extend(change.name),
                    _ => change.encode(&mut bytes),
                }
                hashes.push(XxHash3_64::oneshot(&bytes));
                Ok(())
            })?;
            Ok::<_, StorageError>(hashes)
        };
        Ok(hashes_of(Slot::Current)?.ends_with(&hashes_of(Slot::Next)?))
    }
}

struct Found {
    slot: Slot,
    outline: Outline,
    in_doubt: BTreeSet<Name>,
}
