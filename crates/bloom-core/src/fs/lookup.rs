//! Whether a file is there, and whether it is still the same one.

use std::fs::Metadata;
use std::io::{self, ErrorKind};

/// Turns "not found" into `None`.
///
/// # Errors
///
/// Any other error of `result`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Tells a file from another that took its name: its device and inode. Outside Unix the standard
/// library gives neither, so all files look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(#[cfg(unix)] (u64, u64));

impl FileId {
    /// The id of the file that `metadata` describes.
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self((metadata.dev(), metadata.ino()))
    }

    /// The same for every file.
    #[cfg(not(unix))]
    pub fn of(_: &Metadata) -> Self {
        Self()
    }
}
