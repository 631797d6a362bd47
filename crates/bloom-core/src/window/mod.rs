//! The filter that forgets.

pub(crate) mod clock;
pub(crate) mod generations;

use core::fmt;
use core::time::Duration;

use clock::Clock;
use generations::{GENERATIONS, Generations, table_shape};

use crate::filter::assert_one_answer_each;
use crate::table::Table;
use crate::walk::in_blocks;
use crate::{Config, Digester, Error, HashStrategy, Key, Simd, Stats};

/// A filter of the keys seen lately, such as in the last 24 hours, in fixed memory.
///
/// A key is present for at least the window after its last insert, and gone within one and a half
/// windows. The capacity is the distinct keys in any one window, however they are spread over it.
/// Window filters do not merge.
///
/// Its time is Unix time and never runs backwards. Each call reads the system's clock (a batch
/// reads it once) until you supply the time with [`set_time`](Self::set_time). Where there is no
/// clock, as without `std` or in bare WebAssembly, you must.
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
#[derive(Clone)]
pub struct WindowFilter<S> {
    pub(crate) digester: Digester<S>,
    pub(crate) generations: Generations,
}

impl<S: HashStrategy> WindowFilter<S> {
    /// An empty filter for `capacity` distinct keys in each `window` (a millisecond or more), with
    /// `rate` as a ceiling on false positives.
    pub fn new(capacity: u64, rate: f64, window: Duration, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), window, strategy)
    }

    /// An empty filter with the capacity, rate and key rules of `config`. It lays out its tables by
    /// itself, so [`Config::exact`] is refused.
    pub fn with_config(config: Config, window: Duration, strategy: S) -> Result<Self, Error> {
        let config = config.for_strategy(&strategy);
        let goal = config.goal().ok_or(Error::NeedsCapacity)?;
        Ok(Self {
            generations: Generations::new(goal, Clock::new(window, Duration::ZERO)?)?,
            digester: Digester::new(strategy, config.rules()),
        })
    }

    /// Moves the filter's time up to `since_epoch`, where it stays until the next call: from now on
    /// it does not read the system's clock, even after a save and a load. An earlier time than the
    /// filter's moves nothing, except that an empty filter leaves the system's clock for any time.
    ///
    /// Fails, and changes nothing, past the year 2554, as for milliseconds taken to be seconds.
    pub fn set_time(&mut self, since_epoch: Duration) -> Result<(), Error> {
        self.generations.set_time(since_epoch)
    }

    /// Goes back from [`set_time`](Self::set_time) to the system's clock, as when a replay has
    /// caught up. Keys that are too old by that clock expire.
    pub fn follow_system_clock(&mut self) {
        self.generations.clock.is_supplied = false;
    }

    /// The filter's time, since the Unix epoch.
    pub fn time(&self) -> Duration {
        self.generations.clock.now()
    }

    /// The least time for which a key stays.
    pub fn window(&self) -> Duration {
        self.generations.clock.window
    }

    /// Adds `key`, or starts its window anew. Returns `true` if it was certainly not there, `false`
    /// if it probably was.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        let shape = self.generations.shape();
        !self
            .digester
            .walk(&shape, self.generations.inserter::<true>(1), key)
    }

    /// Returns `false` if `key` was certainly not inserted in the last window, `true` if it
    /// probably was in the last one and a half.
    #[inline(always)]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.digester
            .walk(&self.generations.shape(), self.generations.finder(), key)
    }

    /// Adds every key, several times faster than a loop of [`insert`](Self::insert).
    /// For an iterator, use [`Extend`].
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        let shape = self.generations.shape();
        let inserter = self.generations.inserter::<false>(keys.len());
        self.digester.walk_many(&shape, inserter, keys, &mut []);
    }

    /// Adds every key, and sets `was_new[i]` to what a loop of [`insert`](Self::insert) would have
    /// returned for `keys[i]`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
        assert_one_answer_each(keys, was_new);
        let shape = self.generations.shape();
        let inserter = self.generations.inserter::<true>(keys.len());
        self.digester.walk_many_new(&shape, inserter, keys, was_new);
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        let (shape, finder) = (self.generations.shape(), self.generations.finder());
        self.digester.walk_many(&shape, finder, keys, answers);
    }

    /// Removes every key. The time stays.
    pub fn clear(&mut self) {
        self.generations.tables.iter_mut().for_each(Table::clear);
    }

    /// The filter's size, and the state of what has not expired. This reads every bit.
    pub fn stats(&self) -> Stats {
        self.generations.stats()
    }

    /// [`Stats::is_full`], which is free until the item count passes the capacity.
    pub fn is_full(&self) -> bool {
        self.item_count() > self.generations.goal.capacity && self.stats().is_full
    }

    /// The inserts that have not expired, repeats included.
    pub fn item_count(&self) -> u64 {
        self.generations.item_count()
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Uses another level of vector instructions than the detected one, for tests and benchmarks.
    pub fn set_simd(&mut self, simd: Simd) {
        self.digester.simd = simd;
    }
}

impl Config {
    /// The memory that a [`WindowFilter`] made from this takes, whatever its window.
    pub fn window_byte_count(&self) -> Result<u64, Error> {
        let shape = table_shape(self.goal().ok_or(Error::NeedsCapacity)?)?;
        Ok(shape.byte_count() * GENERATIONS as u64)
    }
}

/// The capacity, the rate and the key rules.
impl<S: HashStrategy> From<&WindowFilter<S>> for Config {
    fn from(filter: &WindowFilter<S>) -> Self {
        let goal = filter.generations.goal;
        Self::new(goal.capacity, goal.rate).with_rules(filter.digester.rules())
    }
}

/// The clock is read after keys are drawn, so a slow iterator does not shorten their stay.
impl<S: HashStrategy, K: Key> Extend<K> for WindowFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

impl<S: HashStrategy> fmt::Debug for WindowFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WindowFilter")
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("window", &self.window())
            .field("time", &self.generations.clock.latest())
            .finish_non_exhaustive()
    }
}
