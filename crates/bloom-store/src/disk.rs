//! The steps that touch storage, behind traits so that tests can cut the power between any two.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use bloom_strategies::AnyFilter;

use crate::live::Frozen;
use crate::{Catalog, Name, StorageError};

/// Where checkpoints are kept: one file, or a folder.
pub(crate) trait Disk: Send + Sync {
    /// The last checkpoint.
    fn load(&self) -> Result<Checkpoint, StorageError>;

    /// Durably ties what [`load`](Self::load) found to the log `log_id`. `filters` are those
    /// that it gave, after any replay.
    fn claim(&self, filters: &Filters, log_id: u64) -> Result<(), StorageError>;

    /// Whether [`save`](Self::save) needs even the filters that have not changed.
    fn saves_every_filter(&self) -> bool;

    /// Replaces the checkpoint, atomically and durably. `images` lists every filter.
    fn save(&self, images: Vec<Image>, log_id: Option<u64>) -> Result<(), StorageError>;

    /// Fails if the checkpoint is no longer this store's to extend.
    fn ensure_owned(&self) -> Result<(), StorageError>;

    /// Whether something is gone that recovery needs, and that a new checkpoint would bring back.
    fn needs_repair(&self) -> bool {
        false
    }

    /// The filters whose files are no longer as the last checkpoint left them.
    fn lost_files(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Saves the filters somewhere else, once [`ensure_owned`](Self::ensure_owned) has failed,
    /// and says whether it could.
    fn rescue(&self, _catalog: &Catalog) -> bool {
        false
    }
}

/// Has the next checkpoint write again the files that someone else replaced or removed, and says
/// whether there are any.
pub(crate) fn mark_lost_files(disk: &dyn Disk, catalog: &Catalog) -> bool {
    let lost = Vec::from_iter(
        disk.lost_files()
            .iter()
            .filter_map(|name| catalog.get(name)),
    );
    lost.iter().for_each(|named| named.filter.mark_dirty());
    !lost.is_empty()
}

pub(crate) type Filters = BTreeMap<Name, Stored>;

pub(crate) struct Checkpoint {
    pub(crate) filters: Filters,
    /// `None` if nothing was ever saved, and `Some(None)` if no log belongs to it.
    pub(crate) log_id: Option<Option<u64>>,
    /// The filters whose files someone else has added, replaced or removed since.
    pub(crate) changed: BTreeSet<Name>,
    /// Those of them that were replaced or removed.
    pub(crate) lost: BTreeSet<Name>,
}

pub(crate) struct Stored {
    pub(crate) filter: AnyFilter,
    pub(crate) deadline: Option<u64>,
    /// Whether it differs from the file of its name.
    pub(crate) is_dirty: bool,
    /// Its name in the checkpoint of a folder.
    pub(crate) saved_as: Option<Name>,
}

/// A filter at the moment of a checkpoint.
pub(crate) struct Image {
    pub(crate) name: Name,
    pub(crate) deadline: Option<u64>,
    /// Its name in the last checkpoint.
    pub(crate) saved_as: Option<Name>,
    /// `None` if it is as the last checkpoint left it.
    pub(crate) filter: Option<Frozen>,
}

/// The names that a log can have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Slot {
    /// The log that follows the last checkpoint.
    Current,
    /// The log that follows a checkpoint that is under way.
    Next,
    /// A log that recovery is writing.
    Draft,
}

/// Where logs are kept.
pub(crate) trait Logs: Send + Sync {
    fn path(&self, slot: Slot) -> PathBuf;
    fn read(&self, slot: Slot) -> io::Result<Option<Vec<u8>>>;
    /// Starts an empty log, in place of any that is there.
    fn create(&self, slot: Slot) -> io::Result<Box<dyn LogFile>>;
    /// Makes a log the current one.
    fn promote(&self, slot: Slot) -> io::Result<()>;
    /// Removes a log, if it is there.
    fn remove(&self, slot: Slot) -> io::Result<()>;
    /// Makes new names durable.
    fn sync_folder(&self) -> io::Result<()>;
}

/// A log that is open for appending.
pub(crate) trait LogFile: Send {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    fn sync(&mut self) -> io::Result<()>;
    /// Whether recovery would find all that was appended.
    fn is_in_place(&self) -> io::Result<bool>;
}
