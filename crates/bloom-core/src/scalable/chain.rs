//! The stages of a scalable filter, addressed by digest.

use alloc::vec::Vec;

use super::schedule::Schedule;
use crate::model::Goal;
use crate::pipeline::Source;
use crate::search::{Search, Selection, find_many, find_one, next_block, source_of};
use crate::table::Table;
use crate::walk::BLOCK;
use crate::{Digest, Error, Simd, Stats};

/// A scalable filter without its strategy.
#[derive(Clone)]
pub(crate) struct Chain {
    /// Oldest first, and never empty. A stage's item count is that of the keys that were new to
    /// the whole chain. Only the last stage takes keys.
    pub(crate) stages: Vec<Table>,
    /// Stands after the last stage.
    pub(crate) schedule: Schedule,
    /// The inserts made, repeats included.
    pub(crate) item_count: u64,
}

impl Chain {
    pub(crate) fn new(goal: Goal) -> Result<Self, Error> {
        let mut chain = Self {
            stages: Vec::new(),
            schedule: Schedule::new(goal)?,
            item_count: 0,
        };
        chain.grow()?;
        Ok(chain)
    }

    /// Puts a stored chain together. The schedule gives each stage its goal.
    pub(crate) fn from_stages(
        goal: Goal,
        mut stages: Vec<Table>,
        item_count: u64,
    ) -> Result<Self, Error> {
        let mut schedule = Schedule::new(goal)?;
        for stage in &mut stages {
            stage.goal = Some(schedule.advance()?);
        }
        Ok(Self {
            stages,
            schedule,
            item_count,
        })
    }

    #[inline]
    pub(crate) fn contains(&self, digest: Digest) -> bool {
        find_one(self.simd(), &self.stages, digest)
    }

    /// Says whether the digest was new.
    #[inline]
    pub(crate) fn insert(&mut self, digest: Digest) -> Result<bool, Error> {
        let is_new = !self.contains(digest);
        if is_new {
            if self.room() == 0 {
                self.grow()?;
            }
            self.newest().insert(digest);
        }
        self.count(1);
        Ok(is_new)
    }

    pub(crate) fn contains_many(&self, source: Source<'_>, answers: &mut [bool]) {
        find_many(&self.stages, source, answers);
    }

    /// Acts as a loop of [`insert`](Self::insert), and puts its answers in as much of `was_new`
    /// as there is.
    pub(crate) fn insert_many(
        &mut self,
        source: Source<'_>,
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        let (mut search, mut unknown, mut block) = (Search::new(), Selection::new(), [0; BLOCK]);
        let (mut answers, mut unwanted) = (was_new.chunks_mut(BLOCK), [false; BLOCK]);
        loop {
            let digests = next_block(source, &mut block);
            if digests.is_empty() {
                return Ok(());
            }
            let was_new = answers.next().unwrap_or(&mut unwanted[..digests.len()]);
            self.insert_block(&mut search, &mut unknown, digests, was_new)?;
        }
    }

    fn insert_block(
        &mut self,
        search: &mut Search,
        unknown: &mut Selection,
        digests: &[u64],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        // An insert into the newest stage finds its repeats by itself. Near a growth they are
        // sought first, to learn whether the rest fit.
        let searched = self.stages.len() - usize::from(digests.len() as u64 <= self.room());
        let found = &mut [false; BLOCK][..digests.len()];
        search.find(&self.stages[..searched], digests, found);
        unknown.select(digests, found, false);
        was_new.fill(false);

        if unknown.digests().len() as u64 > self.room() {
            for (was_new, &digest) in was_new.iter_mut().zip(digests) {
                *was_new = self.insert(Digest::from_bits(digest))?;
            }
            return Ok(());
        }
        let (newest, added) = (self.newest(), &mut found[..unknown.digests().len()]);
        newest.insert_many_new(&mut source_of(unknown.digests()), added);
        newest.count(added.iter().filter(|&&added| added).count() as u64);
        for (place, &added) in unknown.places().zip(&*added) {
            was_new[place] = added;
        }
        self.count(digests.len() as u64);
        Ok(())
    }

    /// Goes back to one empty stage.
    pub(crate) fn clear(&mut self) {
        let mut stages = core::mem::take(&mut self.stages);
        stages.truncate(1);
        stages[0].clear();
        *self = Self::from_stages(self.schedule.goal, stages, 0)
            .expect("the chain began with this goal and stage");
    }

    pub(crate) fn stats(&self) -> Stats {
        let stages = self.stages.iter().map(Table::stats);
        chain_stats(self.schedule.goal, stages, self.item_count)
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let mut schedule = self.schedule;
        let goal = schedule.advance()?;
        let mut stage = Table::new(goal.shape()?, Some(goal))?;
        stage.simd = self.stages.first().map_or(stage.simd, |first| first.simd);
        self.stages.push(stage);
        self.schedule = schedule;
        Ok(())
    }

    /// The new keys that fit before the next growth.
    #[inline]
    fn room(&self) -> u64 {
        let newest = &self.stages[self.stages.len() - 1];
        let capacity = newest.goal.map_or(0, |goal| goal.capacity);
        capacity.saturating_sub(newest.item_count)
    }

    #[inline]
    fn newest(&mut self) -> &mut Table {
        self.stages.last_mut().expect("a chain has a stage")
    }

    #[inline]
    fn simd(&self) -> Simd {
        self.stages[0].simd
    }

    #[inline]
    fn count(&mut self, inserts: u64) {
        self.item_count = self.item_count.saturating_add(inserts);
    }
}

/// The statistics of a chain, from those of its stages, oldest first.
pub(crate) fn chain_stats(
    goal: Goal,
    stages: impl Iterator<Item = Stats>,
    item_count: u64,
) -> Stats {
    let whole = stages.reduce(|older, newer| Stats {
        bit_count: older.bit_count + newer.bit_count,
        set_bit_count: older.set_bit_count + newer.set_bit_count,
        byte_count: older.byte_count + newer.byte_count,
        estimated_distinct: older.estimated_distinct + newer.estimated_distinct,
        estimated_rate: older.estimated_rate + newer.estimated_rate * (1.0 - older.estimated_rate),
        ..newer
    });
    Stats {
        capacity: Some(goal.capacity),
        rate: Some(goal.rate),
        item_count,
        is_full: false,
        ..whole.expect("a chain has a stage")
    }
}
