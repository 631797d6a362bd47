//! A scalable filter is its stages, oldest first.

use std::io::{Read, Write};
use std::path::Path;

use super::CHECKED;
use crate::file::header::TableHeader;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::model::Goal;
use crate::scalable::Chain;
use crate::scalable::schedule::Schedule;
use crate::{Digester, HashStrategy, Layout, ScalableFilter};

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
        let chain = loaded.into_chain();
        Ok(Self { digester, chain })
    }
}

impl Loaded {
    pub(in crate::file) fn into_chain(self) -> Chain {
        let (goal, item_count) = (self.header.goal.expect(CHECKED), self.header.item_count);
        Chain::from_stages(goal, self.into_tables().collect(), item_count).expect(CHECKED)
    }
}

/// Whether each stage is large enough for the keys that the schedule gives it. The next stage is
/// sized from those, so a false capacity would otherwise have one insert allocate gigabytes.
pub(super) fn are_on_schedule(goal: Goal, stages: &[TableHeader]) -> bool {
    Schedule::new(goal).is_ok_and(|mut schedule| {
        stages.iter().all(|TableHeader { shape, .. }| {
            let is_met = |goal: Goal| shape.bit_count() as f64 >= goal.least_bits();
            shape.layout() == Layout::Lines && schedule.advance().is_ok_and(is_met)
        })
    })
}
