//! One filter in a file, with a write-ahead log beside it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bloom_core::file::{Cause, Lock, LogOwner};
use bloom_core::{Digest, Digester, KeyTypes, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::disk::{Checkpoint, Disk, Filters, Logs, Stored, Update};
use crate::engine::Engine;
use crate::error::at;
use crate::log::files::LogFiles;
use crate::plan::Task;
use crate::recipe::Edition;
use crate::{
    Catalog, Denial, LiveFilter, Loading, Name, Options, Outcome, Recipe, Refusal, Request,
    StorageError, Store,
};

/// The name of the one filter, in the log and in the catalog.
const NAME: &[u8] = b"";

/// What a missing file becomes. Each further stage costs lookups a cache miss, so the first is large.
const NEW_FILTER: Recipe = Recipe::growing(1_000_000, 0.01);

/// A [`Store`] whose acknowledged adds survive a kill or a power cut.
///
/// While it is open, the file is flagged so that other readers and writers refuse it, and its
/// newest keys are in a log named like it plus `.wal`. [`close`](Self::close) leaves an ordinary
/// file. Dropping the store instead acts like a crash: the next [`open`](Self::open) recovers.
pub struct FileStore {
    pub(crate) engine: Engine,
    filter: Arc<LiveFilter>,
}

impl FileStore {
    /// Opens the filter at `path`, with the keys of its log if it has one. A missing file becomes a
    /// growing filter with a rate of 1%.
    ///
    /// # Errors
    ///
    /// If another server has the file, if it or its log is damaged or cannot be written, or if the two
    /// do not belong together.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StorageError> {
        Self::with_options(path, Options::default())
    }

    /// Like [`open`](Self::open), with other options than the defaults.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn with_options(path: impl AsRef<Path>, options: Options) -> Result<Self, StorageError> {
        Self::load(path, options, &Loading::default())
    }

    /// Like [`with_options`](Self::with_options), while another thread may watch or stop the `loading`.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and [`StorageError::Stopped`].
    pub fn load(
        path: impl AsRef<Path>,
        options: Options,
        loading: &Loading,
    ) -> Result<Self, StorageError> {
        let path = path.as_ref();
        let owner = LogOwner::acquire(path).map_err(|error| match error.cause() {
            Cause::Logged => StorageError::InUse(path.into()),
            _ => error.into(),
        })?;
        let logs = LogFiles::beside(owner.path());
        Self::on(Arc::new(OneFile(owner)), Arc::new(logs), options, loading)
    }

    pub(crate) fn on(
        disk: Arc<dyn Disk>,
        logs: Arc<dyn Logs>,
        options: Options,
        loading: &Loading,
    ) -> Result<Self, StorageError> {
        let engine = Engine::start(disk, logs, options, loading)?;
        let filter = engine
            .catalog
            .get(NAME)
            .expect("the disk gives this filter")
            .filter;
        Ok(Self { engine, filter })
    }

    /// The catalog, in which the filter has the empty name.
    pub fn catalog(&self) -> &Catalog {
        &self.engine.catalog
    }

    /// Saves the filter as an ordinary file, and removes the log.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. The file and its log then hold every acknowledged key. If
    /// someone replaced the file, its keys are in a new one named like it plus `.rescued`.
    pub fn close(self) -> Result<(), StorageError> {
        self.engine.close()
    }
}

impl Store for FileStore {
    fn digester(&self) -> &Digester<AnyStrategy> {
        self.filter.digester()
    }

    fn key_types(&self) -> KeyTypes {
        self.filter.key_types()
    }

    fn contains(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
        Ok(self.filter.contains_each(digests))
    }

    fn add(&self, digests: &[Digest], types: KeyTypes) -> Result<Vec<bool>, Refusal> {
        let request = Request::AddDigests {
            name: NAME.into(),
            digests: digests.to_vec(),
            types,
            only_if: Box::new(|_| true),
        };
        match self.engine.commit_one(Task::Request(request))? {
            Outcome::Added { was_new, .. } => Ok(was_new),
            other => unreachable!("an add gave {other:?}"),
        }
    }

    fn stats(&self) -> Result<Stats, Refusal> {
        Ok(self.filter.stats())
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Unavailable(reason) => Self::Unavailable(reason),
            denial => Self::Full(denial.to_string()),
        }
    }
}

/// Makes a checkpoint from a file's filter and log id, or from a new filter if there is no file.
pub(crate) fn checkpoint_of(
    file: Option<(AnyFilter, Option<u64>)>,
) -> Result<Checkpoint, StorageError> {
    let (filter, log_id) = match file {
        Some((filter, log_id)) => (filter, Some(log_id)),
        None => (
            NEW_FILTER.make(Edition::Log3, AnyStrategy::default())?,
            None,
        ),
    };
    let stored = Stored {
        filter,
        deadline: None,
    };
    Ok(Checkpoint {
        filters: [(Name::from(NAME), stored)].into(),
        log_id,
        ..Checkpoint::default()
    })
}

/// A checkpoint that is one filter's file, whose header names the log.
struct OneFile(LogOwner);

impl Disk for OneFile {
    fn load(&self, _: bool, loading: &Loading) -> Result<Checkpoint, StorageError> {
        let path = self.0.path();
        if !self.0.exists() {
            return checkpoint_of(None);
        }
        checkpoint_of(Some(at(path, || {
            loading.expect(fs::metadata(path)?.len());
            let reader = loading.open(path).map_err(io::Error::other)?.accept_log();
            let log_id = reader.header().log_id();
            Ok((
                AnyFilter::from_reader(reader).map_err(io::Error::other)?,
                log_id,
            ))
        })?))
    }

    fn claim(&self, filters: &Filters, log_id: u64) -> Result<(), StorageError> {
        Ok(self.0.save(&filters[NAME].filter, Some(log_id))?)
    }

    fn saves_every_filter(&self) -> bool {
        true
    }

    fn save(&self, update: Update, log_id: Option<u64>) -> Result<(), StorageError> {
        let filter = update.images.into_iter().find_map(|image| image.filter);
        let filter = filter.expect("every filter is saved").wait();
        Ok(self.0.save(&*filter, log_id)?)
    }

    fn ensure_owned(&self) -> Result<(), StorageError> {
        Ok(self.0.ensure_owned()?)
    }

    fn rescue(&self, catalog: &Catalog) -> bool {
        let path = unused_path(self.0.path(), ".rescued");
        let save = || {
            let filter = catalog
                .get(NAME)
                .expect("the filter is never deleted")
                .filter;
            Ok::<_, StorageError>(Lock::acquire(&path)?.save_new(&*filter.snapshot().wait())?)
        };
        match save() {
            Ok(()) => log::error!("every acknowledged key is now in {}", path.display()),
            Err(error) => {
                log::error!("could not save the acknowledged keys elsewhere: {error}");
                return false;
            }
        }
        true
    }
}

/// `path` plus `suffix`, and plus a number if that is taken.
pub(crate) fn unused_path(path: &Path, suffix: &str) -> PathBuf {
    let numbered = |number: u64| {
        let mut path = path.as_os_str().to_owned();
        path.push(suffix);
        if number > 1 {
            path.push(format!("-{number}"));
        }
        PathBuf::from(path)
    };
    (1..)
        .map(numbered)
        .find(|path| !path.exists())
        .expect("the numbers do not run out")
}
