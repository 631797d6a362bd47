//! The steps that touch storage, one at a time, so that tests can cut the power between any two.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bloom_core::file::{Cause, FileError, Kind, LogOwner};
use bloom_strategies::AnyFilter;

use super::StorageError;

/// A filter's file and its log, in one folder.
pub(super) trait Disk: Send {
    /// The filter and the id of its log, or `None` if there is no file.
    fn load_filter(&self) -> Result<Option<(AnyFilter, Option<u64>)>, StorageError>;
    /// Replaces the filter's file, atomically and durably.
    fn save_filter(&mut self, filter: &AnyFilter, log_id: Option<u64>) -> Result<(), FileError>;

    fn log_path(&self) -> &Path;
    fn read_log(&self) -> io::Result<Option<Vec<u8>>>;
    /// Starts an empty log under a temporary name. Appends go to it from now on.
    fn draft_log(&mut self) -> io::Result<()>;
    /// Gives the draft the log's name.
    fn rename_draft(&mut self) -> io::Result<()>;
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    fn sync_log(&mut self) -> io::Result<()>;
    fn remove_log(&mut self) -> io::Result<()>;
    /// Makes renames durable.
    fn sync_folder(&mut self) -> io::Result<()>;
}

/// The real thing, under the writers' lock.
pub(super) struct Files {
    owner: LogOwner,
    log_path: PathBuf,
    draft_path: PathBuf,
    log: Option<File>,
}

impl Files {
    pub(super) fn lock(path: &Path) -> Result<Self, StorageError> {
        let owner = LogOwner::acquire(path).map_err(|error| match error.cause() {
            Cause::Logged => StorageError::InUse(path.into()),
            _ => error.into(),
        })?;
        let named = |suffix| {
            let mut name = owner.path().as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        };
        Ok(Self {
            log_path: named(".wal"),
            draft_path: named(".wal-draft"),
            log: None,
            owner,
        })
    }

    fn log(&self) -> io::Result<&File> {
        self.log.as_ref().ok_or(ErrorKind::NotFound.into())
    }
}

impl Disk for Files {
    fn load_filter(&self) -> Result<Option<(AnyFilter, Option<u64>)>, StorageError> {
        if !self.owner.exists() {
            return Ok(None);
        }
        let reader = self.owner.open()?;
        let (kind, log_id) = (reader.header().kind(), reader.header().log_id());
        if !matches!(kind, Kind::Plain | Kind::Scalable) {
            let path = self.owner.path().into();
            return Err(StorageError::WrongKind { path, kind });
        }
        Ok(Some((AnyFilter::from_reader(reader)?, log_id)))
    }

    fn save_filter(&mut self, filter: &AnyFilter, log_id: Option<u64>) -> Result<(), FileError> {
        self.owner.save(filter, log_id)
    }

    fn log_path(&self) -> &Path {
        &self.log_path
    }

    fn read_log(&self) -> io::Result<Option<Vec<u8>>> {
        if_found(fs::read(&self.log_path))
    }

    fn draft_log(&mut self) -> io::Result<()> {
        if_found(fs::remove_file(&self.draft_path))?;
        let mut options = File::options();
        // Digests confirm a guess at a key far more surely than the filter's bits do.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        self.log = Some(
            options
                .write(true)
                .create_new(true)
                .open(&self.draft_path)?,
        );
        Ok(())
    }

    fn rename_draft(&mut self) -> io::Result<()> {
        fs::rename(&self.draft_path, &self.log_path)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.log()?.write_all(bytes)
    }

    fn sync_log(&mut self) -> io::Result<()> {
        self.log()?.sync_data()
    }

    fn remove_log(&mut self) -> io::Result<()> {
        fs::remove_file(&self.log_path)
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        match self.log_path.parent() {
            Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
            // Elsewhere a folder cannot be opened as a file.
            _ => self.log()?.sync_all(),
        }
    }
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
