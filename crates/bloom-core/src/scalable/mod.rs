//! The filter that grows.

pub(crate) mod chain;
pub(crate) mod schedule;

use core::{cell::OnceCell, convert::Infallible, fmt};

pub(crate) use chain::Chain;
use schedule::Schedule;

use crate::filter::assert_one_answer_each;
use crate::pipeline::SHORT_BATCH;
use crate::short_batch::key_by_key;
use crate::walk::in_blocks;
use crate::{Config, Digester, Error, HashStrategy, Key, Simd, Stats};

/// Up to this many keys, starting the pipeline for every stage costs more than it saves.
const SHORT_FOR_A_CHAIN: usize = 3 * SHORT_BATCH;

/// A filter for an unknown number of keys: it grows, and the rate holds at every size.
///
/// It is a chain of plain filters, its stages. When the newest is full, another doubles the
/// capacity. Repeated keys take no room. A lookup visits every stage, so a first capacity near the
/// truth is faster than a tiny one. Scalable filters do not merge.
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
#[derive(Clone)]
pub struct ScalableFilter<S> {
    pub(crate) digester: Digester<S>,
    pub(crate) chain: Chain,
}

impl<S: HashStrategy> ScalableFilter<S> {
    /// An empty filter that first grows after `capacity` distinct keys (at least 64), with `rate`
    /// as a ceiling on false positives however far it grows.
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), strategy)
    }

    /// An empty filter with the first capacity, rate and key rules of `config`. It lays out its
    /// stages by itself, so [`Config::exact`] is refused.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        let config = config.for_strategy(&strategy);
        Ok(Self {
            chain: Chain::new(config.goal().ok_or(Error::NeedsCapacity)?)?,
            digester: Digester::new(strategy, config.rules()),
        })
    }

    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    ///
    /// Fails, and changes nothing, if the filter must grow and cannot: the system refuses the
    /// memory, or the keys are too many for the rate (over 5 billion at 1e-9).
    #[inline]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.chain.insert(self.digester.digest(key))
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.chain.contains(self.digester.digest(key))
    }

    /// Adds every key, several times faster than a loop of [`insert`](Self::insert), and stops
    /// where that would: after an error, just the keys before the failed growth have been added.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.insert_slice(keys, &mut [])
    }

    /// Like [`insert_many`](Self::insert_many), and sets `was_new[i]` to whether `keys[i]` was
    /// added: of a key that is repeated, only the first is new. That holds after an error too.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        assert_one_answer_each(keys, was_new);
        was_new.fill(false);
        self.insert_slice(keys, was_new)
    }

    /// [`insert_many`](Self::insert_many) for an iterator, which is read ahead of the inserts.
    /// [`Extend`] could not report a failed growth.
    pub fn try_extend<K: Key>(&mut self, keys: impl IntoIterator<Item = K>) -> Result<(), Error> {
        let failure = OnceCell::new();
        let keys = keys.into_iter().take_while(|_| failure.get().is_none());
        in_blocks(keys, |block| {
            if let Err(error) = self.insert_many(block) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        if keys.len() <= SHORT_FOR_A_CHAIN {
            let Ok(()) = key_by_key::<_, Infallible>(keys, answers, |key| Ok(self.contains(key)));
        } else {
            self.chain
                .contains_many(&mut self.digester.source(keys), answers);
        }
    }

    /// Removes every key, and shrinks to the first capacity.
    pub fn clear(&mut self) {
        self.chain.clear();
    }

    /// The size and state of the whole chain, which is never full. The capacity is the first one,
    /// and the hash count that of the newest stage. This reads every bit.
    pub fn stats(&self) -> Stats {
        self.chain.stats()
    }

    /// [`Stats::item_count`], without reading the bits.
    pub fn item_count(&self) -> u64 {
        self.chain.item_count
    }

    /// The number of stages, which starts at one.
    pub fn stage_count(&self) -> usize {
        self.chain.stages.len()
    }

    /// The distinct keys that the present stages hold when they are full.
    pub fn current_capacity(&self) -> u64 {
        self.chain.schedule.capacity
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Uses another level of vector instructions than the detected one, for tests and benchmarks.
    pub fn set_simd(&mut self, simd: Simd) {
        self.digester.simd = simd;
        for stage in &mut self.chain.stages {
            stage.simd = simd;
        }
    }

    fn insert_slice<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<(), Error> {
        if keys.len() <= SHORT_FOR_A_CHAIN {
            return key_by_key(keys, was_new, |key| self.insert(key));
        }
        self.chain
            .insert_many(&mut self.digester.source(keys), was_new)
    }
}

impl Config {
    /// The memory that a [`ScalableFilter`] made from this takes once it holds `keys` distinct
    /// keys, or the reason why it cannot hold them.
    pub fn scalable_byte_count(&self, keys: u64) -> Result<u64, Error> {
        let mut schedule = Schedule::new(self.goal().ok_or(Error::NeedsCapacity)?)?;
        let mut bytes = 0;
        while schedule.capacity < keys.max(1) {
            bytes += schedule.advance()?.shape()?.byte_count();
        }
        Ok(bytes)
    }
}

/// The first capacity, the rate and the key rules.
impl<S: HashStrategy> From<&ScalableFilter<S>> for Config {
    fn from(filter: &ScalableFilter<S>) -> Self {
        let goal = filter.chain.schedule.goal;
        Self::new(goal.capacity, goal.rate).with_rules(filter.digester.rules())
    }
}

impl<S: HashStrategy> fmt::Debug for ScalableFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScalableFilter")
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("stage_count", &self.stage_count())
            .field("item_count", &self.item_count())
            .finish_non_exhaustive()
    }
}
