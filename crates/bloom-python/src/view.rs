//! Read-only filters over a file or a buffer.

use std::fs::{self, Metadata};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{self, Path, PathBuf};

use bloom_core::{Config, Digester, FileFilter, Key, MappedFilter, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::PyResult;
use pyo3::exceptions::{PyOSError, PyValueError};

use crate::error::OrRaise;
use crate::raw::buffer::BufferView;

/// A read-only filter over bytes that are not its own.
pub(crate) enum View {
    OnDemand(FileFilter<AnyStrategy>, Origin),
    Mapped(MappedFilter<AnyStrategy>, Origin),
    Buffer(BufferView),
}

/// Evaluates one expression on whichever filter is in a [`View`], or a second on that of a buffer.
macro_rules! inside {
    ($view:expr, $filter:ident => $call:expr) => {
        inside!($view, $filter => $call, $call)
    };
    ($view:expr, $filter:ident => $on_file:expr, $on_buffer:expr) => {
        match $view {
            View::OnDemand($filter, _) => $on_file,
            View::Mapped($filter, _) => $on_file,
            View::Buffer(view) => {
                let $filter = view.filter();
                $on_buffer
            }
        }
    };
}

/// Like `inside!`, for a call that reads the bytes. In a file that can fail.
macro_rules! look_in {
    ($view:expr, $filter:ident => $call:expr) => {
        unless_changed(|| inside!($view, $filter => $call.or_raise(), Ok($call)))
    };
}

impl View {
    pub(crate) fn open(path: &Path, is_mapped: bool) -> PyResult<Self> {
        // It is noted first, so that a file which is replaced meanwhile counts as changed.
        let origin = Origin::of(path);
        Ok(if is_mapped {
            // SAFETY: Callers who ask for a map promise, as the docstring says, not to write into it.
            #[allow(unsafe_code)]
            let filter = unsafe { bloom_strategies::map(path) };
            Self::Mapped(filter.or_raise()?, origin?)
        } else {
            Self::OnDemand(bloom_strategies::open(path).or_raise()?, origin?)
        })
    }

    /// The same filter, in memory of its own.
    pub(crate) fn load(&self) -> PyResult<AnyFilter> {
        match self {
            Self::OnDemand(_, origin) | Self::Mapped(_, origin) => origin.load(),
            Self::Buffer(view) => AnyFilter::read_from(view.bytes()).or_raise(),
        }
    }

    pub(crate) fn config(&self) -> Config {
        inside!(self, filter => Config::like(filter))
    }

    pub(crate) fn digester(&self) -> &Digester<AnyStrategy> {
        inside!(self, filter => filter.digester())
    }

    pub(crate) fn item_count(&self) -> u64 {
        inside!(self, filter => filter.header().item_count(), filter.item_count())
    }

    #[inline(never)]
    pub(crate) fn contains<K: Key + ?Sized>(&self, key: &K) -> PyResult<bool> {
        look_in!(self, filter => filter.contains(key))
    }

    pub(crate) fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> PyResult<()> {
        look_in!(self, filter => filter.contains_many(keys, answers))
    }

    pub(crate) fn stats(&self) -> PyResult<Stats> {
        look_in!(self, filter => filter.stats())
    }
}

/// The library checks a static filter's offsets once, and panics if one later points outside it.
fn unless_changed<T>(read: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let changed = "the filter's bytes were changed while it was open";
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(PyValueError::new_err(changed)))
}

/// A file as it was when it was opened.
pub(crate) struct Origin {
    path: PathBuf,
    metadata: Metadata,
}

impl Origin {
    fn of(path: &Path) -> io::Result<Self> {
        let (path, metadata) = (path::absolute(path)?, fs::metadata(path)?);
        Ok(Self { path, metadata })
    }

    fn load(&self) -> PyResult<AnyFilter> {
        let filter = AnyFilter::load(&self.path).or_raise()?;
        if version(&fs::metadata(&self.path)?) == version(&self.metadata) {
            return Ok(filter);
        }
        let path = self.path.display();
        Err(PyOSError::new_err(format!(
            "{path}: the file has changed since it was opened; open it again"
        )))
    }
}

/// What tells a file from the one that replaced it, and from itself after a write.
fn version(file: &Metadata) -> impl PartialEq + use<> {
    #[cfg(unix)]
    let identity = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let identity = file.created().ok();
    (identity, file.len(), file.modified().ok())
}
