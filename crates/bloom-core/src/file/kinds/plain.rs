//! A plain filter is one table.

use std::io::{Read, Write};
use std::path::Path;

use crate::file::contents::Bits;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::table::Table;
use crate::{BloomFilter, Digester, HashStrategy};

impl<S: HashStrategy> BloomFilter<S> {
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

impl<S: HashStrategy> Save for BloomFilter<S> {
    fn contents(&self) -> Contents<'_> {
        let table = &self.table;
        let header = Header::new(Kind::Plain, &self.digester, table.goal, table.item_count);
        Contents::single(header, table.shape, Bits::Still(&table.lines))
    }
}

impl<S: HashStrategy> Load for BloomFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Plain;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        let table = loaded.into_table();
        Ok(Self { digester, table })
    }
}

impl Loaded {
    pub(in crate::file) fn into_table(self) -> Table {
        self.into_tables().next().expect("a file has a table")
    }
}
