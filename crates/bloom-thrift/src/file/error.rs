//! Why a filter's file and log could not be opened or written.

use std::io;
use std::path::PathBuf;

use bloom_core::file::{FileError, Kind};

/// Why a [`FileStore`](crate::FileStore) could not be opened or closed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StorageError {
    /// The filter's own file could not be read or saved.
    #[error(transparent)]
    File(#[from] FileError),

    /// The filter could not grow.
    #[error(transparent)]
    Filter(#[from] bloom_core::Error),

    /// The filter is of a kind that can forget keys.
    #[error("{}: only plain and scalable filters can be served, not a {kind} one", path.display())]
    WrongKind {
        /// The filter's file.
        path: PathBuf,
        /// What it holds.
        kind: Kind,
    },

    /// Another server has the file.
    #[error("{}: another server is running on this filter", .0.display())]
    InUse(PathBuf),

    /// The log could not be read or written.
    #[error("{}: {fault}", path.display())]
    Log {
        /// Where the log is, or should be.
        path: PathBuf,
        /// What is wrong with it.
        fault: LogFault,
    },
}

/// What is wrong with a filter's log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogFault {
    /// The system refused to read, write or sync.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// The filter's file is flagged, and has no log beside it.
    #[error("the filter's newest keys are in this log, which is missing")]
    Missing,

    /// A record that others follow, and so was synced, fails its checksum.
    #[error("the log is damaged at byte {0}, so acknowledged keys are missing from it")]
    Damaged(usize),

    /// The file in the log's place is something else, or its header is damaged.
    #[error(
        "the filter's log goes here, but this is not one, or its header is damaged; move it away"
    )]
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
}
