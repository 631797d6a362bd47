//! Why a store could not be opened or written, or did not make a change.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bloom_core::file::{Cause, FileError};

/// Why a store could not be opened, saved or closed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StorageError {
    /// A filter's own file could not be read or saved.
    #[error(transparent)]
    File(#[from] FileError),

    /// A filter could not be made, or could not grow.
    #[error(transparent)]
    Filter(#[from] bloom_core::Error),

    /// The log names a hash strategy that this release lacks.
    #[error(transparent)]
    Strategy(#[from] bloom_strategies::Error),

    /// The system refused a thread.
    #[error("could not start a thread: {0}")]
    Thread(io::Error),

    /// Another server has the file or the folder.
    #[error("{}: another server is running on it", .0.display())]
    InUse(PathBuf),

    /// The start was [stopped](crate::Loading::stop).
    #[error("stopped while the filters were loading")]
    Stopped,

    /// One of a folder's filters is damaged.
    #[error("{}: {cause}", path.display())]
    Damaged {
        /// The filter's file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: FileError,
    },

    /// A folder or a file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Folder {
        /// What was being read or written.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },

    /// The log could not be read or written.
    #[error("{}: {fault}", path.display())]
    Log {
        /// Where the log is, or should be.
        path: PathBuf,
        /// What is wrong with it.
        fault: LogFault,
    },
}

impl StorageError {
    /// Whether [`Options::salvage`](crate::Options::salvage) would get past this.
    pub fn is_salvageable(&self) -> bool {
        use LogFault::{Damaged, FileChanged, Missing};
        matches!(
            self,
            Self::Log {
                fault: Missing | Damaged(_) | FileChanged(_),
                ..
            } | Self::Damaged { .. }
        )
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        let cause = match self {
            Self::File(error) => match error.cause() {
                Cause::Io(cause) => cause,
                _ => return false,
            },
            Self::Folder { cause, .. } => cause,
            Self::Log {
                fault: LogFault::Io(cause),
                ..
            } => cause,
            _ => return false,
        };
        matches!(
            cause.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded
        )
    }

    /// The error for a folder's filter that could not be read from `path`.
    pub(crate) fn unreadable(path: &Path, cause: FileError) -> Self {
        let path = path.into();
        match cause.cause() {
            Cause::Damaged(_) | Cause::NotAFilter => Self::Damaged { path, cause },
            _ => Self::Folder {
                path,
                cause: io::Error::other(cause),
            },
        }
    }
}

/// Runs `work`, and names `path` in its error.
pub(crate) fn at<T>(path: &Path, work: impl FnOnce() -> io::Result<T>) -> Result<T, StorageError> {
    work().map_err(|cause| StorageError::Folder {
        path: path.into(),
        cause,
    })
}

/// What is wrong with a log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogFault {
    /// The system refused to read, write or sync.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// The last checkpoint names a log that is not there.
    #[error("the newest keys are in this log, which is missing")]
    Missing,

    /// A record that others follow, and so was synced, fails its checksum.
    #[error("the log is damaged at byte {0}, so acknowledged keys are missing from it")]
    Damaged(u64),

    /// The file in the log's place is something else, or its header is damaged.
    #[error("the log goes here, but this is not one, or its header is damaged; move it away")]
    NotALog,

    /// The log is in a later format.
    #[error("the log needs a newer release of this software, one that knows version {0}")]
    Unsupported(u64),

    /// The log holds keys for a file that was removed or replaced.
    #[error(
        "this log holds keys of another filter, or of another copy of this one; \
         put that filter's file back, or move the log away"
    )]
    Foreign,

    /// After a crash, a file of a folder is not as the server left it.
    #[error(
        "the server did not stop cleanly, and the file of the filter \"{0}\" was added, replaced or \
         removed behind its back; undo that"
    )]
    FileChanged(String),
}

/// Why a [`Request`](crate::Request) was not carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// No filter has the name.
    #[error("not found")]
    NotFound,

    /// A filter has the name already.
    #[error("item exists")]
    Exists,

    /// The name now stands for another filter than the request was made for.
    #[error("the filter was replaced meanwhile")]
    Changed,

    /// A filter that does not grow has no room for more keys.
    #[error("{0}")]
    Full(String),

    /// The filters would take more memory than the store may use.
    #[error("{wanted} more bytes would take the filters past the memory limit of {limit} bytes")]
    Memory {
        /// The bytes that the change needs.
        wanted: u64,
        /// The limit on all filters together.
        limit: u64,
    },

    /// The filter cannot be made, grow, merge or take keys.
    #[error(transparent)]
    Filter(#[from] bloom_core::Error),

    /// The filter holds records or runs of words, which a single value could never match.
    #[error(transparent)]
    Source(#[from] bloom_core::SourceMismatch),

    /// The bytes to load are not a whole filter.
    #[error("{0}")]
    Invalid(String),

    /// The storage failed. The change may or may not be on disk.
    #[error("{0}")]
    Unavailable(String),
}

impl Denial {
    pub(crate) fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(cause.to_string())
    }
}
