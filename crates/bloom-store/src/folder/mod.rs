//! A folder of named filters, which share one log.

mod backup;
mod checkpoints;
mod files;
mod fingerprint;
mod manifest;
mod names;
mod paced;
mod place;
mod upload;
mod whole;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::backup::Backup;
use self::checkpoints::Folder;
use self::place::Place;
pub use self::upload::Upload;
pub use self::whole::Placement;
use crate::engine::Engine;
use crate::log::files::LogFiles;
use crate::plan::Task;
use crate::{Catalog, Denial, LiveFilter, Loading, Name, Options, Outcome, Request, StorageError};

/// Named filters whose acknowledged changes survive a kill or a power cut.
///
/// Each is an ordinary file, `NAME.bloom`, as of the last checkpoint. Later changes are in a log, in
/// the hidden folder `.bloom-store`. Dropping the store without [`close`](Self::close) acts like a
/// crash: the next [`open`](Self::open) recovers.
pub struct FolderStore {
    engine: Engine,
    place: Arc<Place>,
    /// Held for a whole merge, since a filter can collect its new keys for only one merge at a time.
    merging: Mutex<()>,
}

/// A filter as a [listing](FolderStore::listing) found it.
pub struct Listed {
    /// The filter's name then.
    pub name: Name,
    /// Its deadline then, in [Unix milliseconds](crate::unix_millis).
    pub deadline: Option<u64>,
    /// The filter, which goes on taking keys, and outlives a rename or a deletion.
    pub filter: Arc<LiveFilter>,
    _memory: Arc<()>,
}

impl FolderStore {
    /// Loads every filter in the folder at `path`, which is made if it is missing. If the disk is
    /// full, the store opens with a [failure](Catalog::failure), and recovers once there is room.
    ///
    /// # Errors
    ///
    /// If another server has the folder, if a filter or the log is damaged, or if after a crash
    /// a filter's file is not as it was left.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self, StorageError> {
        Self::load(path, options, &Loading::default())
    }

    /// Like [`open`](Self::open), while another thread may watch or stop the `loading`.
    ///
    /// # Errors
    ///
    /// As for `open`, and [`StorageError::Stopped`].
    pub fn load(
        path: impl AsRef<Path>,
        options: Options,
        loading: &Loading,
    ) -> Result<Self, StorageError> {
        let place = Arc::new(Place::lock(path.as_ref())?);
        let logs = Arc::new(LogFiles::beside(&place.private.join("changes")));
        let folder = Arc::new(Folder::new(Arc::clone(&place)));
        Ok(Self {
            engine: Engine::start(folder, logs, options, loading)?,
            place,
            merging: Mutex::default(),
        })
    }

    /// The filters, for reading.
    pub fn catalog(&self) -> &Catalog {
        &self.engine.catalog
    }

    /// Carries out `requests` in order, with no other change among them, and returns once they are
    /// durable. A crash keeps all of them or none. A request that is denied does not stop the others.
    pub fn commit(&self, requests: Vec<Request>) -> Vec<Result<Outcome, Denial>> {
        self.engine
            .commit(requests.into_iter().map(Task::Request).collect())
    }

    /// Like [`commit`](Self::commit), but returns at once, and gives the outcomes to `done` later.
    ///
    /// `done` is called exactly once, in the order of submission. It runs on the writer's thread, so
    /// it should only pass the outcomes on.
    pub fn submit(
        &self,
        requests: Vec<Request>,
        done: impl FnOnce(Vec<Result<Outcome, Denial>>) + Send + 'static,
    ) {
        self.engine
            .submit(requests.into_iter().map(Task::Request).collect(), done);
    }

    /// Every filter at one moment between two changes, for a backup.
    ///
    /// # Errors
    ///
    /// If the writer's thread has ended. A failed disk is no error.
    pub fn listing(&self) -> Result<Vec<Listed>, Denial> {
        self.engine.read(|catalog| {
            Vec::from_iter(catalog.scan(0).map(|(_, name, named)| Listed {
                name,
                deadline: named.deadline,
                _memory: named.filter.hold_memory(),
                filter: named.filter,
            }))
        })
    }

    /// A file with no name on the store's disk, for bytes on their way out.
    ///
    /// # Errors
    ///
    /// If the system refuses one.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.place.private)
    }

    /// Makes a checkpoint, after which the folder's files hold every change acknowledged before the
    /// call. After a [failure](Catalog::failure), this tries at once to recover.
    ///
    /// # Errors
    ///
    /// If the checkpoint cannot be written.
    pub fn save(&self) -> Result<(), Denial> {
        self.engine.save()
    }

    /// Asks for a [`save`](Self::save), and returns at once.
    pub fn start_save(&self) {
        self.engine.start_save();
    }

    /// Makes a last checkpoint, and removes the log.
    ///
    /// # Errors
    ///
    /// If the checkpoint cannot be written. The files and the log then hold every acknowledged change.
    pub fn close(self) -> Result<(), StorageError> {
        self.engine.close()
    }
}

/// Reads `bytes` as a manifest, without its checksum.
pub(crate) fn fuzz_manifest(bytes: &[u8]) {
    if let Some(manifest) = manifest::Manifest::read(bytes) {
        let again = manifest::Manifest::decode(&manifest.encode()).expect("it was just encoded");
        assert_eq!(again.rows.len(), manifest.rows.len());
    }
}
