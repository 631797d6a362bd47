//! Where a folder keeps what, and the lock on the folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use bloom_core::file::{FileId, if_found, sync_folder};

use crate::StorageError;
use crate::error::at;
use crate::file::unused_path;

pub(super) const PRIVATE: &str = ".bloom-store";
pub(super) const STAGING_PREFIX: &str = "staged-";
pub(super) const ATTACHMENT_PREFIX: &str = "attached-";

/// A folder that this process has to itself.
pub(super) struct Place {
    pub(super) root: PathBuf,
    /// The folder of everything but the filters' files.
    pub(super) private: PathBuf,
    pub(super) manifest: PathBuf,
    id: FileId,
    /// On Unix this is the folder itself, so there is no lock file for anyone to delete.
    lock: File,
}

impl Place {
    /// Makes the folder if it is missing.
    pub(super) fn lock(path: &Path) -> Result<Self, StorageError> {
        let place = at(path, || {
            fs::create_dir_all(path)?;
            let root = path.canonicalize()?;
            root.ancestors().take(2).try_for_each(sync_folder)?;
            let private = root.join(PRIVATE);
            let lock = if cfg!(unix) {
                File::open(&root)?
            } else {
                fs::create_dir_all(&private)?;
                File::create(private.join("lock"))?
            };
            Ok(Self {
                manifest: private.join("manifest"),
                id: FileId::of(&lock.metadata()?),
                root,
                private,
                lock,
            })
        })?;
        match place.lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(StorageError::InUse(path.into())),
            locked => at(path, || Ok(locked.map(|()| place)?)),
        }
    }

    pub(super) fn staging(&self, id: u64) -> PathBuf {
        self.private.join(format!("{STAGING_PREFIX}{id:016x}"))
    }

    pub(super) fn attachment(&self, id: u64) -> PathBuf {
        self.private.join(format!("{ATTACHMENT_PREFIX}{id:016x}"))
    }

    /// An empty file that marks a backup which has never been served.
    pub(super) fn backup_mark(&self) -> PathBuf {
        self.private.join("backup")
    }

    /// The entries of the private folder whose names start with `prefix`.
    pub(super) fn private_entries(&self, prefix: &str) -> io::Result<Vec<PathBuf>> {
        let names = if_found(list(&self.private))?.unwrap_or_default();
        let chosen = names.into_iter().filter(|name| name.starts_with(prefix));
        Ok(chosen.map(|name| self.private.join(name)).collect())
    }

    /// Moves a file of the folder into `displaced`, where it is not served, and returns its new path.
    pub(super) fn displace(&self, file: &str) -> io::Result<PathBuf> {
        let folder = self.root.join("displaced");
        fs::create_dir_all(&folder)?;
        let aside = unused_path(&folder.join(file), "");
        fs::rename(self.root.join(file), &aside)?;
        sync_folder(&folder)?;
        Ok(aside)
    }

    pub(super) fn ensure_owned(&self) -> Result<(), StorageError> {
        at(&self.root, || {
            match FileId::of(&fs::metadata(&self.root)?) == self.id {
                true => Ok(()),
                false => Err(io::Error::other(
                    "the folder was replaced while it was served",
                )),
            }
        })
    }
}

impl Drop for Place {
    /// Unlocks explicitly, since a child process that is just starting may hold a copy of the handle.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// The names in a folder, in order.
pub(super) fn list(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.file_name().into_string() {
            Ok(name) => names.push(name),
            Err(name) => log::warn!(
                "{} is not served, as its name is not UTF-8",
                folder.join(name).display()
            ),
        }
    }
    names.sort_unstable();
    Ok(names)
}
