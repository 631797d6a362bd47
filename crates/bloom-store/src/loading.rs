//! Watching a store's start from another thread, and stopping it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bloom_core::file::{Cause, FileError, Reader};

/// How far a store has got in reading its files, which can take minutes.
#[derive(Debug, Default)]
pub struct Loading {
    read_bytes: AtomicU64,
    total_bytes: AtomicU64,
    is_stopped: AtomicBool,
}

impl Loading {
    /// The bytes read so far, and the bytes to read. The second figure rises when a log is found.
    pub fn progress(&self) -> (u64, u64) {
        let total = self.total_bytes.load(Relaxed);
        (self.read_bytes.load(Relaxed).min(total), total)
    }

    /// Makes the store give up with [`Stopped`](crate::StorageError::Stopped). No change is lost.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub(crate) fn expect(&self, bytes: u64) {
        self.total_bytes.fetch_add(bytes, Relaxed);
    }

    /// Counts the bytes that are read from `source`, and fails its reads after a stop.
    pub(crate) fn watch<R: Read>(&self, source: R) -> BufReader<Watched<'_, R>> {
        BufReader::new(Watched(source, self))
    }

    /// Starts to read a filter's file. An error does not name the path.
    pub(crate) fn open(&self, path: &Path) -> Result<Reader<impl Read + use<'_>>, FileError> {
        Reader::new(self.watch(File::open(path).map_err(Cause::Io)?))
    }
}

pub(crate) struct Watched<'a, R>(R, &'a Loading);

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_stopped() {
            return Err(io::Error::other("the start was stopped"));
        }
        let count = self.0.read(buffer)?;
        self.1.read_bytes.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl<R: Seek> Seek for Watched<'_, R> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.0.seek(place)
    }
}
