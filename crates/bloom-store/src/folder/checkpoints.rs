//! A folder as the place of a store's checkpoints.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use bloom_core::file::{Cause, if_found};
use bloom_strategies::AnyFilter;
use parking_lot::Mutex;

use super::files::{Files, recover_manifest};
use super::fingerprint::Fingerprint;
use super::manifest::{Manifest, Row};
use super::names::{EXTENSION, name_of};
use super::place::{ATTACHMENT_PREFIX, Place, list};
use crate::disk::{Checkpoint, Disk, Filters, Stored, Update};
use crate::error::at;
use crate::{Loading, Name, StorageError};

pub(super) struct Folder {
    place: Arc<Place>,
    files: Mutex<Files>,
}

impl Folder {
    pub(super) fn new(place: Arc<Place>) -> Self {
        let files = Mutex::new(Files::new(Arc::clone(&place), Manifest::default()));
        Self { place, files }
    }

    /// The names of the files that may be filters.
    fn candidates(&self, loading: &Loading) -> Result<Vec<String>, StorageError> {
        let root = &self.place.root;
        let mut files = at(root, || list(root))?;
        files.retain(|file| match fs::metadata(root.join(file)) {
            Ok(found) if found.is_file() && !file.starts_with('.') => {
                loading.expect(found.len());
                true
            }
            _ => false,
        });
        Ok(files)
    }

    /// Loads the file, unless it is plainly not meant to be a filter.
    fn load_file(&self, file: &str, loading: &Loading) -> Result<Option<AnyFilter>, StorageError> {
        let path = self.place.root.join(file);
        match loading.open(&path).and_then(AnyFilter::from_reader) {
            Ok(filter) => Ok(Some(filter)),
            Err(error)
                if matches!(error.cause(), Cause::NotAFilter) && !file.ends_with(EXTENSION) =>
            {
                log::warn!("{}: {error}, so it is not served", path.display());
                Ok(None)
            }
            Err(error) => Err(StorageError::unreadable(&path, error)),
        }
    }
}

impl Disk for Folder {
    fn load(&self, accepts_loss: bool, loading: &Loading) -> Result<Checkpoint, StorageError> {
        let root = &self.place.root;
        let saved = recover_manifest(&self.place)?;
        let mark = self.place.backup_mark();
        if saved.is_none() && mark.exists() {
            let cause =
                "this is a backup that was never finished; make it again, or remove the folder";
            return at(root, || Err(io::Error::other(cause)));
        }
        let mut checkpoint = Checkpoint {
            log_id: saved.as_ref().map(|manifest| manifest.log_id),
            ..Checkpoint::default()
        };
        let mut manifest = saved.unwrap_or_default();
        let saved_rows = std::mem::take(&mut manifest.rows).into_iter();
        let mut expected = BTreeMap::from_iter(saved_rows.map(|row| (row.1.file.clone(), row)));

        for file in self.candidates(loading)? {
            let path = root.join(&file);
            let filter = match self.load_file(&file, loading) {
                Err(error) if accepts_loss && error.is_salvageable() => {
                    let aside = at(&path, || self.place.displace(&file))?;
                    log::warn!("{error}; it is now {}, and not served", aside.display());
                    checkpoint.is_outdated |= expected.remove(&file).is_some();
                    None
                }
                loaded => loaded?,
            };
            let Some(filter) = filter else { continue };
            let fingerprint = at(&path, || Fingerprint::of(&path))?;
            let (name, deadline) = match expected.remove(&file) {
                Some((name, row)) if row.fingerprint.hash == fingerprint.hash => {
                    (name, row.deadline)
                }
                Some((name, _)) => {
                    checkpoint.lost.insert(name.clone());
                    (name, None)
                }
                None => {
                    checkpoint.changed.insert(name_of(&file));
                    (name_of(&file), None)
                }
            };
            let row = Row {
                file,
                fingerprint,
                deadline,
            };
            if let Some(other) = manifest.rows.insert(name.clone(), row) {
                let other = other.file;
                let cause = format!("{other} has the same name as a filter; rename one of them");
                return at(&path, || Err(io::Error::other(cause)));
            }
            checkpoint.filters.insert(name, Stored { filter, deadline });
        }
        for (name, saved) in expected.into_values() {
            match (
                manifest.rows.get_mut(&name),
                checkpoint.filters.get_mut(&name),
            ) {
                // Someone renamed the file to another spelling of the filter's name, such as `%61` for `a`.
                (Some(row), Some(stored)) if row.fingerprint.hash == saved.fingerprint.hash => {
                    (row.deadline, stored.deadline) = (saved.deadline, saved.deadline);
                }
                _ => _ = checkpoint.lost.insert(name),
            }
        }
        checkpoint.changed.extend(checkpoint.lost.iter().cloned());
        checkpoint.is_outdated |= !checkpoint.changed.is_empty();

        at(&mark, || if_found(fs::remove_file(&mark)))?;
        *self.files.lock() = Files::new(Arc::clone(&self.place), manifest);
        Ok(checkpoint)
    }

    fn claim(&self, _: &Filters, log_id: u64) -> Result<(), StorageError> {
        at(&self.place.root, || self.files.lock().claim(log_id))
    }

    fn saves_every_filter(&self) -> bool {
        false
    }

    fn save(&self, mut update: Update, log_id: Option<u64>) -> Result<(), StorageError> {
        self.ensure_owned()?;
        // Each filter thaws as soon as it is written, so the small ones should not wait for the large.
        (update.images).sort_by_key(|image| image.filter.as_ref().map(|it| it.byte_count));
        let files = &mut *self.files.lock();
        at(&self.place.root, || {
            let mut staging = files.begin()?;
            staging.deleted = update.deleted;
            for image in update.images {
                let Some(snapshot) = image.filter else {
                    staging.deadlines.push((image.name, image.deadline));
                    continue;
                };
                let names = (image.name, image.renamed_from);
                files.stage(&mut staging, names, image.deadline, |file| {
                    snapshot.wait().write_to(file).map_err(io::Error::other)
                })?;
            }
            files.commit(staging, log_id)
        })
    }

    fn ensure_owned(&self) -> Result<(), StorageError> {
        self.place.ensure_owned()
    }

    fn needs_repair(&self) -> bool {
        !self.place.manifest.exists()
    }

    fn lost_files(&self, limit: usize) -> Vec<Name> {
        self.files.lock().lost(limit)
    }

    fn attachment(&self, id: u64) -> Option<PathBuf> {
        Some(self.place.attachment(id))
    }

    fn remove_other_attachments(&self, needed: &[PathBuf]) {
        // Errors are ignored, as a leftover attachment only takes up room.
        let found = self.place.private_entries(ATTACHMENT_PREFIX);
        for path in found.iter().flatten().filter(|path| !needed.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}
