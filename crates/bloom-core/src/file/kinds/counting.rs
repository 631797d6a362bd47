//! A counting filter is one table, with several lines of counters for each line of its shape.

use std::io::{Read, Write};
use std::path::Path;

use crate::counting::counters::Counters;
use crate::file::contents::Bits;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::{CountingFilter, Digester, HashStrategy};

impl<S: HashStrategy> CountingFilter<S> {
    /// Replaces the file at `path`, atomically and durably. See [`Lock::save`](crate::file::Lock::save).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Reads a saved filter and checks every byte. `strategy` must be the one that made it.
    pub fn load(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.load(strategy)
    }

    /// Writes the bytes that [`save`](Self::save) puts in a file.
    pub fn write_to(&self, writer: impl Write) -> Result<(), FileError> {
        self.contents().write_to(writer)
    }

    /// Like [`load`](Self::load), from a stream that ends where the filter does.
    pub fn read_from(reader: impl Read, strategy: S) -> Result<Self, FileError> {
        Reader::new(reader)?.load(strategy)
    }
}

impl<S: HashStrategy> Save for CountingFilter<S> {
    fn contents(&self) -> Contents<'_> {
        let counters = &self.counters;
        let header = Header::new(
            Kind::Counting,
            &self.digester,
            counters.goal,
            counters.item_count,
        );
        Contents::single(header, counters.shape, Bits::Still(&counters.lines))
    }
}

impl<S: HashStrategy> Load for CountingFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Counting;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        let Loaded { header, mut lines } = loaded;
        let counters = Counters {
            shape: header.tables[0].shape,
            goal: header.goal,
            lines: lines.swap_remove(0),
            item_count: header.item_count,
        };
        Ok(Self { digester, counters })
    }
}
