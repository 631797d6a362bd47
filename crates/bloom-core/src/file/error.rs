//! Why a filter could not be saved or read.

use std::boxed::Box;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::{fmt, io};

use super::Kind;
use crate::{Error, Identity};

/// Why a filter could not be saved or read, and in which file.
#[derive(Debug)]
pub struct FileError {
    path: Option<PathBuf>,
    cause: Box<Cause>,
}

/// What went wrong in a [`FileError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system refused to read or write.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// The bytes do not start as a filter does.
    #[error("not a Bloom filter file")]
    NotAFilter,

    /// The bytes are not those that were written. The text says where.
    #[error("the filter is damaged: {0}")]
    Damaged(String),

    /// The file uses a version, flag, kind or rule that this release does not know.
    #[error("the filter needs a newer release of this software, one that knows {0}")]
    Unsupported(String),

    /// The file holds another kind of filter.
    #[error("this is a {found} filter, not a {wanted} one")]
    WrongKind {
        /// The kind in the file.
        found: Kind,
        /// The kind asked for.
        wanted: Kind,
    },

    /// Only plain and scalable filters can be mapped.
    #[error("a {0} filter cannot be mapped; load it instead")]
    NotMappable(Kind),

    /// The file was made with another strategy, seed or algorithm.
    #[error("{}", describe_mismatch(needed, given))]
    WrongStrategy {
        /// The strategy that the file was made with.
        needed: Identity,
        /// The one that was offered.
        given: Identity,
    },

    /// The strategy that the file names could not be made.
    #[error("the filter's hash strategy is not available: {0}")]
    UnknownStrategy(Box<dyn std::error::Error + Send + Sync>),

    /// The newest keys are in a log, so the file alone would give wrong answers.
    #[error(
        "a log belongs to this filter and holds keys that the file lacks. If `bloom serve` is \
         running on it, go through that server or stop it; if the server crashed, start and stop \
         it once; if this is a copy, put a copy of the log beside it and do the same"
    )]
    Logged,

    /// Waiting for the file's [`Lock`](super::Lock) would never end.
    #[error("this thread has taken the file's lock already: save through that lock, or drop it")]
    LockedByThisThread,

    /// A save that must not replace a file found one.
    #[error("the file exists already")]
    Exists,

    /// The filter could not be made, as when the system refuses its memory.
    #[error(transparent)]
    Filter(#[from] Error),
}

fn describe_mismatch(needed: &Identity, given: &Identity) -> String {
    let describe = |Identity { name, seed, .. }: &Identity| {
        std::format!("{} with seed {seed}", name.escape_debug())
    };
    match (describe(needed), describe(given)) {
        (needed, given) if needed == given => std::format!(
            "the filter needs the hash strategy {needed}, but this one of that name hashes differently"
        ),
        (needed, given) => std::format!("the filter needs the hash strategy {needed}, not {given}"),
    }
}

impl Cause {
    pub(super) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }

    pub(super) fn cut_short() -> Self {
        Self::damaged("it is cut short")
    }

    pub(super) fn too_long() -> Self {
        Self::damaged("bytes follow its end")
    }

    pub(super) fn at(self, path: Option<&Path>) -> FileError {
        FileError {
            path: path.map(Into::into),
            cause: Box::new(self),
        }
    }
}

/// Runs `work`, and names `path` in its error.
pub(super) fn naming<T>(
    path: &Path,
    work: impl FnOnce() -> Result<T, Cause>,
) -> Result<T, FileError> {
    work().map_err(|cause| cause.at(Some(path)))
}

impl FileError {
    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// The file, unless the filter was in a stream.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether the file, or its folder, does not exist.
    pub fn is_not_found(&self) -> bool {
        matches!(self.cause(), Cause::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

impl From<Cause> for FileError {
    fn from(cause: Cause) -> Self {
        cause.at(None)
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}: {}", path.display(), self.cause),
            None => self.cause.fmt(f),
        }
    }
}

impl std::error::Error for FileError {}

impl From<FileError> for io::Error {
    fn from(error: FileError) -> Self {
        let kind = match error.cause() {
            Cause::Io(error) => error.kind(),
            Cause::Exists => io::ErrorKind::AlreadyExists,
            Cause::LockedByThisThread => io::ErrorKind::Deadlock,
            Cause::Logged => io::ErrorKind::ResourceBusy,
            Cause::Filter(Error::OutOfMemory { .. }) => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
