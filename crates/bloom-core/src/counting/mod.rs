//! The filter that can remove keys.

pub(crate) mod counters;

use core::fmt;

use counters::{Counters, Decrement, DecrementAll, Increment, PLANES, Test};

use crate::error::ensure_same;
use crate::walk::in_blocks;
use crate::{BloomFilter, Config, Digester, Error, HashStrategy, Key, Shape, Simd, Stats};

/// A filter that can [`remove`](Self::remove) keys, in four times the memory of a plain one.
///
/// Each bit becomes a counter, so a key that was inserted twice must be removed twice. A counter
/// that reaches 15 stays there: no other key is lost, but a key inserted that often never leaves.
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
#[derive(Clone)]
pub struct CountingFilter<S> {
    pub(crate) digester: Digester<S>,
    pub(crate) counters: Counters,
}

impl<S: HashStrategy> CountingFilter<S> {
    /// An empty filter for `capacity` distinct keys at a time, with `rate` as a ceiling on false
    /// positives.
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), strategy)
    }

    /// An empty filter with a counter for each bit that `config` describes.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        let config = config.for_strategy(&strategy);
        Ok(Self {
            counters: Counters::new(config.shape()?, config.goal())?,
            digester: Digester::new(strategy, config.rules()),
        })
    }

    /// Adds `key` once more. Returns `true` if it was certainly not there, `false` if it probably was.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.count_in(1);
        let Counters { shape, lines, .. } = &mut self.counters;
        !self.digester.walk(shape, Increment::<true>(lines), key)
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline(always)]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        let Counters { shape, lines, .. } = &self.counters;
        self.digester.walk(shape, Test(lines), key)
    }

    /// Undoes one insert of `key`. Returns `false`, and changes nothing, if it is certainly absent.
    ///
    /// **Remove only what you inserted.** Removing a key that was never inserted, or more often
    /// than it was, can lose other keys: if it is a false positive, its counters are theirs.
    #[inline(always)]
    pub fn remove<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        let digest = self.digester.digest(key);
        // A decrement checks its own probe, but must not come before the check of a later one.
        if self.counters.shape.probes > 1 && !self.contains(&digest) {
            return false;
        }
        let Counters { shape, lines, .. } = &mut self.counters;
        // That check stands even if two probes of a false positive share a counter of one.
        let was_there = self.digester.walk(shape, Decrement(lines), &digest) || shape.probes > 1;
        self.count_out(was_there.into());
        was_there
    }

    /// Adds every key, faster than a loop of [`insert`](Self::insert). For an iterator, use [`Extend`].
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        let Counters { shape, lines, .. } = &mut self.counters;
        self.digester
            .walk_many(shape, Increment::<false>(lines), keys, &mut []);
        self.count_in(keys.len());
    }

    /// Adds every key, and sets `was_new[i]` to what a loop of [`insert`](Self::insert) would have
    /// returned for `keys[i]`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
        let Counters { shape, lines, .. } = &mut self.counters;
        self.digester
            .walk_many_new(shape, Increment::<true>(lines), keys, was_new);
        self.count_in(keys.len());
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        let Counters { shape, lines, .. } = &self.counters;
        self.digester.walk_many(shape, Test(lines), keys, answers);
    }

    /// Removes every key, and sets `was_there[i]` to what a loop of [`remove`](Self::remove) would
    /// have returned for `keys[i]`. Its warning applies.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) {
        let Counters { shape, lines, .. } = &mut self.counters;
        if shape.probes == 1 {
            self.digester
                .walk_many(shape, Decrement(lines), keys, was_there);
        } else {
            let decrement = DecrementAll::new(lines, shape);
            self.digester.walk_many(shape, decrement, keys, was_there);
        }
        self.count_out(was_there.iter().filter(|&&there| there).count());
    }

    /// Removes every key, and frees the counters that were saturated.
    pub fn clear(&mut self) {
        self.counters.lines.fill(Default::default());
        self.counters.item_count = 0;
    }

    /// Adds the keys of `other`, each as often as it is there. Fails, and changes nothing, where
    /// [`BloomFilter::merge`] would.
    pub fn merge(&mut self, other: &CountingFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        ensure_same("size", self.shape(), other.shape())?;
        self.counters.add(&other.counters);
        Ok(())
    }

    /// A plain filter with the same answers, in a quarter of the memory.
    pub fn snapshot(&self) -> Result<BloomFilter<S>, Error>
    where
        S: Clone,
    {
        let lines = self.counters.plain_lines();
        BloomFilter::from_lines(self.into(), &self.digester, lines, self.item_count())
    }

    /// The filter's size and state, with counters for bits. This reads them all.
    pub fn stats(&self) -> Stats {
        self.counters.stats()
    }

    /// [`Stats::is_full`], which is free until the item count passes the capacity.
    pub fn is_full(&self) -> bool {
        let goal = self.counters.goal;
        goal.is_some_and(|goal| self.item_count() > goal.capacity) && self.stats().is_full
    }

    /// The inserts made, less the removals that found their key.
    pub fn item_count(&self) -> u64 {
        self.counters.item_count
    }

    /// The size and layout of the plain filter whose bits these counters stand for.
    pub fn shape(&self) -> Shape {
        self.counters.shape
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Uses another level of vector instructions than the detected one, for tests and benchmarks.
    pub fn set_simd(&mut self, simd: Simd) {
        self.digester.simd = simd;
    }

    #[inline(always)]
    fn count_in(&mut self, keys: usize) {
        self.counters.item_count = self.item_count().saturating_add(keys as u64);
    }

    #[inline(always)]
    fn count_out(&mut self, keys: usize) {
        self.counters.item_count = self.item_count().saturating_sub(keys as u64);
    }
}

impl Config {
    /// The memory that a [`CountingFilter`] made from this takes.
    pub fn counting_byte_count(&self) -> Result<u64, Error> {
        Ok(self.shape()?.byte_count() * PLANES)
    }
}

impl<S: HashStrategy> From<&CountingFilter<S>> for Config {
    fn from(filter: &CountingFilter<S>) -> Self {
        Self::settled(
            filter.shape(),
            filter.counters.goal,
            filter.digester.rules(),
        )
    }
}

impl<S: HashStrategy, K: Key> Extend<K> for CountingFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

impl<S: HashStrategy> fmt::Debug for CountingFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CountingFilter")
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("shape", &format_args!("{}", self.shape()))
            .field("item_count", &self.item_count())
            .finish_non_exhaustive()
    }
}
