//! Telling whether a filter's file is still the one that was saved.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use bloom_core::file::{FileId, if_found};
use twox_hash::XxHash3_64;

/// How much is hashed at each end of a filter's file. That covers the header and the last checksum.
const END_BYTES: u64 = 4096;

#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    /// Differs for files with other contents, and is the same for a copy.
    pub(super) hash: u64,
    /// While the file's metadata matches this stamp, the file need not be read.
    stamp: Option<(FileId, u64, Option<SystemTime>)>,
}

impl Fingerprint {
    pub(super) fn stored(hash: u64) -> Self {
        Self { hash, stamp: None }
    }

    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let (length, end_bytes) = (metadata.len(), metadata.len().min(END_BYTES));
        let mut ends = vec![0; 2 * end_bytes as usize];
        let (first, last) = ends.split_at_mut(end_bytes as usize);
        file.read_exact(first)?;
        file.seek(SeekFrom::Start(length - end_bytes))?;
        file.read_exact(last)?;
        Ok(Self {
            hash: XxHash3_64::oneshot_with_seed(length, &ends),
            stamp: Some(stamp(&metadata)),
        })
    }

    /// Whether the file at `path` has this fingerprint, or `None` if there is no file.
    pub(super) fn matches(&self, path: &Path) -> io::Result<Option<bool>> {
        if_found(fs::metadata(path).and_then(|metadata| {
            Ok(self.stamp == Some(stamp(&metadata)) || self.hash == Self::of(path)?.hash)
        }))
    }
}

fn stamp(file: &Metadata) -> (FileId, u64, Option<SystemTime>) {
    (FileId::of(file), file.len(), file.modified().ok())
}
