//! Logs in real files.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bloom_core::file::{FileId, if_found, sync_file, sync_folder};

use crate::disk::{LogFile, Logs, Slot, Source};

/// Zeros that are written ahead of the records. A sync that leaves the file's length alone needs no
/// write of metadata, and took 27 µs of CPU against 45 on ext4.
static PADDING: [u8; 64 << 10] = [0; _];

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

    fn open(&self, slot: Slot) -> io::Result<Option<Box<dyn Source>>> {
        if_found(File::open(self.path(slot)).map(|file| Box::new(file) as _))
    }

    fn create(&self, slot: Slot) -> io::Result<Box<dyn LogFile>> {
        // The folder may be new, or may have been deleted with the log.
        fs::create_dir_all(self.folder())?;
        self.remove(slot)?;
        let mut options = File::options();
        // The log is private, since its digests confirm a guessed key far more surely than a filter does.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(self.path(slot))?;
        Ok(Box::new(OpenLog {
            created: file.metadata()?,
            file,
            end: 0,
            length: 0,
            was_cut: false,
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
        // A folder that is not there has no names to lose.
        if_found(sync_folder(self.folder())).map(drop)
    }
}

struct OpenLog {
    file: File,
    /// Tells this file from another that has taken its name.
    created: Metadata,
    /// Where the next record goes.
    end: u64,
    /// The file's length, with the padding.
    length: u64,
    /// Whether someone has truncated the file.
    was_cut: bool,
    /// The log's first path and the one that it is renamed to. A search in this order cannot miss
    /// the log during the rename.
    paths: [PathBuf; 2],
}

impl OpenLog {
    /// The length of the file at `path`, if that file is this log.
    fn length_at(&self, path: &Path) -> io::Result<Option<u64>> {
        // Once a file's times have been asked for, Linux gives the next write a new time, and the next
        // sync then writes the inode too. On ext4 that took 50 µs of CPU a sync, against 33.
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
            use std::os::unix::fs::MetadataExt;
            let wanted = StatxFlags::INO | StatxFlags::SIZE;
            if let Ok(found) = statx(CWD, path, AtFlags::empty(), wanted) {
                let device = makedev(found.stx_dev_major, found.stx_dev_minor);
                let is_ours = (device, found.stx_ino) == (self.created.dev(), self.created.ino());
                return Ok(is_ours.then_some(found.stx_size));
            }
        }
        let found = fs::metadata(path)?;
        Ok((FileId::of(&found) == FileId::of(&self.created)).then_some(found.len()))
    }
}

impl LogFile for OpenLog {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.end + bytes.len() as u64;
        if end >= self.length {
            // This write would give a file that someone has truncated its expected length again.
            self.was_cut |= self.file.metadata()?.len() < self.length;
            self.length = end;
        }
        self.end = end;
        self.file.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        if self.end == self.length {
            self.file.write_all(&PADDING)?;
            self.file.seek(SeekFrom::Start(self.end))?;
            self.length += PADDING.len() as u64;
        }
        match cfg!(target_os = "linux") {
            true => self.file.sync_data(),
            false => sync_file(&self.file),
        }
    }

    fn is_in_place(&self) -> io::Result<bool> {
        for path in &self.paths {
            if let Some(length) = if_found(self.length_at(path))?.flatten() {
                return Ok(length == self.length && !self.was_cut);
            }
        }
        Ok(false)
    }
}
