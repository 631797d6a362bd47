//! The filter that can remove keys.

use core::convert::Infallible;

use super::backend::{Combine, Create, Lookup, Update, assert_one_answer_each, drive};
use super::generic::Filter;
use super::plain::BloomFilter;
use super::traits::Remove;
use crate::cpu::Simd;
use crate::engine::{
    Decrement, Increment, Overflow, PLANES, SHORT_BATCH, TestCounters, visit_many, visit_one,
};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digests, HashStrategy};
use crate::key::Key;
use crate::sizing::{Config, Headroom, LINE_WORDS, Layout, SPLIT_WORDS, Shape, Stats};
use crate::storage::{Block, Bytes, Memory, Table};

/// A filter that can [`remove`](Filter::remove) keys, in four times the memory of a plain one.
///
/// | Method | Does |
/// |---|---|
/// | [`new(capacity, rate, strategy)`](#method.new), [`with_config(config, strategy)`](#method.with_config) | Make an empty filter |
/// | [`insert(&key)`](#method.insert), [`insert_many(&keys)`](#method.insert_many) | Add keys |
/// | [`remove(&key)`](#method.remove) | Undoes one insert |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`merge(&other)`](#method.merge) | Adds the keys of a filter with the same settings |
/// | [`is_full()`](#method.is_full), [`stats()`](#method.stats) | Tell whether it still keeps its rate |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
///
/// Each bit becomes a counter, so a key that was inserted twice must be removed twice. Counts are
/// exact. Those past 15 take about 30 bytes each, beside the table.
///
/// ```
/// use bloom_core::CountingFilter;
/// use bloom_xxhash::Xxh3;
///
/// let mut online = CountingFilter::new(1_000, 0.01, Xxh3::default())?;
/// online.insert_many(&["alice", "bob"]);
/// assert!(online.remove("alice"));
/// assert!(!online.contains("alice") && online.contains("bob"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type CountingFilter<S> = Filter<S, Counting>;

/// The backend of a [`CountingFilter`]: one table of counters. Its item count is the inserts made,
/// less the removals that found their key.
#[derive(Clone)]
pub struct Counting<M = Memory> {
    pub(crate) table: Table<M>,
    pub(crate) overflow: Overflow,
    headroom: Headroom,
}

impl<S: HashStrategy> CountingFilter<S> {
    /// Undoes one insert of `key`. Returns `false`, and changes nothing, if it is certainly absent.
    ///
    /// **Remove only what you inserted.** Removing a key that was never inserted, or more often
    /// than it was, can lose other keys: if it is a false positive, its counters are theirs.
    #[inline(always)]
    pub fn remove<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        let digest = self.digest(key);
        self.backend.remove(self.digester.simd, digest)
    }

    /// Removes every key, and sets `was_there[i]` to what a loop of [`remove`](Self::remove) would
    /// have returned for `keys[i]`. Its warning applies.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    pub fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) {
        assert_one_answer_each(keys, was_there);
        let Ok(()) = drive::<_, _, _, Infallible>(
            (&self.digester, &mut self.backend, SHORT_BATCH),
            (keys, was_there),
            |backend, simd, digest| Ok(backend.remove(simd, digest)),
            |backend, keys, was_there| {
                backend.remove_many(keys.simd(), keys, was_there);
                Ok(())
            },
        );
    }

    /// A plain filter with the same answers, in a quarter of the memory.
    ///
    /// # Errors
    ///
    /// If the memory is refused.
    pub fn snapshot(&self) -> Result<BloomFilter<S>, Error>
    where
        S: Clone,
    {
        self.plain_copy(|bits| {
            for (index, line) in Block::all_mut(bits).iter_mut().enumerate() {
                *line = self.backend.plain_line(index);
            }
        })
    }

    /// The size and layout of the plain filter whose bits these counters stand for.
    pub fn shape(&self) -> Shape {
        self.backend.table.shape
    }
}

impl<S: HashStrategy> Remove for CountingFilter<S> {
    type Error = Infallible;

    #[inline(always)]
    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Infallible> {
        Ok(Self::remove(self, key))
    }

    fn remove_many<K: Key>(
        &mut self,
        keys: &[K],
        was_there: &mut [bool],
    ) -> Result<(), Infallible> {
        Self::remove_many(self, keys, was_there);
        Ok(())
    }
}

impl Config {
    /// The memory that a [`CountingFilter`] made from this takes.
    ///
    /// # Errors
    ///
    /// Those of [`shape`](Self::shape).
    pub fn counting_byte_count(&self) -> Result<u64, Error> {
        Ok(self.shape()?.byte_count() * PLANES)
    }
}

impl<M: Bytes> Counting<M> {
    pub(crate) fn new(table: Table<M>, overflow: Overflow) -> Self {
        Self {
            headroom: table.headroom(),
            table,
            overflow,
        }
    }

    /// A cache line of the plain filter that has the same keys.
    fn plain_line(&self, line: usize) -> Block<LINE_WORDS> {
        let counters = TestCounters(&self.table.cells);
        match self.table.shape.layout {
            Layout::Split => {
                bytemuck::cast([0, 1].map(|half| counters.plain::<SPLIT_WORDS>(2 * line + half)))
            }
            _ => counters.plain(line),
        }
    }
}

impl Counting {
    #[inline(always)]
    fn remove(&mut self, simd: Simd, digest: u64) -> bool {
        let Table { shape, cells, .. } = &mut self.table;
        let was_there = visit_one(simd, shape, Decrement(cells, &mut self.overflow), digest);
        self.count_out(was_there.into());
        was_there
    }

    #[inline]
    fn remove_many(&mut self, simd: Simd, digests: &mut dyn Digests, was_there: &mut [bool]) {
        let Table { shape, cells, .. } = &mut self.table;
        let decrement = Decrement(cells, &mut self.overflow);
        visit_many(simd, shape, decrement, digests, was_there);
        self.count_out(was_there.iter().filter(|&&there| there).count());
    }

    #[inline(always)]
    fn count_out(&mut self, keys: usize) {
        self.table.item_count = self.table.item_count.saturating_sub(keys as u64);
        self.headroom.reset();
    }
}

impl Create for Counting {
    fn create(config: &Config) -> Result<Self, Error> {
        let table = Table::new(config.shape()?, config.goal(), PLANES)?;
        Ok(Self::new(table, Overflow::default()))
    }
}

impl<M: Bytes> Lookup for Counting<M> {
    fn kind(&self) -> Kind {
        Kind::Counting
    }

    fn config(&self) -> Config {
        self.table.config()
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        let Table { shape, cells, .. } = &self.table;
        visit_one(simd, shape, TestCounters(cells), digest)
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        let Table { shape, cells, .. } = &self.table;
        visit_many(simd, shape, TestCounters(cells), digests, answers);
    }

    fn stats(&self) -> Stats {
        let fill = self.table.fill_of(|line| self.plain_line(line));
        Stats {
            byte_count: self.byte_count(),
            ..fill.stats(self.item_count())
        }
    }

    fn item_count(&self) -> u64 {
        self.table.item_count
    }

    fn byte_count(&self) -> u64 {
        self.table.shape.byte_count() * PLANES
    }

    #[inline]
    fn room(&self, wanted: u64) -> u64 {
        (self.headroom).room(wanted, self.table.item_count, || self.stats())
    }

    fn is_empty(&self) -> bool {
        self.table.is_clear()
    }
}

impl Update for Counting {
    type Error = Infallible;

    #[inline(always)]
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Infallible> {
        self.table.count(1);
        let Table { shape, cells, .. } = &mut self.table;
        Ok(visit_one(
            simd,
            shape,
            Increment(cells, &mut self.overflow),
            digest,
        ))
    }

    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Infallible> {
        self.table.count(digests.count() as u64);
        let Table { shape, cells, .. } = &mut self.table;
        let increment = Increment(cells, &mut self.overflow);
        visit_many(simd, shape, increment, digests, was_new);
        Ok(())
    }

    fn clear(&mut self) {
        self.table.clear();
        self.overflow = Overflow::default();
        self.headroom.reset();
    }
}

impl Combine for Counting {
    fn merge(&mut self, _: Simd, other: &Self) -> Result<(), Error> {
        self.table.shape.ensure_same(&other.table.shape)?;
        let (ours, theirs) = (
            &mut self.table.cells,
            (&other.overflow, &*other.table.cells),
        );
        match self.table.shape.layout {
            Layout::Split => self.overflow.merge::<SPLIT_WORDS>(ours, theirs),
            _ => self.overflow.merge::<LINE_WORDS>(ours, theirs),
        }
        self.table.count(other.table.item_count);
        self.headroom.reset();
        Ok(())
    }
}

impl<M: Bytes> PartialEq for Counting<M> {
    fn eq(&self, other: &Self) -> bool {
        self.table == other.table && self.overflow == other.overflow
    }
}
