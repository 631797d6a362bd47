//! What every kind of filter does: it is made, asked, merged and compared.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::fmt;
use core::time::Duration;

use super::backend::{Combine, Create, Lookup, assert_one_answer_each, drive};
use super::traits::{Contains, Merge};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digester, HashStrategy};
use crate::key::{Key, KeySource, KeyTypes};
use crate::sizing::{Config, Stats};

/// A hash strategy `S` in front of a [backend](crate::backend) `B`. Each kind of filter is an alias
/// of this type.
///
/// This page lists the methods of all kinds together, so start from the page of one kind, such as
/// [`BloomFilter`](crate::BloomFilter). To be generic over the kind, use [`Contains`] and
/// [`Insert`](crate::Insert).
#[derive(Clone)]
pub struct Filter<S, B> {
    pub(crate) digester: Digester<S>,
    pub(crate) key_types: KeyTypes,
    pub(crate) backend: B,
}

impl<S: HashStrategy, B: Create> Filter<S, B> {
    /// An empty filter for `capacity` distinct keys, with `rate` as a ceiling on false positives.
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1 or is below the digest floor, or the memory is refused.
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), strategy)
    }

    /// An empty filter as `config` describes it. Its pages take memory only once they are written.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), and if this kind of filter cannot take such a size or a window.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        Self::make(config, strategy, B::create)
    }
}

impl<S: HashStrategy, B> Filter<S, B> {
    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Records how the keys are chosen, for a filter that was made before that was known.
    pub fn set_source(&mut self, source: KeySource) {
        self.digester.source = source;
    }

    /// Uses another level of vector instructions than the detected one.
    #[cfg(feature = "testing")]
    pub fn set_simd(&mut self, simd: crate::cpu::Simd) {
        self.digester.simd = simd;
    }

    pub(super) fn make(
        config: Config,
        strategy: S,
        create: impl FnOnce(&Config) -> Result<B, Error>,
    ) -> Result<Self, Error>
    where
        B: Lookup,
    {
        let backend = create(&config.for_strategy(&strategy))?;
        ensure_window(&config, backend.config().window_length())?;
        Ok(Self {
            backend,
            digester: Digester::from_rules(strategy, config.rules).with_source(config.source()),
            key_types: KeyTypes::default(),
        })
    }

    #[inline(always)]
    pub(crate) fn digest<K: Key + ?Sized>(&self, key: &K) -> u64 {
        self.digester.digest(key).to_bits()
    }
}

/// Refuses a `config` that asks for another window than the filter's own, or for any window if the
/// filter never forgets.
#[inline]
pub(super) fn ensure_window(config: &Config, own: Option<Duration>) -> Result<(), Error> {
    let reason = match (config.window_length(), own) {
        (Some(_), None) => "only a window filter forgets keys, so no other kind takes a window",
        (Some(asked), Some(own)) if asked != own => {
            "the filter was given one window in its `Config`, and another as an argument"
        }
        _ => return Ok(()),
    };
    Err(Error::Unsupported { reason })
}

impl<S: HashStrategy, B: Lookup> Filter<S, B> {
    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline(always)]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.backend.contains(self.digester.simd, self.digest(key))
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains), faster than a loop would.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[inline(always)]
    #[track_caller]
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_one_answer_each(keys, answers);
        let Ok(()) = drive::<_, _, _, Infallible>(
            (&self.digester, &self.backend, self.backend.short_batch()),
            (keys, answers),
            #[inline(always)]
            |backend, simd, digest| Ok(backend.contains(simd, digest)),
            |backend, keys, answers| {
                backend.contains_inlined(keys.simd(), keys, answers);
                Ok(())
            },
        );
    }

    /// The answers of [`contains_many`](Self::contains_many), in a new vector.
    #[must_use]
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Vec<bool> {
        let Ok(answers) = Contains::contains_each(self, keys);
        answers
    }

    /// The filter's size and state. This reads every bit.
    pub fn stats(&self) -> Stats {
        self.backend.stats()
    }

    /// Whether the filter holds no key. This may read every bit of an empty one.
    pub fn is_empty(&self) -> bool {
        self.backend.is_empty()
    }

    /// [`Stats::item_count`]. Only an atomic filter has to read its bits for it.
    pub fn item_count(&self) -> u64 {
        self.backend.item_count()
    }

    /// [`Stats::byte_count`], without reading the bits.
    pub fn byte_count(&self) -> u64 {
        self.backend.byte_count()
    }

    /// The kind of filter, as its file names it.
    pub fn kind(&self) -> Kind {
        self.backend.kind()
    }

    /// Which types of key have been inserted.
    pub fn key_types(&self) -> KeyTypes {
        self.key_types.with(self.backend.key_types())
    }
}

impl<S: HashStrategy, B: Combine> Filter<S, B> {
    /// Adds the keys of `other`, as if they had been inserted here.
    ///
    /// # Errors
    ///
    /// Unless the two have the same shape, strategy and key rules. [`Config::like`] makes such a
    /// filter. Nothing is then changed.
    pub fn merge(&mut self, other: &Filter<impl HashStrategy, B>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        self.backend.merge(self.digester.simd, &other.backend)?;
        self.key_types = self.key_types.with(other.key_types);
        Ok(())
    }
}

impl<S: HashStrategy, B: Lookup> Contains for Filter<S, B> {
    type Error = Infallible;

    #[inline(always)]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Infallible> {
        Ok(self.contains(key))
    }

    #[inline(always)]
    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), Infallible> {
        self.contains_many(keys, answers);
        Ok(())
    }
}

impl<S: HashStrategy, T: HashStrategy, B: Combine> Merge<Filter<T, B>> for Filter<S, B> {
    type Error = Error;

    fn merge(&mut self, other: &Filter<T, B>) -> Result<(), Error> {
        Self::merge(self, other)
    }
}

impl<S: HashStrategy, B: Lookup> From<&Filter<S, B>> for Config {
    fn from(filter: &Filter<S, B>) -> Self {
        let mut config = filter.backend.config();
        config.rules = filter.digester.rules;
        config.with_source(filter.digester.source())
    }
}

/// Filters are equal when they give the same answers for the same reasons: they have the same
/// shape, strategy, key rules and bits. Their item counts and [sources](KeySource) may differ.
impl<S: HashStrategy, T: HashStrategy, B: PartialEq> PartialEq<Filter<T, B>> for Filter<S, B> {
    fn eq(&self, other: &Filter<T, B>) -> bool {
        self.digester.ensure_same_digests(&other.digester).is_ok() && self.backend == other.backend
    }
}

impl<S: HashStrategy, B: PartialEq> Eq for Filter<S, B> {}

impl<S: HashStrategy, B: Lookup> fmt::Debug for Filter<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = self.backend.config();
        f.debug_struct("Filter")
            .field("kind", &self.kind())
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("capacity", &config.capacity())
            .field("rate", &config.rate())
            .field("byte_count", &self.byte_count())
            .finish_non_exhaustive()
    }
}
