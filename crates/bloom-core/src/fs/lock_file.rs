//! The file that stands for a lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::lookup::{FileId, if_found};

/// A locked, empty file beside the filter's. A lock on the filter's own file would stay with the
/// old one at each save, and could not guard a file that does not exist yet.
#[derive(Debug)]
pub(super) struct LockFile {
    path: PathBuf,
    file: File,
    id: FileId,
}

impl LockFile {
    pub(super) fn try_lock(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let file = open_or_create(&path)?;
            let id = FileId::of(&file.metadata()?);
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
                Ok(()) if is_at(id, &path)? => return Ok(Some(Self { path, file, id })),
                // The last holder removed the file after we opened it, so try the new one.
                Ok(()) => {}
            }
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // Remove the file before unlocking it. Only on Unix can a waiter see that it was removed.
        if cfg!(unix) && is_at(self.id, &self.path).unwrap_or(false) {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough while a child process that is starting has a copy of the handle.
        let _ = self.file.unlock();
    }
}

fn open_or_create(path: &Path) -> io::Result<File> {
    loop {
        match File::create_new(path) {
            Ok(file) => {
                #[cfg(unix)]
                let _ = share_with_other_writers(&file, path);
                return Ok(file);
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) => match open_to_lock(path) {
                // The holder removed the file meanwhile. A dangling link would make this loop endless.
                Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
                opened => return opened,
            },
        }
    }
}

/// NFS locks only a file that is open for writing. Local file systems lock any.
pub(super) fn open_to_lock(path: &Path) -> io::Result<File> {
    let writable = File::options().write(true).open(path);
    writable.or_else(|_| File::open(path))
}

/// Whoever may write to the folder may wait for this lock, and so must be able to open it.
#[cfg(unix)]
fn share_with_other_writers(file: &File, path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let folder = fs::metadata(super::replace::folder_of(path))?;
    let mut writers = folder.mode() & 0o022;
    if writers == 0o020 && fchown(file, None, Some(folder.gid())).is_err() {
        writers = 0;
    }
    file.set_permissions(PermissionsExt::from_mode(0o644 | writers))
}

fn is_at(id: FileId, path: &Path) -> io::Result<bool> {
    let found = if_found(fs::metadata(path))?;
    Ok(found.as_ref().map(FileId::of) == Some(id))
}
