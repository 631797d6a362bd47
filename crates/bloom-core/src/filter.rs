//! The plain filter.

use core::fmt;

use crate::memory::Line;
use crate::pipeline::SHORT_BATCH;
use crate::table::Table;
use crate::walk::in_blocks;
use crate::{Config, Digester, Error, HashStrategy, Key, Shape, Simd, Stats};

/// A set that may wrongly say that it has a key, but never wrongly that it has not.
///
/// ```
/// use bloom_core::BloomFilter;
/// use bloom_xxhash::Xxh3;
///
/// let mut seen = BloomFilter::new(1_000_000, 0.01, Xxh3::default())?;
/// assert!(seen.insert("alice"));
/// seen.insert_many(&[1u64, 2, 3]);
///
/// let mut answers = [false; 2];
/// seen.contains_many(&["alice", "bob"], &mut answers);
/// assert_eq!(answers, [true, false]);
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone)]
pub struct BloomFilter<S> {
    pub(crate) digester: Digester<S>,
    pub(crate) table: Table,
}

impl<S: HashStrategy> BloomFilter<S> {
    /// An empty filter for `capacity` distinct keys, with `rate` as a ceiling on false positives.
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), strategy)
    }

    /// An empty filter as `config` describes it. Its pages take memory only once they are written.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        let config = config.for_strategy(&strategy);
        let table = Table::new(config.shape()?, config.goal())?;
        Ok(Self {
            digester: Digester::new(strategy, config.rules()),
            table,
        })
    }

    /// A filter whose [`bits`](Self::bits) come from elsewhere, with no second copy: `fill` writes
    /// them over zeros, in any order. They must come from a filter with these settings.
    pub fn from_bits<E: From<Error>>(
        config: Config,
        strategy: S,
        item_count: u64,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut filter = Self::with_config(config, strategy)?;
        let bit_count = filter.shape().bit_count();
        let bytes = filter.table.bytes_mut();
        fill(bytes)?;
        for padding in bit_count..bytes.len() as u64 * 8 {
            bytes[(padding / 8) as usize] &= !(1 << (padding % 8));
        }
        filter.table.count(item_count);
        Ok(filter)
    }

    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.table.insert(self.digester.digest(key))
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline(always)]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.table.contains(self.digester.digest(key))
    }

    /// Adds every key, usually several times faster than a loop of [`insert`](Self::insert).
    /// For an iterator, use [`Extend`].
    #[inline(always)]
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        if keys.len() <= SHORT_BATCH {
            for key in keys {
                self.insert(key);
            }
        } else {
            self.table.count(keys.len() as u64);
            self.digester
                .with_source(keys, |source| self.table.insert_many(source));
        }
    }

    /// Adds every key, and sets `was_new[i]` to what a loop of [`insert`](Self::insert) would have
    /// returned for `keys[i]`: of a key that is repeated, only the first is new.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[inline(always)]
    pub fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
        assert_one_answer_each(keys, was_new);
        if keys.len() <= SHORT_BATCH {
            for (was_new, key) in was_new.iter_mut().zip(keys) {
                *was_new = self.insert(key);
            }
        } else {
            self.table.count(keys.len() as u64);
            self.digester
                .with_source(keys, |source| self.table.insert_many_new(source, was_new));
        }
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[inline(always)]
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        if keys.len() <= SHORT_BATCH {
            for (answer, key) in answers.iter_mut().zip(keys) {
                *answer = self.contains(key);
            }
        } else {
            self.digester
                .with_source(keys, |source| self.table.contains_many(source, answers));
        }
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        self.table.clear();
    }

    /// Adds the keys of `other`, with the bits that inserting them here would have set.
    ///
    /// Fails, and changes nothing, unless the two have the same shape, strategy and key rules;
    /// [`Config::like`] makes such a filter.
    pub fn merge(&mut self, other: &BloomFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        self.table.merge(&other.table)
    }

    /// Keeps the bits that `other` has too, so every key of both stays present. The rate is then at
    /// most that of either, and the distinct estimate may be too high. The item count becomes the
    /// smaller of the two.
    ///
    /// Fails, and changes nothing, where [`merge`](Self::merge) would.
    pub fn intersect(&mut self, other: &BloomFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        self.table.intersect(&other.table)
    }

    /// The filter's size and state. This reads every bit.
    pub fn stats(&self) -> Stats {
        self.table.stats()
    }

    /// [`Stats::is_full`], which is free until the item count passes the capacity.
    pub fn is_full(&self) -> bool {
        self.table.is_full()
    }

    /// [`Stats::item_count`], without reading the bits.
    pub fn item_count(&self) -> u64 {
        self.table.item_count
    }

    /// The filter's size and layout.
    pub fn shape(&self) -> Shape {
        self.table.shape
    }

    /// The bits: bit `i` is bit `i % 8` of byte `i / 8`, counting from the least significant.
    /// Clear bits pad them to whole 64-byte lines.
    pub fn bits(&self) -> &[u8] {
        self.table.bytes()
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Uses another level of vector instructions than the detected one, for tests and benchmarks.
    pub fn set_simd(&mut self, simd: Simd) {
        (self.digester.simd, self.table.simd) = (simd, simd);
    }
}

impl<S: HashStrategy + Clone> BloomFilter<S> {
    /// The plain copy of a filter of another kind.
    pub(crate) fn from_lines(
        config: Config,
        digester: &Digester<S>,
        lines: impl Iterator<Item = Line>,
        item_count: u64,
    ) -> Result<Self, Error> {
        let mut filter = Self::with_config(config, digester.strategy().clone())?;
        filter.set_simd(digester.simd);
        filter.table.item_count = item_count;
        for (slot, line) in filter.table.lines.iter_mut().zip(lines) {
            *slot = line;
        }
        Ok(filter)
    }
}

#[inline]
#[track_caller]
pub(crate) fn assert_one_answer_each<K>(keys: &[K], answers: &[bool]) {
    assert_eq!(
        keys.len(),
        answers.len(),
        "there must be one answer for each key"
    );
}

impl<S: HashStrategy + Default> Default for BloomFilter<S> {
    /// A filter for 10,000 keys at 1%.
    fn default() -> Self {
        Self::with_config(Config::default(), S::default()).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<S: HashStrategy, K: Key> Extend<K> for BloomFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

impl<S: HashStrategy> From<&BloomFilter<S>> for Config {
    fn from(filter: &BloomFilter<S>) -> Self {
        filter.table.config(filter.digester.rules())
    }
}

/// Filters are equal when they give the same answers for the same reasons: they have the same
/// shape, strategy, key rules and bits. Their item counts may differ.
impl<S: HashStrategy, T: HashStrategy> PartialEq<BloomFilter<T>> for BloomFilter<S> {
    fn eq(&self, other: &BloomFilter<T>) -> bool {
        self.shape() == other.shape()
            && self.digester.ensure_same(&other.digester).is_ok()
            && self.bits() == other.bits()
    }
}

impl<S: HashStrategy> Eq for BloomFilter<S> {}

impl<S: HashStrategy> fmt::Debug for BloomFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BloomFilter")
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("shape", &format_args!("{}", self.shape()))
            .field("item_count", &self.item_count())
            .finish_non_exhaustive()
    }
}
