//! Writing a folder that can be served, from the files of filters that arrive one by one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use bloom_core::file::Reader;

use super::files::{Files, Staging, recover_manifest};
use super::place::{PRIVATE, Place, list};
use crate::error::at;
use crate::{Name, StorageError};

/// A folder of filters that is being written. It holds no filter in memory.
///
/// An earlier backup in the folder stays whole until [`finish`](Self::finish) replaces it in one step.
/// If there was none, the folder cannot be served until then.
pub struct Backup {
    /// Declared first, so that its files are removed while the folder is still locked.
    staging: Staging,
    files: Files,
    place: Arc<Place>,
    names: BTreeSet<Name>,
    has_failed: bool,
}

impl Backup {
    /// Starts a backup in the folder at `path`, which is made if it is missing.
    ///
    /// # Errors
    ///
    /// If the folder cannot be written, or is neither empty nor an earlier backup. A backup that has
    /// been served may hold newer keys, so it no longer counts as one.
    pub fn begin(path: impl AsRef<Path>) -> Result<Self, StorageError> {
        let path = path.as_ref();
        let place = Arc::new(Place::lock(path)?);
        at(path, || {
            let is_harmless = |entry: &String| [PRIVATE, "lost+found"].contains(&&**entry);
            if !place.backup_mark().exists()
                && (place.manifest.exists() || !list(&place.root)?.iter().all(is_harmless))
            {
                return Err(io::Error::other(
                    "the folder is not empty, and is not an earlier backup that has never been \
                     served; choose a new folder",
                ));
            }
            fs::create_dir_all(&place.private)?;
            File::create(place.backup_mark())
        })?;
        let earlier = recover_manifest(&place)?.unwrap_or_default();
        let mut files = Files::new(Arc::clone(&place), earlier);
        Ok(Self {
            staging: at(path, || files.begin())?,
            files,
            place,
            names: BTreeSet::new(),
            has_failed: false,
        })
    }

    /// Copies and checks the file of the filter `name`. `file` must end where the filter does, and
    /// `deadline` is in [Unix milliseconds](crate::unix_millis).
    ///
    /// # Errors
    ///
    /// If the bytes are not one whole filter or cannot be written, or the name came before. The backup
    /// then cannot be finished.
    pub fn add(
        &mut self,
        name: &[u8],
        deadline: Option<u64>,
        file: impl Read,
    ) -> Result<(), StorageError> {
        let copy = |to: &mut dyn Write| {
            let checked = Reader::new(Tee(file, to)).and_then(Reader::verify);
            checked.map(drop).map_err(io::Error::other)
        };
        let (name, deadline) = (Name::from(name), deadline.map(|deadline| deadline.max(1)));
        self.names.insert(name.clone());
        let staged = (self.files).stage(&mut self.staging, (name.clone(), None), deadline, copy);
        self.has_failed |= staged.is_err();
        let named = |error| io::Error::other(format!("\"{}\": {error}", name.escape_ascii()));
        at(&self.place.root, || staged.map_err(named))
    }

    /// Durably puts the new filters in place of any earlier backup.
    ///
    /// # Errors
    ///
    /// If the folder cannot be written, or an [`add`](Self::add) failed.
    pub fn finish(mut self) -> Result<(), StorageError> {
        let deleted = self
            .files
            .names()
            .filter(|name| !self.names.contains(*name));
        self.staging.deleted = deleted.cloned().collect();
        at(&self.place.root, || match self.has_failed {
            true => Err(io::Error::other("a filter is missing from the backup")),
            false => self.files.commit(self.staging, None),
        })
    }
}

/// Writes whatever is read.
struct Tee<'a, R>(R, &'a mut dyn Write);

impl<R: Read> Read for Tee<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.write_all(&buffer[..count])?;
        Ok(count)
    }
}
