//! A scalable filter is its stages, oldest first.

use std::io::{Read, Write};
use std::path::Path;

use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::scalable::Chain;
use crate::{Digester, Error, HashStrategy, ScalableFilter};

impl<S: HashStrategy> ScalableFilter<S> {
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

impl<S: HashStrategy> Save for ScalableFilter<S> {
    fn contents(&self) -> Contents<'_> {
        let (chain, goal) = (&self.chain, Some(self.chain.schedule.goal));
        let header = Header::new(Kind::Scalable, &self.digester, goal, chain.item_count);
        Contents::new(header, &chain.stages)
    }
}

impl<S: HashStrategy> Load for ScalableFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Scalable;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        let chain = loaded.into_chain()?;
        Ok(Self { digester, chain })
    }
}

impl Loaded {
    pub(in crate::file) fn into_chain(self) -> Result<Chain, Cause> {
        let goal = self.header.goal.ok_or(Error::NeedsCapacity)?;
        let item_count = self.header.item_count;
        Chain::from_stages(goal, self.into_tables().collect(), item_count).map_err(Cause::damaged)
    }
}
