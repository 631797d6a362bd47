//! The filter that grows.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::backend::{Combine, Create, Lookup, Update};
use super::generic::Filter;
use super::insert::in_blocks;
use super::plain::combine;
use super::traits::Insert;
use crate::cpu::Simd;
use crate::engine::{
    BLOCK, SHORT_BATCH, Search, Selection, Set, find_many, find_one, visit_many, visit_one,
};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digests, HashStrategy};
use crate::key::Key;
use crate::sizing::{Config, Schedule, Stats};
use crate::storage::{Block, Bytes, Memory, Table};

/// A filter for an unknown number of keys: it grows, and the rate holds at every size.
///
/// | Method | Does |
/// |---|---|
/// | [`new(first_capacity, rate, strategy)`](#method.new), [`with_config(config, strategy)`](#method.with_config) | Make an empty filter |
/// | [`insert(&key)`](#method.insert), [`insert_many(&keys)`](#method.insert_many), [`try_extend(keys)`](#method.try_extend) | Add keys. They fail if the filter cannot grow |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`stats()`](#method.stats) | Gives its size and state |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
///
/// It is a chain of plain filters, its stages. The capacity that it is made with is that of the
/// first, by default at least 64. When the newest is full, another doubles the capacity, or follows
/// [`Config::growth`]. Repeated keys take no room. A lookup visits every stage, so a first capacity
/// near the truth is faster than a tiny one.
///
/// Two such filters merge only while each has one stage, and all their keys fit it.
///
/// ```
/// use bloom_core::ScalableFilter;
/// use bloom_xxhash::Xxh3;
///
/// let mut seen = ScalableFilter::new(100, 0.001, Xxh3::default())?;
/// seen.try_extend(0..100_000u64)?;
/// assert!(seen.contains(&99_999));
/// assert!(seen.stats().estimated_rate < 0.001);
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type ScalableFilter<S> = Filter<S, Scalable>;

/// The backend of a [`ScalableFilter`]: a chain of tables.
#[derive(Clone)]
pub struct Scalable<M = Memory> {
    /// Oldest first, and never empty. A stage's item count is that of the keys that were new to
    /// the whole chain. Only the last stage takes keys.
    pub(crate) stages: Vec<Table<M>>,
    /// Has been advanced past the last of `stages`, so its next goal is for the next growth.
    pub(crate) schedule: Schedule,
    /// The stages that come next, allocated ahead of need.
    reserved: VecDeque<Table<M>>,
    /// The inserts made, repeats included.
    item_count: u64,
}

impl<S: HashStrategy> ScalableFilter<S> {
    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    ///
    /// # Errors
    ///
    /// If the filter must grow and cannot: the system refuses the memory, or the keys are too many
    /// for the rate (over 2.5 billion at 1e-9). Nothing is then changed.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        Insert::insert(self, key)
    }

    /// Adds every key, several times faster than a loop of [`insert`](Self::insert).
    ///
    /// # Errors
    ///
    /// As for `insert`. Just the keys before the failed growth have then been added.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        Insert::insert_many(self, keys)
    }

    /// Like [`insert_many`](Self::insert_many), and sets `was_new[i]` to whether `keys[i]` was
    /// added: of a key that is repeated, only the first is new.
    ///
    /// # Errors
    ///
    /// As for `insert_many`. The answers hold after an error too.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        Insert::insert_many_new(self, keys, was_new)
    }

    /// [`insert_many`](Self::insert_many) for an iterator, which is read ahead of the inserts.
    ///
    /// # Errors
    ///
    /// As for `insert_many`. [`Extend`] could not report them.
    pub fn try_extend<K: Key>(&mut self, keys: impl IntoIterator<Item = K>) -> Result<(), Error> {
        let failure = OnceCell::new();
        let keys = keys.into_iter().take_while(|_| failure.get().is_none());
        in_blocks(keys, |block| {
            if let Err(error) = Insert::insert_many(self, block) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Adds every key, even if the filter cannot grow. The newest stage then takes more keys than it
    /// was sized for, and **the rate no longer holds**. This is for keys that must not be lost, as
    /// when a log is replayed.
    pub fn force_many<K: Key>(&mut self, keys: &[K]) {
        let before = self.backend.item_count;
        if self.insert_many(keys).is_ok() {
            return;
        }
        for key in keys {
            let (simd, digest) = (self.digester.simd, self.digest(key));
            if !self.backend.contains(simd, digest) {
                self.backend.add_to_newest(simd, digest);
            }
        }
        self.backend.item_count = before.saturating_add(keys.len() as u64);
    }

    /// Allocates now what `new_keys` more distinct keys need, so that inserting them cannot fail.
    ///
    /// # Errors
    ///
    /// If the filter cannot grow that far.
    pub fn reserve(&mut self, new_keys: u64) -> Result<(), Error> {
        self.growth_bytes(new_keys)?;
        let (mut schedule, wanted) = self.backend.after_reserved(new_keys)?;
        while schedule.capacity < wanted {
            self.backend.reserved.push_back(next_stage(&mut schedule)?);
        }
        Ok(())
    }

    /// The memory that [`reserve`](Self::reserve) would allocate.
    ///
    /// # Errors
    ///
    /// If the keys are too many for the rate.
    pub fn growth_bytes(&self, new_keys: u64) -> Result<u64, Error> {
        let (schedule, wanted) = self.backend.after_reserved(new_keys)?;
        schedule.bytes_until(wanted)
    }

    /// The number of stages, which starts at one.
    pub fn stage_count(&self) -> usize {
        self.backend.stages.len()
    }

    /// The distinct keys that the present stages hold when they are full.
    pub fn current_capacity(&self) -> u64 {
        self.backend.schedule.capacity
    }
}

fn next_stage(schedule: &mut Schedule) -> Result<Table, Error> {
    let goal = schedule.advance()?;
    Table::new(goal.shape(schedule.choice)?, Some(goal), 1)
}

impl<M> Scalable<M> {
    /// Puts a chain together from its stages, and gives each the goal that the schedule has for it.
    pub(crate) fn new(
        config: &Config,
        mut stages: Vec<Table<M>>,
        item_count: u64,
    ) -> Result<Self, Error> {
        let mut schedule = Schedule::new(config)?;
        for stage in &mut stages {
            stage.goal = Some(schedule.advance()?);
        }
        Ok(Self {
            stages,
            schedule,
            reserved: VecDeque::new(),
            item_count,
        })
    }

    /// The statistics of the whole chain, which is never full, from those of its stages. The
    /// capacity is the first one, and the hash count that of the newest stage.
    pub(crate) fn stats_from(&self, stages: impl Iterator<Item = Stats>) -> Stats {
        let whole = stages.reduce(|older, newer| Stats {
            bit_count: older.bit_count + newer.bit_count,
            set_bit_count: older.set_bit_count + newer.set_bit_count,
            byte_count: older.byte_count + newer.byte_count,
            estimated_distinct: older.estimated_distinct + newer.estimated_distinct,
            estimated_rate: older.estimated_rate
                + newer.estimated_rate * (1.0 - older.estimated_rate),
            ..newer
        });
        Stats {
            capacity: Some(self.schedule.goal.capacity),
            rate: Some(self.schedule.goal.rate),
            item_count: self.item_count,
            is_full: false,
            grows: true,
            ..whole.expect("a chain has a stage")
        }
    }

    /// The new keys that fit before the next growth.
    #[inline]
    fn room(&self) -> u64 {
        let newest = &self.stages[self.stages.len() - 1];
        let capacity = newest.goal.map_or(0, |goal| goal.capacity);
        capacity.saturating_sub(newest.item_count)
    }

    /// The schedule past the reserved stages, and the capacity that `new_keys` more need.
    fn after_reserved(&self, new_keys: u64) -> Result<(Schedule, u64), Error> {
        let mut schedule = self.schedule;
        let wanted = (schedule.capacity - self.room()).saturating_add(new_keys);
        for _ in &self.reserved {
            schedule.advance()?;
        }
        Ok((schedule, wanted))
    }
}

impl Scalable {
    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        let mut schedule = self.schedule;
        let stage = match self.reserved.pop_front() {
            Some(stage) => schedule.advance().map(|_| stage),
            None => next_stage(&mut schedule),
        };
        self.stages.push(stage?);
        self.schedule = schedule;
        Ok(())
    }

    #[inline]
    fn newest(&mut self) -> &mut Table {
        self.stages.last_mut().expect("a chain has a stage")
    }

    #[inline]
    fn add_to_newest(&mut self, simd: Simd, digest: u64) {
        let newest = self.newest();
        newest.count(1);
        visit_one(simd, &newest.shape, Set::<true>(&mut newest.cells), digest);
    }

    #[inline]
    fn insert_block(
        &mut self,
        simd: Simd,
        (search, unknown): (&mut Search, &mut Selection),
        digests: &[u64],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        // The newest stage need not be searched, since inserting into it reports repeats anyway.
        // But if the block might not fit there, that stage is searched too, to count the new keys
        // first.
        let searched = self.stages.len() - usize::from(digests.len() as u64 <= self.room());
        let found = &mut [false; BLOCK][..digests.len()];
        search.find(simd, &self.stages[..searched], digests, found);
        unknown.select(digests, found, false);
        was_new.fill(false);

        if unknown.digests().len() as u64 > self.room() {
            for (was_new, &digest) in was_new.iter_mut().zip(digests) {
                *was_new = self.insert(simd, digest)?;
            }
            return Ok(());
        }
        let (newest, added) = (self.newest(), &mut found[..unknown.digests().len()]);
        let set = Set::<true>(&mut newest.cells);
        visit_many(simd, &newest.shape, set, &mut unknown.digests(), added);
        newest.count(added.iter().filter(|&&added| added).count() as u64);
        for (place, &added) in unknown.places().zip(&*added) {
            was_new[place] = added;
        }
        self.item_count = self.item_count.saturating_add(digests.len() as u64);
        Ok(())
    }
}

impl Create for Scalable {
    fn create(config: &Config) -> Result<Self, Error> {
        let mut chain = Self::new(config, Vec::new(), 0)?;
        chain.grow()?;
        Ok(chain)
    }
}

impl<M: Bytes> Lookup for Scalable<M> {
    fn kind(&self) -> Kind {
        Kind::Scalable
    }

    fn config(&self) -> Config {
        self.schedule.config()
    }

    #[inline]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        find_one(simd, &self.stages, digest)
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        find_many(simd, &self.stages, digests, answers);
    }

    /// A batch is started anew for each stage.
    #[inline]
    fn short_batch(&self) -> usize {
        3 * SHORT_BATCH
    }

    fn stats(&self) -> Stats {
        self.stats_from(self.stages.iter().map(Table::stats))
    }

    fn item_count(&self) -> u64 {
        self.item_count
    }

    fn byte_count(&self) -> u64 {
        self.stages
            .iter()
            .map(|stage| stage.shape.byte_count())
            .sum()
    }
}

impl Update for Scalable {
    type Error = Error;

    const CAN_FAIL: bool = true;

    #[inline]
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Error> {
        let is_new = !self.contains(simd, digest);
        if is_new {
            if self.room() == 0 {
                self.grow()?;
            }
            self.add_to_newest(simd, digest);
        }
        self.item_count = self.item_count.saturating_add(1);
        Ok(is_new)
    }

    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        let (mut search, mut unknown) = (Search::new(), Selection::new());
        let mut unwanted = [false; BLOCK];
        digests.for_each_block(&mut [0; BLOCK], |place, digests| {
            let was_new = was_new.get_mut(place).unwrap_or(&mut unwanted);
            self.insert_block(simd, (&mut search, &mut unknown), digests, was_new)
        })
    }

    fn clear(&mut self) {
        let mut stages = core::mem::take(&mut self.stages);
        stages.truncate(1);
        stages[0].clear();
        *self = Self::new(&self.config(), stages, 0).expect("the chain began with this stage");
    }
}

impl Combine for Scalable {
    fn merge(&mut self, simd: Simd, other: &Self) -> Result<(), Error> {
        const TOO_MANY: Error = Error::Unsupported {
            reason: "scalable filters merge only while all their keys fit the first stage",
        };
        let ([ours], [theirs]) = (&mut self.stages[..], &other.stages[..]) else {
            return Err(TOO_MANY);
        };
        ours.shape.ensure_same(&theirs.shape)?;
        let lines = [&ours.cells, &theirs.cells].map(|cells| Block::all(cells));
        let union = ours.fill_of(|line| lines[0][line] | lines[1][line]);
        let keys =
            (union.stats(ours.item_count.saturating_add(theirs.item_count))).needed_capacity();
        if keys > self.schedule.capacity {
            return Err(TOO_MANY);
        }
        combine(simd, ours, theirs, |a, b| a | b)?;
        ours.item_count = keys;
        self.item_count = self.item_count.saturating_add(other.item_count);
        Ok(())
    }
}

impl<M: Bytes> PartialEq for Scalable<M> {
    fn eq(&self, other: &Self) -> bool {
        self.stages == other.stages
    }
}
