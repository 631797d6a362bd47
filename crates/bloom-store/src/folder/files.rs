//! Replacing many files as one checkpoint.
//!
//! The changed filters are written to a staging folder under their final names. Replacing the manifest,
//! which names that folder and the files to remove, is the commit. The files are then moved into place,
//! and after a crash the next start finishes the move.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bloom_core::file::{if_found, sync_file, sync_folder};

use super::fingerprint::Fingerprint;
use super::manifest::{Manifest, Row};
use super::names::file_of;
use super::paced::Paced;
use super::place::{Place, STAGING_PREFIX, list};
use crate::error::at;
use crate::log::journal::new_id;
use crate::{Name, StorageError};

/// Past this many files, one sync of their file system is far quicker than a sync of each.
#[cfg(target_os = "linux")]
const MANY_FILES: usize = 256;

/// The filters' files, as the last checkpoint left them.
pub(super) struct Files {
    place: Arc<Place>,
    manifest: Manifest,
    /// The manifest's file names, in lower case.
    taken: HashSet<String>,
    /// Whether a failure came between staging the manifest's files and having them all in place.
    is_unfinished: bool,
    /// The last name that [`lost`](Self::lost) checked.
    checked_up_to: Option<Name>,
}

/// A checkpoint that is being written. Dropping it before the commit removes its files.
pub(super) struct Staging {
    id: u64,
    folder: PathBuf,
    /// The rows of the files in `folder`.
    rows: Vec<(Name, Row)>,
    /// The filters of which only the deadline changed.
    pub(super) deadlines: Vec<(Name, Option<u64>)>,
    pub(super) deleted: Vec<Name>,
    is_committed: bool,
}

impl Files {
    pub(super) fn new(place: Arc<Place>, manifest: Manifest) -> Self {
        let taken = manifest.rows.values().map(|row| row.file.to_lowercase());
        Self {
            place,
            taken: taken.collect(),
            manifest,
            is_unfinished: false,
            checked_up_to: None,
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.manifest.rows.keys()
    }

    /// Durably writes `log_id` into the manifest.
    pub(super) fn claim(&mut self, log_id: u64) -> io::Result<()> {
        self.manifest.log_id = Some(log_id);
        write_manifest(&self.place, &self.manifest)
    }

    pub(super) fn begin(&mut self) -> io::Result<Staging> {
        // After a failure, the manifest on disk may name the last staging folder. That checkpoint
        // cannot be undone, so it is completed first.
        if self.is_unfinished {
            self.finish()?;
        }
        let id = new_id()?;
        let folder = self.place.staging(id);
        fs::create_dir_all(&folder)?;
        Ok(Staging {
            id,
            folder,
            rows: Vec::new(),
            deadlines: Vec::new(),
            deleted: Vec::new(),
            is_committed: false,
        })
    }

    /// Has `write` fill the new file of the filter `name`. The new file gets the permissions of the
    /// file that it replaces, or of the filter's file before a rename, whichever are stricter.
    pub(super) fn stage(
        &self,
        staging: &mut Staging,
        (name, renamed_from): (Name, Option<Name>),
        deadline: Option<u64>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let saved_file = |name: &Name| self.manifest.rows.get(name).map(|row| row.file.clone());
        let file = saved_file(&name).unwrap_or_else(|| file_of(&name, &self.taken));
        let path = staging.folder.join(&file);
        let new = File::create_new(&path)?;
        let mut permissions = Vec::new();
        for old in renamed_from
            .and_then(|name| saved_file(&name))
            .iter()
            .chain([&file])
        {
            let old = if_found(fs::metadata(self.place.root.join(old)))?;
            permissions.extend(old.map(|old| old.permissions()));
        }
        if let Some(permissions) = permissions.into_iter().reduce(stricter) {
            new.set_permissions(permissions)?;
        }
        let mut writer = BufWriter::new(Paced::new(new));
        write(&mut writer)?;
        writer.flush()?;
        let row = Row {
            file,
            fingerprint: Fingerprint::of(&path)?,
            deadline,
        };
        staging.rows.push((name, row));
        Ok(())
    }

    pub(super) fn commit(&mut self, mut staging: Staging, log_id: Option<u64>) -> io::Result<()> {
        staging.sync()?;
        for (name, row) in &staging.rows {
            self.displace_stranger(name, &row.file)?;
        }
        for name in &staging.deleted {
            if let Some(row) = self.manifest.rows.get(name) {
                self.displace_stranger(name, &row.file)?;
            }
        }

        (staging.is_committed, self.is_unfinished) = (true, true);
        let manifest = &mut self.manifest;
        (manifest.log_id, manifest.staging_id) = (log_id, staging.id);
        for name in &staging.deleted {
            if let Some(row) = manifest.rows.remove(name) {
                self.taken.remove(&row.file.to_lowercase());
                manifest.removed.push(row.file);
            }
        }
        for (name, deadline) in staging.deadlines.drain(..) {
            (manifest.rows.entry(name)).and_modify(|row| row.deadline = deadline);
        }
        for (name, row) in staging.rows.drain(..) {
            self.taken.insert(row.file.to_lowercase());
            manifest.rows.insert(name, row);
        }
        self.finish()
    }

    /// Checks `limit` files, from where the last call ended, and names those that were replaced or removed.
    pub(super) fn lost(&mut self, limit: usize) -> Vec<Name> {
        let rows = &self.manifest.rows;
        let start = self.checked_up_to.take().map_or(Unbounded, Excluded);
        let in_turn = rows.range::<Name, _>((start, Unbounded)).chain(rows);
        let mut lost = Vec::new();
        for (name, row) in in_turn.take(limit.min(rows.len())) {
            let path = self.place.root.join(&row.file);
            if !matches!(row.fingerprint.matches(&path), Ok(Some(true))) {
                lost.push(name.clone());
            }
            self.checked_up_to = Some(name.clone());
        }
        lost
    }

    fn finish(&mut self) -> io::Result<()> {
        write_manifest(&self.place, &self.manifest)?;
        move_into_place(&self.place, &mut self.manifest)?;
        self.is_unfinished = false;
        Ok(())
    }

    /// Moves aside any file that someone else has put where the filter `name` has its `file`.
    fn displace_stranger(&self, name: &Name, file: &str) -> io::Result<()> {
        let path = self.place.root.join(file);
        let is_stranger = match self.manifest.rows.get(name) {
            Some(row) => row.fingerprint.matches(&path)? == Some(false),
            None => path.try_exists()?,
        };
        if is_stranger {
            let aside = self.place.displace(file)?;
            log::warn!(
                "{} was changed while it was served, and is now {}",
                path.display(),
                aside.display()
            );
        }
        Ok(())
    }
}

impl Staging {
    fn sync(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.rows.len() > MANY_FILES {
            return Ok(rustix::fs::syncfs(File::open(&self.folder)?)?);
        }
        for (_, row) in &self.rows {
            // Windows syncs only a file that is open for writing, which Unix permissions may forbid.
            let mut options = File::options();
            let options = options.read(true).write(cfg!(windows));
            sync_file(&options.open(self.folder.join(&row.file))?)?;
        }
        sync_folder(&self.folder)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !self.is_committed {
            // If this fails, the next start removes the folder.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// Reads the manifest, puts its files in place, and removes the files of unfinished checkpoints.
pub(super) fn recover_manifest(place: &Place) -> Result<Option<Manifest>, StorageError> {
    let mut manifest = at(&place.manifest, || {
        let bytes = if_found(fs::read(&place.manifest))?;
        bytes.as_deref().map(Manifest::decode).transpose()
    })?;
    at(&place.private, || {
        if let Some(manifest) = &mut manifest {
            // A killed server may have renamed the manifest and not synced the folder.
            sync_folder(&place.private)?;
            move_into_place(place, manifest)?;
        }
        let leftovers = place.private_entries(STAGING_PREFIX)?;
        leftovers.into_iter().try_for_each(fs::remove_dir_all)
    })?;
    Ok(manifest)
}

fn write_manifest(place: &Place, manifest: &Manifest) -> io::Result<()> {
    let draft = place.private.join("manifest-draft");
    let mut file = File::create(&draft)?;
    file.write_all(&manifest.encode())?;
    sync_file(&file)?;
    // The files that the manifest names must be durable before the manifest is.
    sync_folder(&place.root)?;
    sync_folder(&place.private)?;
    fs::rename(draft, &place.manifest)?;
    sync_folder(&place.private)
}

fn move_into_place(place: &Place, manifest: &mut Manifest) -> io::Result<()> {
    let staging = place.staging(manifest.staging_id);
    if let Some(files) = if_found(list(&staging))? {
        let remove = |file: &str| if_found(fs::remove_file(place.root.join(file))).map(drop);
        manifest.removed.iter().try_for_each(|file| remove(file))?;
        for file in files {
            match is_empty(&staging.join(&file))? {
                // Version 1 of the manifest staged an empty file for each file to remove.
                true => remove(&file)?,
                false => fs::rename(staging.join(&file), place.root.join(&file))?,
            }
        }
        sync_folder(&place.root)?;
        fs::remove_dir_all(staging)?;
        sync_folder(&place.private)?;
    }
    manifest.removed = Vec::new();
    Ok(())
}

fn is_empty(file: &Path) -> io::Result<bool> {
    Ok(fs::metadata(file)?.len() == 0)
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
