//! An atomic filter is stored as a plain one, so each loads the other's files.

use std::io::{Read, Write};
use std::path::Path;

use crate::file::contents::Bits;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::{AtomicFilter, BloomFilter, Digester, HashStrategy};

impl<S: HashStrategy> AtomicFilter<S> {
    /// Replaces the file at `path`, atomically and durably. See [`Lock::save`](crate::file::Lock::save).
    ///
    /// Other threads may go on inserting. The file is a plain filter with every key whose insert
    /// finished before this call.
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

impl<S: HashStrategy> Save for AtomicFilter<S> {
    fn contents(&self) -> Contents<'_> {
        let header = Header::new(Kind::Plain, &self.digester, self.goal, self.item_count());
        Contents::single(header, self.shape, Bits::Shared(&self.lines))
    }
}

impl<S: HashStrategy> Load for AtomicFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Plain;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        BloomFilter::assemble(digester, loaded).map(Self::from)
    }
}
