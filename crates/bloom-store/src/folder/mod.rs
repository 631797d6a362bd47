//! A folder of named filters, which share one log.

mod files;
mod manifest;
mod names;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bloom_core::file::{FileError, Reader};
use bloom_strategies::AnyFilter;

use self::files::Folder;
use crate::disk::mark_lost_files;
use crate::engine::Engine;
use crate::log::files::LogFiles;
use crate::plan::Task;
use crate::{Catalog, Denial, LiveFilter, Name, Options, Outcome, Request, StorageError};

/// Named filters whose acknowledged changes survive a kill or a power cut.
///
/// Each is an ordinary file, `NAME.bloom`, as of the last checkpoint. Later changes are in a log, in
/// the hidden folder `.bloom-store`. Dropping the store without [`close`](Self::close) acts like a
/// crash: the next [`open`](Self::open) recovers.
pub struct FolderStore {
    engine: Engine,
    folder: Arc<Folder>,
}

impl FolderStore {
    /// Loads every filter in the folder at `path`, which is made if it is missing.
    ///
    /// # Errors
    ///
    /// If another server has the folder, if a filter or the log is damaged, or if after a crash
    /// a filter's file is not as it was left.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self, StorageError> {
        let folder = Arc::new(Folder::lock(path.as_ref())?);
        let logs = LogFiles::beside(&folder.private().join("changes"));
        let engine = Engine::start(folder.clone(), Arc::new(logs), options)?;
        Ok(Self { engine, folder })
    }

    /// The filters, for reading.
    pub fn catalog(&self) -> &Catalog {
        &self.engine.catalog
    }

    /// Carries out `requests` in order, with no other change among them, and returns once they are
    /// durable. A crash keeps all of them or none. One that is denied does not stop the others.
    pub fn commit(&self, requests: Vec<Request>) -> Vec<Result<Outcome, Denial>> {
        self.engine
            .commit(requests.into_iter().map(Task::Request).collect())
    }

    /// Adds the keys of `sources` to the filter `name`, which is made like them if it is missing.
    ///
    /// # Errors
    ///
    /// If a source is missing, the filters cannot merge, or the result would be full. Nothing changes.
    pub fn merge(&self, name: Name, sources: Vec<Name>) -> Result<(), Denial> {
        self.engine
            .commit_one(Task::Merge { name, sources })
            .map(drop)
    }

    /// Puts the filter whose file is `bytes` under `name`.
    ///
    /// # Errors
    ///
    /// If the name is taken, the bytes are not a whole filter, or it does not fit in memory twice, as it
    /// must to go through the log.
    pub fn put(&self, name: Name, bytes: impl Read) -> Result<(), Denial> {
        let invalid = |error: FileError| Denial::Invalid(error.to_string());
        let reader = Reader::new(bytes).map_err(invalid)?;
        let byte_count = reader.header().byte_count();
        let memory = self
            .catalog()
            .memory
            .claim(LiveFilter::cost(&name, byte_count))?;
        let _record = self.catalog().memory.claim(byte_count)?;
        let filter = Box::new(AnyFilter::from_reader(reader).map_err(invalid)?);
        self.engine
            .commit_one(Task::Put {
                name,
                filter,
                memory,
            })
            .map(drop)
    }

    /// A file with no name on the store's disk, for bytes on their way in or out.
    ///
    /// # Errors
    ///
    /// If the system refuses one.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.folder.private())
    }

    /// Makes a checkpoint, after which the folder's files hold every change acknowledged before the call.
    ///
    /// # Errors
    ///
    /// If that or an earlier write fails.
    pub fn save(&self) -> Result<(), Denial> {
        mark_lost_files(&*self.folder, self.catalog());
        self.engine.save()
    }

    /// Makes a last checkpoint, and removes the log.
    ///
    /// # Errors
    ///
    /// If that or an earlier write fails. The files and the log then hold every acknowledged change.
    pub fn close(self) -> Result<(), StorageError> {
        mark_lost_files(&*self.folder, self.catalog());
        self.engine.close()
    }
}
