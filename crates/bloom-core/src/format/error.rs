//! Why a filter could not be saved or read.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
#[cfg(feature = "std")]
use std::{io, path::Path};

use super::Kind;
use crate::error::Error;
use crate::hash::Identity;

/// Why a filter could not be saved or read, and in which file.
#[derive(Debug)]
pub struct FileError {
    #[cfg(feature = "std")]
    path: Option<std::path::PathBuf>,
    cause: Box<Cause>,
}

/// What went wrong in a [`FileError`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The system refused to read or write.
    #[cfg(feature = "std")]
    Io(io::Error),

    /// The bytes do not start as a filter does.
    NotAFilter,

    /// The bytes are not those that were written. The text says where.
    Damaged(String),

    /// The file uses a version, flag, kind or rule that this release does not know.
    Unsupported(String),

    /// The file holds another kind of filter.
    WrongKind {
        /// The kind in the file.
        found: Kind,
        /// The kind asked for.
        wanted: Kind,
    },

    /// The file was made with another strategy, seed or algorithm.
    WrongStrategy {
        /// The strategy that the file was made with.
        needed: Identity,
        /// The one that was offered.
        given: Identity,
    },

    /// The strategy that the file names could not be made.
    UnknownStrategy(Box<dyn core::error::Error + Send + Sync>),

    /// The newest keys are in a log, so the file alone would give wrong answers.
    Logged,

    /// The file is in a folder whose server keeps, or kept, newer keys in a log.
    InServedFolder,

    /// This process has kept the file's lock for so long that the caller probably holds it itself.
    LockedByThisThread,

    /// Something else has changed or replaced a file whose log this process owns.
    Replaced,

    /// A save that must not replace a file found one.
    Exists,

    /// The filter could not be made, as when the system refuses its memory.
    Filter(Error),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(feature = "std")]
            Self::Io(error) => error.fmt(f),
            Self::NotAFilter => f.write_str("not a Bloom filter file"),
            Self::Damaged(what) => write!(f, "the filter is damaged: {what}"),
            Self::Unsupported(what) => write!(
                f,
                "the filter needs a newer release of this software, one that knows {what}"
            ),
            Self::WrongKind { found, wanted } => {
                write!(f, "this is a {found} filter, not a {wanted} one")
            }
            Self::WrongStrategy { needed, given } => f.write_str(&describe_mismatch(needed, given)),
            Self::UnknownStrategy(error) => {
                write!(f, "the filter's hash strategy is not available: {error}")
            }
            Self::Logged => f.write_str(
                "a log belongs to this filter and holds keys that the file lacks. If `bloom serve` \
                 is running on it, go through that server or stop it; if the server crashed, start \
                 and stop it once; if this is a copy, put a copy of the log beside it and do the same",
            ),
            Self::InServedFolder => f.write_str(
                "its folder is being served, or its server crashed, so the newest keys may be only \
                 in the log of the folder: ask the server at its redis:// address, or start it and \
                 stop it",
            ),
            Self::LockedByThisThread => f.write_str(
                "this thread or process holds the file's lock: save through that lock, or drop it",
            ),
            Self::Replaced => {
                f.write_str("the file was replaced by something else while it was being served")
            }
            Self::Exists => f.write_str("the file exists already"),
            Self::Filter(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Cause {}

#[cfg(feature = "std")]
impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::Filter(error)
    }
}

fn describe_mismatch(needed: &Identity, given: &Identity) -> String {
    let describe = |Identity { name, seed, .. }: &Identity| {
        format!("{} with seed {seed}", name.escape_debug())
    };
    match (describe(needed), describe(given)) {
        (needed, given) if needed == given => format!(
            "the filter needs the hash strategy {needed}, but this one of that name hashes differently"
        ),
        (needed, given) => format!("the filter needs the hash strategy {needed}, not {given}"),
    }
}

impl Cause {
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }

    pub(crate) fn cut_short() -> Self {
        Self::damaged("it is cut short")
    }

    pub(crate) fn too_long() -> Self {
        Self::damaged("bytes follow its end")
    }

    pub(crate) fn impossible() -> Self {
        Self::damaged("its header describes no possible filter")
    }

    pub(crate) fn unsupported(what: &str, code: impl fmt::Display) -> Self {
        Self::Unsupported(format!("{what} {code}"))
    }

    #[cfg(feature = "std")]
    pub(crate) fn at(self, path: Option<&Path>) -> FileError {
        FileError {
            path: path.map(Into::into),
            cause: Box::new(self),
        }
    }
}

/// Runs `work`, and names `path` in its error.
#[cfg(feature = "std")]
pub(crate) fn naming<T>(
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
    #[cfg(feature = "std")]
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether the file, or its folder, does not exist.
    #[cfg(feature = "std")]
    pub fn is_not_found(&self) -> bool {
        matches!(self.cause(), Cause::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

impl From<Cause> for FileError {
    fn from(cause: Cause) -> Self {
        Self {
            #[cfg(feature = "std")]
            path: None,
            cause: Box::new(cause),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "std")]
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        self.cause.fmt(f)
    }
}

impl core::error::Error for FileError {}

#[cfg(feature = "std")]
impl From<FileError> for io::Error {
    fn from(error: FileError) -> Self {
        let kind = match error.cause() {
            Cause::Io(error) => error.kind(),
            Cause::Exists => io::ErrorKind::AlreadyExists,
            Cause::LockedByThisThread => io::ErrorKind::Deadlock,
            Cause::Logged | Cause::InServedFolder => io::ErrorKind::ResourceBusy,
            Cause::Filter(Error::OutOfMemory { .. }) => io::ErrorKind::OutOfMemory,
            _ => io::ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
