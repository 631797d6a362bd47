//! Which parts of a mapped file have passed their checksums.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::vec::Vec;

use memmap2::Mmap;

use super::checksum::{Checksum, PART_BYTES, bad_part, checksum, unseal};
use super::{Cause, Header};
use crate::Digest;
use crate::shape::LINE_BYTES;

const PART_LINES: usize = PART_BYTES / LINE_BYTES as usize;

/// The flags publish no data, since the bytes that they vouch for never change: relaxed atomics do.
pub(super) struct Parts {
    pub(super) header: Header,
    map: Arc<Mmap>,
    tables: Vec<TableParts>,
    checksums_start: usize,
    unverified_tables: AtomicUsize,
}

struct TableParts {
    bytes: Range<usize>,
    /// The place of the table's first part among those of the file.
    first: usize,
    verified: Vec<AtomicBool>,
    unverified: AtomicUsize,
}

impl Parts {
    pub(super) fn new(header: Header, map: Arc<Mmap>) -> Result<Self, Cause> {
        if map.len() as u64 != header.file_bytes() {
            return Err(Cause::damaged("its length changed as it was opened"));
        }
        let checksums_start = map.len() - header.trailer_bytes() as usize;
        unseal(&header, &map[checksums_start..])?;

        let (mut start, mut first, mut tables) = (header.encoded_bytes(), 0, Vec::new());
        for bytes in header.table_bytes() {
            let (end, count) = (
                start + bytes as usize,
                (bytes as usize).div_ceil(PART_BYTES),
            );
            tables.push(TableParts {
                bytes: start..end,
                first,
                verified: (0..count).map(|_| AtomicBool::new(false)).collect(),
                unverified: count.into(),
            });
            (start, first) = (end, first + count);
        }
        Ok(Self {
            header,
            map,
            unverified_tables: tables.len().into(),
            tables,
            checksums_start,
        })
    }

    pub(super) fn table_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.tables.iter().map(|table| table.bytes.clone())
    }

    #[inline]
    pub(super) fn all_verified(&self) -> bool {
        self.unverified_tables.load(Relaxed) == 0
    }

    /// Verifies every part that a lookup of one of `digests` can read.
    pub(super) fn verify_for(&self, digests: &[u64]) -> Result<(), Cause> {
        for (index, table) in self.tables.iter().enumerate() {
            if table.unverified.load(Relaxed) == 0 {
                continue;
            }
            let shape = self.header.tables[index].shape;
            for &digest in digests {
                for probe in shape.probes(Digest::from_bits(digest)) {
                    let part = probe.line as usize / PART_LINES;
                    if !table.verified[part].load(Relaxed) {
                        self.verify(index, part)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn verify_all(&self) -> Result<(), Cause> {
        for (index, table) in self.tables.iter().enumerate() {
            for (part, verified) in table.verified.iter().enumerate() {
                if !verified.load(Relaxed) {
                    self.verify(index, part)?;
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn verify(&self, index: usize, part: usize) -> Result<(), Cause> {
        let table = &self.tables[index];
        let rest = &self.map[table.bytes.clone()][part * PART_BYTES..];
        let stored: &[Checksum] = self.map[self.checksums_start..].as_chunks().0;
        if checksum(&rest[..rest.len().min(PART_BYTES)]) != stored[table.first + part] {
            return Err(bad_part(table.first + part));
        }
        if rest.len() <= PART_BYTES {
            self.header.ensure_clear_padding(index, rest)?;
        }
        // Two threads may verify one part; only one counts it.
        if !table.verified[part].swap(true, Relaxed) && table.unverified.fetch_sub(1, Relaxed) == 1
        {
            self.unverified_tables.fetch_sub(1, Relaxed);
        }
        Ok(())
    }
}
