//! The steps that touch storage, behind traits so that tests can cut the power between any two.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek};
use std::path::PathBuf;

use bloom_strategies::AnyFilter;

use crate::live::Snapshot;
use crate::{Catalog, Loading, LogFault, Name, StorageError};

/// Where checkpoints are kept: one file, or a folder.
pub(crate) trait Disk: Send + Sync {
    /// Reads the last checkpoint. If `accepts_loss`, a folder's damaged files are moved aside.
    fn load(&self, accepts_loss: bool, loading: &Loading) -> Result<Checkpoint, StorageError>;

    /// Durably writes `log_id` into the checkpoint that [`load`](Self::load) found. `filters` are
    /// the loaded filters, after any replay.
    fn claim(&self, filters: &Filters, log_id: u64) -> Result<(), StorageError>;

    /// Whether [`save`](Self::save) needs even the filters that have not changed.
    fn saves_every_filter(&self) -> bool;

    /// Replaces the checkpoint, atomically and durably. After a failure, the disk may hold the old
    /// checkpoint or the new one.
    fn save(&self, update: Update, log_id: Option<u64>) -> Result<(), StorageError>;

    /// Fails if someone has put another file or folder in the checkpoint's place.
    fn ensure_owned(&self) -> Result<(), StorageError>;

    /// Whether recovery would fail to find the checkpoint, until a new one is saved.
    fn needs_repair(&self) -> bool {
        false
    }

    /// The filters whose files someone has replaced or removed. A call checks at most `limit` files,
    /// and the next call goes on from there.
    fn lost_files(&self, _limit: usize) -> Vec<Name> {
        Vec::new()
    }

    /// Saves the filters somewhere else, once [`ensure_owned`](Self::ensure_owned) has failed,
    /// and says whether it could.
    fn rescue(&self, _catalog: &Catalog) -> bool {
        false
    }

    /// The path of an attachment: the file of a whole filter, which the log refers to by an id.
    /// Only a folder has attachments.
    fn attachment(&self, _id: u64) -> Option<PathBuf> {
        None
    }

    /// Removes every attachment but the `needed` ones.
    fn remove_other_attachments(&self, _needed: &[PathBuf]) {}
}

pub(crate) type Filters = BTreeMap<Name, Stored>;

#[derive(Default)]
pub(crate) struct Checkpoint {
    pub(crate) filters: Filters,
    /// `None` if nothing was ever saved, and `Some(None)` if the checkpoint names no log.
    pub(crate) log_id: Option<Option<u64>>,
    /// The filters whose files someone has added, replaced or removed since the checkpoint.
    pub(crate) changed: BTreeSet<Name>,
    /// The filters in `changed` whose files were replaced or removed.
    pub(crate) lost: BTreeSet<Name>,
    /// Whether the manifest must be written again, since it lists other files than were loaded.
    pub(crate) is_outdated: bool,
}

pub(crate) struct Stored {
    pub(crate) filter: AnyFilter,
    pub(crate) deadline: Option<u64>,
}

/// How a checkpoint differs from the one before.
#[derive(Default)]
pub(crate) struct Update {
    pub(crate) images: Vec<Image>,
    pub(crate) deleted: Vec<Name>,
}

/// A filter at the moment of a checkpoint.
pub(crate) struct Image {
    pub(crate) name: Name,
    pub(crate) deadline: Option<u64>,
    /// The filter's name in the last checkpoint, if that was another.
    pub(crate) renamed_from: Option<Name>,
    /// `None` if only the deadline has changed.
    pub(crate) filter: Option<Snapshot>,
}

/// The roles of a log. Each has its own file name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    /// The log that follows the last checkpoint.
    Current,
    /// The log that follows a checkpoint that is under way.
    Next,
    /// A log that is being written to replace the current one.
    Draft,
}

/// Where logs are kept.
pub(crate) trait Logs: Send + Sync {
    fn path(&self, slot: Slot) -> PathBuf;
    /// Opens a log for reading, if it is there.
    fn open(&self, slot: Slot) -> io::Result<Option<Box<dyn Source>>>;
    /// Starts an empty log, in place of any that is there.
    fn create(&self, slot: Slot) -> io::Result<Box<dyn LogFile>>;
    /// Makes a log the current one.
    fn promote(&self, slot: Slot) -> io::Result<()>;
    /// Removes a log, if it is there.
    fn remove(&self, slot: Slot) -> io::Result<()>;
    /// Makes new names durable.
    fn sync_folder(&self) -> io::Result<()>;
}

/// A log that is open for reading.
pub(crate) trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// A log that is open for appending.
pub(crate) trait LogFile: Send {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    fn sync(&mut self) -> io::Result<()>;
    /// Whether recovery would find all that was appended.
    fn is_in_place(&self) -> io::Result<bool>;
}

/// Runs `work`, and names the log in its error.
pub(crate) fn on_log<T, E: Into<LogFault>>(
    logs: &dyn Logs,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, StorageError> {
    work().map_err(|fault| log_error(logs, fault))
}

pub(crate) fn log_error(logs: &dyn Logs, fault: impl Into<LogFault>) -> StorageError {
    StorageError::Log {
        path: logs.path(Slot::Current),
        fault: fault.into(),
    }
}
