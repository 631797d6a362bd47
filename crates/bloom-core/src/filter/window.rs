//! The filter that forgets.
//!
//! It has a table for each of the last three periods of half a window. A key goes into the table of
//! its period, which is emptied once two more have passed.

use core::convert::Infallible;
use core::time::Duration;

use super::backend::{Lookup, Update};
use super::clock::Clock;
use super::generic::Filter;
use crate::cpu::Simd;
use crate::engine::{
    GENERATIONS, Renew, Set, TestGenerations, visit_inlined, visit_many, visit_one,
};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Buffered, Digests, HashStrategy};
use crate::sizing::{Choice, Config, Goal, Headroom, LINE_WORDS, Shape, Stats};
use crate::storage::{Block, Bytes, Memory, Table};

/// A filter of the keys seen lately, such as in the last 24 hours, in fixed memory.
///
/// | Method | Does |
/// |---|---|
/// | [`new(capacity, rate, window, strategy)`](#method.new), [`with_config(config, window, strategy)`](#method.with_config) | Make an empty filter |
/// | [`insert(&key)`](#method.insert), [`insert_many(&keys)`](#method.insert_many) | Add keys, or renew them |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`set_time(since_epoch)`](#method.set_time) | Takes the time from you, not from a clock |
/// | [`is_full()`](#method.is_full), [`stats()`](#method.stats) | Tell whether it still keeps its rate |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
///
/// A key is present for at least the window after its last insert, and gone within one and a half
/// windows. The capacity is the distinct keys in any one window, however they are spread over it.
/// The item count and the statistics are those of what has not expired. Window filters do not merge.
///
/// Its time starts at the system's, and goes on by a clock that never jumps and counts the time
/// that the machine sleeps. Each call or batch reads that clock, until you supply the time with
/// [`set_time`](Filter::set_time). Without `std`, or in bare WebAssembly, you must.
///
/// A loaded filter keeps time as the saved one did. By the system's clock, keys expire while it is
/// stored, and a file from the future resumes at the present with its keys.
///
/// ```
/// use std::time::Duration;
/// use bloom_core::WindowFilter;
/// use bloom_xxhash::Xxh3;
///
/// let hours = |hours: u64| Duration::from_secs(hours * 3600);
/// let mut recent = WindowFilter::new(1_000, 0.01, hours(24), Xxh3::default())?;
/// recent.set_time(hours(100))?;
/// recent.insert("alice");
/// recent.set_time(hours(124))?;
/// assert!(recent.contains("alice"));
/// recent.set_time(hours(136))?;
/// assert!(!recent.contains("alice"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type WindowFilter<S> = Filter<S, Window>;

/// The backend of a [`WindowFilter`]: three tables and a clock.
#[derive(Clone)]
pub struct Window<M = Memory> {
    /// Newest first, all of one shape, and each with the goal of the whole.
    pub(crate) tables: [Table<M>; GENERATIONS],
    pub(crate) clock: Clock,
    goal: Goal,
    pub(crate) choice: Choice,
    /// Indexed by the number of live tables. A table can expire with no insert, which changes the
    /// room.
    headrooms: [Headroom; GENERATIONS + 1],
}

impl<S: HashStrategy> WindowFilter<S> {
    /// An empty filter for `capacity` distinct keys in each `window`, with `rate` as a ceiling on
    /// false positives.
    ///
    /// # Errors
    ///
    /// If the window is under a millisecond, the rate is out of reach, or the memory is refused.
    pub fn new(capacity: u64, rate: f64, window: Duration, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), window, strategy)
    }

    /// An empty filter with the capacity, rate, layout and key rules of `config`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), [`Error::NeedsCapacity`] for an exact or textbook size, and
    /// [`Error::Unsupported`] if `config` has a [window](Config::window) other than `window`.
    pub fn with_config(config: Config, window: Duration, strategy: S) -> Result<Self, Error> {
        Self::make(config, strategy, |config| {
            let ((goal, choice), clock) = (config.ceiling()?, Clock::new(window)?);
            let table = || Table::new(table_shape(config)?, Some(goal), 1);
            Ok(Window::new(
                [table()?, table()?, table()?],
                clock,
                goal,
                choice,
            ))
        })
    }

    /// Moves the filter's time up to `since_epoch`, where it stays until the next call: from now on
    /// it reads no clock, even after a save and a load. Only a new or cleared filter goes back to
    /// an earlier time than its own.
    ///
    /// # Errors
    ///
    /// Past the year 2554, as for milliseconds that were taken to be seconds.
    pub fn set_time(&mut self, since_epoch: Duration) -> Result<(), Error> {
        let is_unused = inserts(&self.backend.tables) == 0;
        self.backend.clock.supply(since_epoch, is_unused)
    }

    /// Goes back from [`set_time`](Self::set_time) to the system's clock, as when a replay has
    /// caught up. Keys that are too old by that clock expire.
    pub fn follow_system_clock(&mut self) {
        self.backend.clock.follow_system();
    }

    /// The filter's time, since the Unix epoch.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.backend.clock.now())
    }

    /// The least time for which a key stays.
    pub fn window(&self) -> Duration {
        self.backend.clock.window()
    }
}

impl Config {
    /// The memory that a [`WindowFilter`] made from this takes, whatever its window.
    ///
    /// # Errors
    ///
    /// The reason why none can be made.
    pub fn window_byte_count(&self) -> Result<u64, Error> {
        Ok(table_shape(self)?.byte_count() * GENERATIONS as u64)
    }
}

/// Each table has room for a whole window's keys, since they may come in one burst. Half the rate
/// is enough for three tables: two neighbours span one window, so together they give no more false
/// positives than one full table.
fn table_shape(config: &Config) -> Result<Shape, Error> {
    let (goal, choice) = config.ceiling()?;
    let rate = goal.rate / 2.0;
    Goal { rate, ..goal }.shape(choice)
}

fn inserts<M>(tables: &[Table<M>]) -> u64 {
    let counts = tables.iter().map(|table| table.item_count);
    counts.fold(0, u64::saturating_add)
}

impl<M: Bytes> Window<M> {
    pub(crate) fn new(
        tables: [Table<M>; GENERATIONS],
        clock: Clock,
        goal: Goal,
        choice: Choice,
    ) -> Self {
        Self {
            tables,
            clock,
            goal,
            choice,
            headrooms: core::array::from_fn(|_| Headroom::new(Some(goal.capacity))),
        }
    }

    /// The inserts in all the tables, expired or not.
    pub(crate) fn inserts(&self) -> u64 {
        inserts(&self.tables)
    }

    /// The tables that have not expired.
    #[inline]
    fn live(&self) -> &[Table<M>] {
        let expired = self.clock.periods_ended(self.clock.now());
        &self.tables[..GENERATIONS - expired.min(GENERATIONS as u64) as usize]
    }

    /// The visitor that looks a key up in the live tables, or `None` if all have expired. It always
    /// reads three tables, so the newest is repeated in place of any that has expired.
    #[inline(always)]
    fn finder(&self) -> Option<TestGenerations<'_>> {
        let live = self.live();
        let newest = live.first()?;
        Some(TestGenerations(
            [0, 1, 2].map(|age| &*live.get(age).unwrap_or(newest).cells),
        ))
    }
}

impl Window {
    /// Empties the tables that have expired, counts `keys` inserts, and returns the visitor that
    /// makes them.
    #[inline(always)]
    fn inserter(&mut self, keys: usize) -> (&Shape, Renew<'_>) {
        let periods = self.clock.advance();
        if periods > 0 {
            self.turn(periods);
        }
        let [newest, middle, oldest] = &mut self.tables;
        newest.count(keys as u64);
        let renew = Renew {
            newest: &mut newest.cells,
            older: [&middle.cells, &oldest.cells],
        };
        (&newest.shape, renew)
    }

    #[cold]
    fn turn(&mut self, periods: u64) {
        for _ in 0..periods.min(GENERATIONS as u64) {
            self.tables.rotate_right(1);
            // Clearing a table that was never written would make the system allocate its pages.
            if self.tables[0].item_count > 0 {
                self.tables[0].clear();
            }
        }
        self.headrooms.iter_mut().for_each(Headroom::reset);
    }
}

impl<M: Bytes> Lookup for Window<M> {
    fn kind(&self) -> Kind {
        Kind::Window
    }

    fn config(&self) -> Config {
        Config::chosen(self.goal, self.choice).window(self.clock.window())
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        let Some(finder) = self.finder() else {
            return false;
        };
        visit_one(simd, &self.tables[0].shape, finder, digest)
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        self.contains_inlined(simd, &mut Buffered::new(digests), answers);
    }

    /// Reads all three tables for every key. Skipping the older ones for a key that a newer one has
    /// took a third longer or more, both in the L3 cache and in main memory.
    #[inline(always)]
    fn contains_inlined(&self, simd: Simd, digests: &mut impl Digests, answers: &mut [bool]) {
        match self.finder() {
            Some(finder) => visit_inlined(simd, &self.tables[0].shape, finder, digests, answers),
            None => answers.fill(false),
        }
    }

    /// Each single call reads the clock, which costs more than the lookup.
    #[inline]
    fn short_batch(&self) -> usize {
        2
    }

    fn stats(&self) -> Stats {
        type Line = Block<LINE_WORDS>;
        let live = self.live();
        let stats_of = |subset: u32, start: Line, combine: fn(Line, Line) -> Line| {
            let chosen = (0..live.len()).filter(|index| subset >> index & 1 == 1);
            let fill = self.tables[0].fill_of(|line| {
                let lines = chosen.clone().map(|age| Block::all(&live[age].cells)[line]);
                lines.fold(start, combine)
            });
            fill.stats(0)
        };
        let subsets = 1..1u32 << live.len();
        // A key that keeps coming is in every table, so the tables share false positives, and their
        // rates cannot just be added. This uses inclusion and exclusion: a key passes several
        // tables exactly if it passes the AND of their bits.
        let rates = subsets.clone().map(|subset| {
            let rate = stats_of(subset, !Line::EMPTY, |a, b| a & b).estimated_rate;
            if subset.count_ones() % 2 == 1 {
                rate
            } else {
                -rate
            }
        });
        let estimated_rate = rates.fold(0.0, |sum, rate| sum + rate).clamp(0.0, 1.0);
        let item_count = inserts(live);
        Stats {
            bit_count: self.tables[0].shape.bit_count() * GENERATIONS as u64,
            set_bit_count: live.iter().map(|table| table.stats().set_bit_count).sum(),
            byte_count: self.byte_count(),
            item_count,
            estimated_rate,
            is_full: item_count > self.goal.capacity && estimated_rate > self.goal.rate,
            ..stats_of(subsets.end - 1, Line::EMPTY, |a, b| a | b)
        }
    }

    fn item_count(&self) -> u64 {
        inserts(self.live())
    }

    fn byte_count(&self) -> u64 {
        self.tables[0].shape.byte_count() * GENERATIONS as u64
    }

    #[inline]
    fn room(&self, wanted: u64) -> u64 {
        let live = self.live();
        self.headrooms[live.len()].room(wanted, inserts(live), || self.stats())
    }
}

impl Update for Window {
    type Error = Infallible;

    #[inline(always)]
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Infallible> {
        let (shape, renew) = self.inserter(1);
        Ok(visit_one(simd, shape, renew, digest))
    }

    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Infallible> {
        let (shape, renew) = self.inserter(digests.count());
        if ANSWERS {
            visit_many(simd, shape, renew, digests, was_new);
        } else {
            visit_many(simd, shape, Set::<false>(renew.newest), digests, was_new);
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.tables.iter_mut().for_each(Table::clear);
        self.clock.reset();
        self.headrooms.iter_mut().for_each(Headroom::reset);
    }
}

/// Compares the window, and the keys that have not expired with their ages.
impl<M: Bytes> PartialEq for Window<M> {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.live(), other.live());
        let is_same = |age: usize| match (ours.iter().rev().nth(age), theirs.iter().rev().nth(age))
        {
            (Some(ours), Some(theirs)) => ours == theirs,
            (ours, theirs) => ours.or(theirs).is_none_or(Table::is_clear),
        };
        (self.clock.window(), self.tables[0].shape) == (other.clock.window(), other.tables[0].shape)
            && (0..GENERATIONS).all(is_same)
    }
}
