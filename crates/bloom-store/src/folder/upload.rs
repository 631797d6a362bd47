//! A filter's file on its way into a folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use bloom_core::file::{sync_file, sync_folder};

use super::paced::Paced;
use super::place::Place;
use crate::log::journal::new_id;
use crate::plan::Attachment;

/// The file of a filter, which is written here and then [published](crate::FolderStore::publish).
///
/// The bytes go to the store's disk, and dropping the upload removes them. A write may wait for a sync.
pub struct Upload {
    file: Paced,
    attachment: Attachment,
    max_bytes: u64,
}

impl Upload {
    pub(super) fn new(place: &Place, max_bytes: u64) -> io::Result<Self> {
        let id = new_id()?;
        let (path, mut options) = (place.attachment(id), File::options());
        // Only the owner may read an upload, since it may replace a filter whose file is private.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        fs::create_dir_all(&place.private)?;
        let file = options.write(true).create_new(true).open(&path)?;
        Ok(Self {
            file: Paced::new(file),
            attachment: Attachment::new(id, path),
            max_bytes,
        })
    }

    pub(super) fn path(&self) -> &Path {
        self.attachment.path()
    }

    /// Makes the file durable, so that the log can name it.
    pub(super) fn seal(self, place: &Place) -> io::Result<Attachment> {
        sync_file(&self.file.file)?;
        sync_folder(&place.private)?;
        Ok(self.attachment)
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.attachment.bytes + bytes.len() as u64 > self.max_bytes {
            let limit = self.max_bytes;
            let cause = format!("the filter is larger than the memory limit of {limit} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let written = self.file.write(bytes)?;
        self.attachment.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
