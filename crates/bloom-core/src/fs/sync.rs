//! Getting writes onto the disk, on file systems that lack the usual means too.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Waits until what was written to `file` is on the disk.
///
/// # Errors
///
/// If the system could not write it.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On Apple's systems `sync_all` is `F_FULLFSYNC`, which network shares refuse.
        #[cfg(target_vendor = "apple")]
        Err(error) if is_unsupported(&error) => crate::os::fsync(file),
        outcome => outcome,
    }
}

/// Waits until the names in `folder` are on the disk, as far as the system lets a program ask.
///
/// # Errors
///
/// If the system could not write them. A folder that cannot be read or synced is no error.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(folder).and_then(|folder| sync_file(&folder)) {
        // A folder that can be written but not read cannot be opened to sync it alone.
        #[cfg(unix)]
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            crate::os::sync_everything();
            Ok(())
        }
        Err(error) if is_unsupported(&error) => Ok(()),
        outcome => outcome,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(code) = error.raw_os_error() {
        use libc::{EINVAL, ENOSYS, ENOTSUP, ENOTTY, EOPNOTSUPP};
        return [EINVAL, ENOTSUP, EOPNOTSUPP, ENOTTY, ENOSYS].contains(&code);
    }
    error.kind() == ErrorKind::Unsupported
}
