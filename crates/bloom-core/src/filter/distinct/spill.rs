//! Keeping points in a temporary file, to stay under a memory limit.
//!
//! Half the limit is for the buckets. Whenever they fill that half, each is appended to the file as a
//! sorted run. The other half is for reading a wave of buckets back.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{string::ToString, vec, vec::Vec};

use super::point::BUCKETS;
use crate::error::Error;

const POINT_BYTES: u64 = size_of::<u64>() as u64;

/// Merging a bucket's runs, or solving its shards, takes up to this many times its size.
const WORKING_COPIES: u64 = 4;

/// A page for every bucket is already 1 MiB.
const LEAST_LIMIT: u64 = 4 << 20;

/// Sorted, distinct points in the file.
#[derive(Clone, Copy)]
struct Run {
    offset: u64,
    points: usize,
}

pub(super) struct Spill {
    folder: PathBuf,
    /// The file has no name, so the system removes it however the process ends.
    file: Mutex<File>,
    file_bytes: u64,
    /// The runs of each bucket.
    runs: Vec<Vec<Run>>,
    /// The points that fit in half the limit.
    share: u64,
}

impl Spill {
    pub(super) fn new(limit: u64, folder: &Path) -> Result<Self, Error> {
        if limit < LEAST_LIMIT {
            let reason = "a build needs a memory limit of at least 4 MiB";
            return Err(Error::Unsupported { reason });
        }
        let file = tempfile::tempfile_in(folder).map_err(|cause| failure(folder, &cause))?;
        Ok(Self {
            folder: folder.into(),
            file: Mutex::new(file),
            file_bytes: 0,
            runs: vec![Vec::new(); BUCKETS],
            share: limit / 2 / POINT_BYTES,
        })
    }

    pub(super) fn is_due(&self, points_in_memory: usize) -> bool {
        points_in_memory as u64 >= self.share
    }

    pub(super) fn is_used(&self) -> bool {
        self.file_bytes > 0
    }

    /// How many buckets can be worked on at once, if the longest has `in_memory` points in memory.
    pub(super) fn widest_wave(&self, in_memory: usize) -> usize {
        let on_disk = |runs: &Vec<Run>| runs.iter().map(|run| run.points as u64).sum();
        let longest = self.runs.iter().map(on_disk).max().unwrap_or(0) + in_memory as u64;
        (self.share / (WORKING_COPIES * longest).max(1)).clamp(1, BUCKETS as u64) as usize
    }

    /// Appends a sorted run for each bucket from `first_bucket` on.
    pub(super) fn append(&mut self, first_bucket: usize, runs: &[Vec<u64>]) -> Result<(), Error> {
        let written = (first_bucket..)
            .zip(runs)
            .try_for_each(|(index, run)| self.write(index, run));
        written.map_err(|cause| failure(&self.folder, &cause))
    }

    /// Adds the points that the file has for `bucket` to `points`, which stay sorted and distinct.
    pub(super) fn merge_into(&self, bucket: usize, points: &mut Vec<u64>) -> Result<(), Error> {
        let (runs, mut distinct) = (&self.runs[bucket], points.len());
        for (number, &run) in (1..).zip(runs) {
            self.read(run, points)
                .map_err(|cause| failure(&self.folder, &cause))?;
            // Merging at each doubling keeps both the time and the repeats in memory in proportion.
            if points.len() >= 2 * distinct || number == runs.len() {
                points.sort();
                points.dedup();
                distinct = points.len();
            }
        }
        Ok(())
    }

    fn write(&mut self, bucket: usize, points: &[u64]) -> io::Result<()> {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.file_bytes))?;
        file.write_all(bytemuck::cast_slice(points))?;
        self.runs[bucket].push(Run {
            offset: self.file_bytes,
            points: points.len(),
        });
        self.file_bytes += points.len() as u64 * POINT_BYTES;
        Ok(())
    }

    fn read(&self, run: Run, points: &mut Vec<u64>) -> io::Result<()> {
        let start = points.len();
        points.resize(start + run.points, 0);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(run.offset))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut points[start..]))
    }
}

fn failure(folder: &Path, cause: &io::Error) -> Error {
    Error::Spill {
        folder: folder.display().to_string(),
        cause: cause.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Distinct;
    use super::*;

    #[test]
    fn a_write_that_fails_is_reported_and_nothing_is_built() -> Result<(), Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read_only = Mutex::new(File::open(&file).unwrap());
        let mut digests = Distinct::new()?;
        digests.spill = Some(Spill {
            file: read_only,
            ..Spill::new(LEAST_LIMIT, &std::env::temp_dir())?
        });
        (0..100_000).for_each(|digest| digests.insert(digest));
        digests.ensure_ok()?;
        (0..600_000).for_each(|digest| digests.insert(digest));

        let failure = digests.ensure_ok().unwrap_err();
        assert!(matches!(failure, Error::Spill { .. }), "{failure}");
        assert_eq!(digests.count(), Err(failure.clone()));
        assert_eq!(digests.drain(|_| Ok(())), Err(failure));
        Ok(())
    }
}
