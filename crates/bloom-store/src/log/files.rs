//! Logs in real files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bloom_core::file::{FileId, if_found, sync_file, sync_folder};

use crate::disk::{LogFile, Logs, Slot};

/// The logs `STEM.wal`, `STEM.wal-next` and `STEM.wal-draft`.
pub(crate) struct LogFiles {
    stem: PathBuf,
}

impl LogFiles {
    pub(crate) fn beside(stem: &Path) -> Self {
        Self { stem: stem.into() }
    }

    fn folder(&self) -> &Path {
        self.stem.parent().unwrap_or(&self.stem)
    }
}

impl Logs for LogFiles {
    fn path(&self, slot: Slot) -> PathBuf {
        let mut path = self.stem.clone().into_os_string();
        path.push(match slot {
            Slot::Current => ".wal",
            Slot::Next => ".wal-next",
            Slot::Draft => ".wal-draft",
        });
        path.into()
    }

    fn read(&self, slot: Slot) -> io::Result<Option<Vec<u8>>> {
        if_found(fs::read(self.path(slot)))
    }

    fn create(&self, slot: Slot) -> io::Result<Box<dyn LogFile>> {
        // It may have been deleted with the log.
        fs::create_dir_all(self.folder())?;
        self.remove(slot)?;
        let mut options = File::options();
        // Digests confirm a guess at a key far more surely than the filter's bits do.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // Appending keeps the length true, so that a log that someone has emptied is noticed.
        let file = options
            .append(true)
            .create_new(true)
            .open(self.path(slot))?;
        Ok(Box::new(OpenLog {
            id: FileId::of(&file.metadata()?),
            file,
            length: 0,
            paths: [slot, Slot::Current].map(|slot| self.path(slot)),
        }))
    }

    fn promote(&self, slot: Slot) -> io::Result<()> {
        fs::rename(self.path(slot), self.path(Slot::Current))
    }

    fn remove(&self, slot: Slot) -> io::Result<()> {
        if_found(fs::remove_file(self.path(slot))).map(drop)
    }

    fn sync_folder(&self) -> io::Result<()> {
        sync_folder(self.folder())
    }
}

struct OpenLog {
    file: File,
    id: FileId,
    length: u64,
    /// Where it starts and where it is moved to. Looking in this order cannot miss it between the two.
    paths: [PathBuf; 2],
}

impl LogFile for OpenLog {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        sync_file(&self.file)
    }

    fn is_in_place(&self) -> io::Result<bool> {
        for path in &self.paths {
            if let Some(found) = if_found(fs::metadata(path))?
                && FileId::of(&found) == self.id
            {
                return Ok(found.len() == self.length);
            }
        }
        Ok(false)
    }
}
