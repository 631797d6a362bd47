//! Writing a filter.

use std::io::{self, Write};
use std::path::Path;
use std::vec::Vec;

use super::checksum::{RUN_BYTES, add_parts, seal};
use super::codec::MAX_HEADER_BYTES;
use super::header::TableHeader;
use super::{Cause, FileError, Header, Lock};
use crate::Shape;
use crate::memory::Line;
use crate::table::Table;

const RUN_LINES: usize = RUN_BYTES / size_of::<Line>();

/// A filter that can be saved. Every kind is one.
pub trait Save {
    /// What a file of this filter holds.
    fn contents(&self) -> Contents<'_>;
}

/// A filter of any kind, borrowed to be written.
pub struct Contents<'a> {
    pub(super) header: Header,
    tables: Vec<Bits<'a>>,
}

pub(super) enum Bits<'a> {
    Still(&'a [Line]),
    /// These may change at any moment, so each run is copied before it is checksummed and written.
    #[cfg(target_has_atomic = "64")]
    Shared(&'a [crate::atomic::SharedLine]),
}

impl<'a> Contents<'a> {
    pub(super) fn new(mut header: Header, tables: &'a [Table]) -> Self {
        header.tables.extend(tables.iter().map(|table| TableHeader {
            shape: table.shape,
            item_count: table.item_count,
        }));
        let tables = tables.iter().map(|table| Bits::Still(&table.lines));
        Self {
            header,
            tables: tables.collect(),
        }
    }

    pub(super) fn single(header: Header, shape: Shape, bits: Bits<'a>) -> Self {
        Self {
            header: header.with_one_table(shape),
            tables: [bits].into(),
        }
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
        for table in &self.tables {
            table.for_each_run(|run| {
                add_parts(&mut checksums, bytemuck::cast_slice(run));
                out.write_all(bytemuck::cast_slice(run))
            })?;
        }
        checksums.push(seal(&header, &checksums));
        out.write_all(checksums.as_flattened())?;
        out.flush()
    }
}

impl Bits<'_> {
    fn for_each_run(&self, mut take: impl FnMut(&[Line]) -> io::Result<()>) -> io::Result<()> {
        match self {
            Self::Still(lines) => lines.chunks(RUN_LINES).try_for_each(&mut take),
            #[cfg(target_has_atomic = "64")]
            Self::Shared(lines) => {
                let mut copy = Vec::new();
                lines.chunks(RUN_LINES).try_for_each(|run| {
                    copy.clear();
                    copy.extend(run.iter().map(|line| line.load()));
                    take(&copy)
                })
            }
        }
    }
}
