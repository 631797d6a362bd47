//! Writing a filter.

use std::io::{self, Write};
use std::path::Path;
use std::vec::Vec;

use super::checksum::{RUN_BYTES, add_parts, seal};
use super::codec::MAX_HEADER_BYTES;
use super::header::TableHeader;
use super::{Cause, FileError, Header, Lock};
use crate::table::Table;

/// A filter that can be saved. Every kind is one.
pub trait Save {
    /// What a file of this filter holds.
    fn contents(&self) -> Contents<'_>;
}

/// A filter of any kind, borrowed to be written.
pub struct Contents<'a> {
    pub(super) header: Header,
    pub(super) tables: Vec<&'a [u8]>,
}

impl<'a> Contents<'a> {
    pub(super) fn new(header: Header, tables: impl IntoIterator<Item = &'a Table>) -> Self {
        let mut contents = Self {
            header,
            tables: Vec::new(),
        };
        for table in tables {
            contents.header.tables.push(TableHeader {
                shape: table.shape,
                item_count: table.item_count,
            });
            contents.tables.push(table.bytes());
        }
        contents
    }

    /// Says in the header that the log with this id belongs to the file.
    /// See [`LogOwner`](super::LogOwner).
    #[must_use]
    pub fn with_log(mut self, log_id: u64) -> Self {
        self.header.log_id = Some(log_id);
        self
    }

    /// Replaces the file at `path` as [`Lock::save`] does, waiting for its other writers.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        Lock::acquire(path)?.replace(self)
    }

    /// Writes the bytes of a file to `writer`, and flushes it. It needs no buffer.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), FileError> {
        Ok(self.write(&mut writer).map_err(Cause::Io)?)
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = self.header.encode();
        if header.len() > MAX_HEADER_BYTES || self.header.identity.name.ends_with('\0') {
            let reason = "the strategy's name cannot be stored: it nears 64 KiB or ends in NUL";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
        }
        out.write_all(&header)?;
        let mut checksums = Vec::new();
        for run in self.tables.iter().flat_map(|table| table.chunks(RUN_BYTES)) {
            add_parts(&mut checksums, run);
            out.write_all(run)?;
        }
        checksums.push(seal(&header, &checksums));
        out.write_all(checksums.as_flattened())?;
        out.flush()
    }
}
