//! Writing a large file without holding up the log.

use std::fs::File;
use std::io::{self, Write};

use bloom_core::file::sync_file;

const SYNC_BYTES: usize = 4 << 20;

/// A file that is synced every few megabytes, since a sync of the log may have to wait for all the
/// unsynced bytes on its disk.
pub(super) struct Paced {
    pub(super) file: File,
    unsynced: usize,
}

impl Paced {
    pub(super) fn new(file: File) -> Self {
        Self { file, unsynced: 0 }
    }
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
