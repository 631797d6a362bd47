//! From a checkpoint and the logs beside it to the filters as they were, and a log that takes changes.
//!
//! The logs are read three times, a record at a time: to check them, to replay them, and to copy
//! them into a new log. So a restart needs no more memory than the run did.

use std::sync::Arc;

use super::appender::Appender;
use super::chain::Chain;
use super::change::Action;
use super::journal::{Journal, new_id};
use super::replay::Replay;
use crate::disk::{Disk, Filters, Logs, Slot, on_log};
use crate::unsaved::Unsaved;
use crate::{Loading, StorageError};

/// The size of the new log's records. A damaged record loses all its changes, so they are small.
const RECORD_BYTES: usize = 32 << 10;

pub(crate) struct Recovered {
    pub(crate) journal: Journal,
    /// The filters, with every change that was ever acknowledged.
    pub(crate) filters: Filters,
    pub(crate) unsaved: Unsaved,
    /// Set if the disk is full. The journal then needs a repair before it takes changes.
    pub(crate) failure: Option<StorageError>,
}

pub(crate) fn recover(
    disk: Arc<dyn Disk>,
    logs: Arc<dyn Logs>,
    accepts_loss: bool,
    loading: &Loading,
) -> Result<Recovered, StorageError> {
    let checkpoint = disk.load(accepts_loss, loading)?;
    let chain = Chain::find(&*logs, &checkpoint, accepts_loss, loading)?;
    let mut replay = Replay {
        disk: &*disk,
        loading,
        accepts_loss,
        filters: checkpoint.filters,
        unsaved: Unsaved::default(),
        attachments: Vec::new(),
        attached_bytes: 0,
        lost_attachments: Vec::new(),
    };
    let mut count = 0u64;
    chain.for_each_change(&mut |change| {
        count += 1;
        replay.apply(change)
    })?;
    if count > 0 {
        log::info!("recovered {count} changes from the log");
    }

    let named_id = checkpoint.log_id.flatten();
    let restart = || {
        // A killed server may have put a checkpoint in place and not synced the folder.
        on_log(&*logs, || logs.sync_folder())?;
        disk.remove_other_attachments(&replay.attachments);
        let id = on_log(&*logs, || named_id.map_or_else(new_id, Ok))?;
        let log = rewrite(&*logs, id, &chain, &replay.lost_attachments)?;
        if named_id.is_none() || checkpoint.is_outdated {
            disk.claim(&replay.filters, id)?;
        }
        Ok::<_, StorageError>(log)
    };
    let (log, failure) = match restart() {
        Ok(log) => (Some(log), None),
        Err(error) => {
            // The draft takes up room, and recovery never reads it.
            let _ = logs.remove(Slot::Draft);
            match error.is_disk_full() {
                true => (None, Some(error)),
                false => return Err(error),
            }
        }
    };
    let mut journal = Journal::new(Arc::clone(&disk), Arc::clone(&logs), log);
    journal.adopt(replay.attachments, replay.attached_bytes);
    Ok(Recovered {
        journal,
        filters: replay.filters,
        unsaved: replay.unsaved,
        failure,
    })
}

/// Atomically and durably replaces the logs by one that holds the chain's changes. Even a whole log
/// is written afresh, since its last records may be only in the page cache.
fn rewrite(
    logs: &dyn Logs,
    id: u64,
    chain: &Chain<'_>,
    lost_attachments: &[u64],
) -> Result<Appender, StorageError> {
    let remove_next = || {
        logs.remove(Slot::Next)?;
        logs.sync_folder()
    };
    // A next log that is left beside the new log would tell the next recovery that changes were lost.
    if !chain.has_next_log() {
        on_log(logs, remove_next)?;
    }
    let mut log = on_log(logs, || Appender::start(logs, Slot::Draft, id))?;
    let mut body = Vec::new();
    chain.for_each_change(&mut |mut change| {
        if matches!(change.action, Action::Attach(id) if lost_attachments.contains(&id)) {
            change.action = Action::Delete;
        }
        change.encode(&mut body);
        if body.len() >= RECORD_BYTES {
            on_log(logs, || log.append_changes(&std::mem::take(&mut body)))?;
        }
        Ok(())
    })?;
    on_log(logs, || {
        if !body.is_empty() {
            log.append_changes(&body)?;
        }
        let log = log.promote(logs)?;
        if chain.has_next_log() {
            remove_next()?;
        }
        std::io::Result::Ok(log)
    })
}
