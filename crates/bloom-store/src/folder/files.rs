//! Replacing many files as one checkpoint.
//!
//! The changed filters are written to a staging folder under their final names, with an empty file for
//! each one to remove. Replacing the manifest, which names that folder, is the commit. The files are then
//! moved into place, and after a crash the next start finishes that.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bloom_core::file::{Cause, FileId, if_found, sync_file, sync_folder};
use bloom_strategies::AnyFilter;
use parking_lot::Mutex;

use super::manifest::{Manifest, Row, fingerprint};
use super::names::{EXTENSION, file_of, name_of};
use crate::disk::{Checkpoint, Disk, Filters, Image, Stored};
use crate::error::at;
use crate::file::unused_path;
use crate::log::journal::new_id;
use crate::{Name, StorageError};

const PRIVATE: &str = ".bloom-store";
const MANIFEST: &str = "manifest";
const STAGING_PREFIX: &str = "staged-";
const DISPLACED: &str = "displaced";

/// A large file is synced each time that this much is written, since a sync of the log may have to wait
/// for all the unsynced bytes on its disk.
const SYNC_BYTES: usize = 4 << 20;

/// Past this many files, one sync of their file system is far quicker than a sync of each.
#[cfg(target_os = "linux")]
const MANY_FILES: usize = 256;

pub(super) struct Folder {
    root: PathBuf,
    /// On Unix this is the folder itself, so there is no lock file for anyone to delete.
    lock: File,
    manifest: Mutex<Manifest>,
}

impl Folder {
    pub(super) fn lock(path: &Path) -> Result<Self, StorageError> {
        let (root, lock) = at(path, || {
            fs::create_dir_all(path.join(PRIVATE))?;
            let root = path.canonicalize()?;
            root.ancestors().take(2).try_for_each(sync_folder)?;
            let lock = File::open(&root);
            let lock = if cfg!(unix) {
                lock
            } else {
                File::create(root.join(PRIVATE).join("lock"))
            };
            Ok((root, lock?))
        })?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(StorageError::InUse(path.into())),
            locked => at(path, || Ok(locked?))?,
        }
        Ok(Self {
            root,
            lock,
            manifest: Mutex::default(),
        })
    }

    /// The folder of everything but the filters' files.
    pub(super) fn private(&self) -> PathBuf {
        self.root.join(PRIVATE)
    }

    fn staging(&self, id: u64) -> PathBuf {
        self.private().join(format!("{STAGING_PREFIX}{id:016x}"))
    }

    /// The last manifest, with its files in place and those of unfinished checkpoints gone.
    fn recover_manifest(&self) -> Result<Option<Manifest>, StorageError> {
        let (private, path) = (self.private(), self.private().join(MANIFEST));
        let manifest = at(&path, || {
            if_found(fs::read(&path))?
                .as_deref()
                .map(Manifest::decode)
                .transpose()
        })?;
        at(&private, || {
            // A killed server may have renamed the manifest and not synced that. It must come first.
            sync_folder(&private)?;
            if let Some(manifest) = &manifest {
                self.move_into_place(&self.staging(manifest.staging_id))?;
            }
            let leftovers = list(&private)?
                .into_iter()
                .filter(|name| name.starts_with(STAGING_PREFIX));
            leftovers
                .into_iter()
                .try_for_each(|name| fs::remove_dir_all(private.join(name)))
        })?;
        Ok(manifest)
    }

    /// Loads the file, unless it is plainly not meant to be a filter.
    fn load_file(&self, file: &str) -> Result<Option<(AnyFilter, u64)>, StorageError> {
        let path = self.root.join(file);
        if file.starts_with('.') || !path.is_file() {
            return Ok(None);
        }
        match AnyFilter::load(&path) {
            Err(error)
                if matches!(error.cause(), Cause::NotAFilter) && !file.ends_with(EXTENSION) =>
            {
                log::warn!("{error}, so it is not served");
                Ok(None)
            }
            loaded => Ok(Some(loaded?).zip(at(&path, || fingerprint(&path))?)),
        }
    }

    /// Writes the changed filters, and returns the rows of all.
    fn stage(
        &self,
        staging: &Path,
        mut images: Vec<Image>,
        old: &Manifest,
    ) -> io::Result<BTreeMap<Name, Row>> {
        // Each filter thaws as soon as it is written, so the small ones should not wait for the large.
        images.sort_by_cached_key(|image| image.filter.as_ref().map(|filter| filter.byte_count()));
        let taken = BTreeSet::from_iter(old.rows.values().map(|row| row.file.to_lowercase()));
        let mut rows = BTreeMap::new();
        for Image {
            name,
            saved_as,
            deadline,
            filter,
        } in images
        {
            let row = match (filter, old.rows.get(&name)) {
                (None, row) => Row {
                    deadline,
                    ..row.expect("a clean filter has a file").clone()
                },
                (Some(filter), row) => {
                    let file = row.map_or_else(|| file_of(&name, &taken), |row| row.file.clone());
                    let path = staging.join(&file);
                    let last = saved_as.and_then(|name| old.rows.get(&name));
                    let last = last.map_or(&file, |row| &row.file);
                    write_filter(
                        &path,
                        &filter,
                        [&file, last].map(|file| self.root.join(file)),
                    )?;
                    let fingerprint = fingerprint(&path)?.ok_or(io::ErrorKind::NotFound)?;
                    Row {
                        file,
                        fingerprint,
                        deadline,
                    }
                }
            };
            rows.insert(name, row);
        }
        for (_, row) in old
            .rows
            .iter()
            .filter(|(name, _)| !rows.contains_key(*name))
        {
            File::create_new(staging.join(&row.file))?;
        }
        Ok(rows)
    }

    /// Moves aside whatever someone else has put where `files` are to go.
    fn displace_strangers(&self, files: &[String], old: &Manifest) -> io::Result<()> {
        let known = BTreeMap::from_iter(old.rows.values().map(|row| (&row.file, row.fingerprint)));
        for file in files {
            let path = self.root.join(file);
            if fingerprint(&path)?.is_some_and(|found| known.get(file) != Some(&found)) {
                let folder = self.root.join(DISPLACED);
                fs::create_dir_all(&folder)?;
                let aside = unused_path(&folder.join(file), "");
                fs::rename(&path, &aside)?;
                sync_folder(&folder)?;
                log::warn!(
                    "{} was changed while it was served, and is now {}",
                    path.display(),
                    aside.display()
                );
            }
        }
        Ok(())
    }

    fn commit(&self, manifest: &Manifest) -> io::Result<()> {
        let (private, draft) = (self.private(), self.private().join("manifest-draft"));
        let mut file = File::create(&draft)?;
        file.write_all(&manifest.encode())?;
        sync_file(&file)?;
        // What the manifest names must be durable before it is.
        sync_folder(&self.root)?;
        sync_folder(&private)?;
        fs::rename(draft, private.join(MANIFEST))?;
        sync_folder(&private)
    }

    fn move_into_place(&self, staging: &Path) -> io::Result<()> {
        let Some(files) = if_found(list(staging))? else {
            return Ok(());
        };
        for file in files {
            let (staged, path) = (staging.join(&file), self.root.join(&file));
            match fs::metadata(&staged)?.len() {
                0 => _ = if_found(fs::remove_file(path))?,
                _ => fs::rename(staged, path)?,
            }
        }
        sync_folder(&self.root)?;
        fs::remove_dir_all(staging)?;
        sync_folder(&self.private())
    }
}

impl Disk for Folder {
    fn load(&self) -> Result<Checkpoint, StorageError> {
        let old = self.recover_manifest()?;
        let log_id = old.as_ref().map(|manifest| manifest.log_id);
        let old = old.unwrap_or_default();
        let names = BTreeMap::from_iter(old.rows.iter().map(|(name, row)| (&row.file, name)));

        let (mut filters, mut rows, mut changed) =
            (Filters::new(), BTreeMap::new(), BTreeSet::new());
        for file in at(&self.root, || list(&self.root))? {
            let Some((filter, fingerprint)) = self.load_file(&file)? else {
                continue;
            };
            let name = names
                .get(&file)
                .map_or_else(|| name_of(&file), |&name| name.clone());
            let known = old
                .rows
                .get(&name)
                .filter(|row| row.fingerprint == fingerprint);
            if known.is_none_or(|row| row.file != file) {
                changed.insert(name.clone());
            }
            let (path, deadline) = (self.root.join(&file), known.and_then(|row| row.deadline));
            if let Some(other) = rows.insert(
                name.clone(),
                Row {
                    file,
                    fingerprint,
                    deadline,
                },
            ) {
                let cause = format!(
                    "{} has the same name as a filter; rename one of them",
                    other.file
                );
                return Err(StorageError::Folder {
                    path,
                    cause: io::Error::other(cause),
                });
            }
            filters.insert(
                name.clone(),
                Stored {
                    filter,
                    deadline,
                    is_dirty: false,
                    saved_as: Some(name),
                },
            );
        }
        changed.extend(
            old.rows
                .keys()
                .filter(|name| !rows.contains_key(*name))
                .cloned(),
        );
        let is_lost = |name: &&Name| {
            old.rows.get(*name).is_some_and(|row| {
                rows.get(*name)
                    .is_none_or(|found| found.fingerprint != row.fingerprint)
            })
        };
        let lost = changed.iter().filter(is_lost).cloned().collect();
        *self.manifest.lock() = Manifest { rows, ..old };
        Ok(Checkpoint {
            filters,
            log_id,
            changed,
            lost,
        })
    }

    fn claim(&self, _: &Filters, log_id: u64) -> Result<(), StorageError> {
        let mut manifest = self.manifest.lock();
        manifest.log_id = Some(log_id);
        at(&self.root, || self.commit(&manifest))
    }

    fn saves_every_filter(&self) -> bool {
        false
    }

    fn save(&self, images: Vec<Image>, log_id: Option<u64>) -> Result<(), StorageError> {
        self.ensure_owned()?;
        let mut manifest = self.manifest.lock();
        at(&self.root, || {
            let staging_id = new_id()?;
            let staging = self.staging(staging_id);
            fs::create_dir_all(&staging)?;
            let rows = self.stage(&staging, images, &manifest)?;
            let files = list(&staging)?;
            sync_all(&staging, &files)?;
            self.displace_strangers(&files, &manifest)?;
            *manifest = Manifest {
                log_id,
                staging_id,
                rows,
            };
            self.commit(&manifest)?;
            self.move_into_place(&staging)
        })
    }

    fn lost_files(&self) -> Vec<Name> {
        let is_lost =
            |row: &Row| fingerprint(&self.root.join(&row.file)).ok() != Some(Some(row.fingerprint));
        let rows = &self.manifest.lock().rows;
        rows.iter()
            .filter(|(_, row)| is_lost(row))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn needs_repair(&self) -> bool {
        !self.private().join(MANIFEST).exists()
    }

    fn ensure_owned(&self) -> Result<(), StorageError> {
        at(&self.root, || {
            match FileId::of(&fs::metadata(&self.root)?) == FileId::of(&self.lock.metadata()?) {
                true => Ok(()),
                false => Err(io::Error::other(
                    "the folder was replaced while it was served",
                )),
            }
        })
    }
}

impl Drop for Folder {
    /// Closing is not enough while a child process that is starting has a copy of the handle.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// The names in a folder, in order.
fn list(folder: &Path) -> io::Result<Vec<String>> {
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

/// Writes a file that is no more open to others than the one that it will replace, or the filter's last.
fn write_filter(path: &Path, filter: &AnyFilter, earlier: [PathBuf; 2]) -> io::Result<()> {
    let file = File::create_new(path)?;
    let [replaced, last] = earlier.map(|path| if_found(fs::metadata(path)));
    let found = replaced?.into_iter().chain(last?);
    if let Some(permissions) = found.map(|old| old.permissions()).reduce(stricter) {
        file.set_permissions(permissions)?;
    }
    filter
        .write_to(BufWriter::new(Paced { file, unsynced: 0 }))
        .map_err(io::Error::other)
}

#[cfg(unix)]
fn stricter(one: Permissions, other: Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;
    Permissions::from_mode(one.mode() & other.mode())
}

#[cfg(not(unix))]
fn stricter(one: Permissions, other: Permissions) -> Permissions {
    if one.readonly() { one } else { other }
}

struct Paced {
    file: File,
    unsynced: usize,
}

impl Write for Paced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced >= SYNC_BYTES {
            sync_file(&self.file)?;
            self.unsynced = 0;
        }
        let written = self.file.write(&bytes[..bytes.len().min(SYNC_BYTES)])?;
        self.unsynced += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn sync_all(folder: &Path, files: &[String]) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if files.len() > MANY_FILES {
        return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    }
    for file in files {
        // Windows syncs only a file that is open for writing, and Unix may not let one be opened so.
        sync_file(
            &File::options()
                .read(true)
                .write(cfg!(windows))
                .open(folder.join(file))?,
        )?;
    }
    sync_folder(folder)
}
