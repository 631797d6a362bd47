//! Filters that are sized by their keys.

use core::convert::Infallible;
use core::fmt;

use super::backend::{Create, Update};
use super::distinct::{Distinct, digest_of};
use super::generic::{Filter, ensure_window};
use super::insert::in_blocks;
use super::plain::{BloomFilter, Plain};
use super::ribbon::{Static, StaticFilter};
use super::scalable::ScalableFilter;
use crate::error::{Error, ensure_same};
use crate::hash::{CHUNK, Digester, Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::Config;

/// The rate of a static filter that is made by `collect()`.
const COLLECTED_RATE: f64 = 0.01;

/// Takes keys when their number is not known, and then makes a filter of just the right size.
///
/// It keeps each distinct key's digest, in at most 10 bytes and 2 MB for the whole, however often
/// keys repeat. With the `rayon` feature it sorts and solves on the threads of the current pool.
/// The filter depends only on the set of keys, and its item count is their number.
///
/// ```
/// use bloom_core::Builder;
/// use bloom_xxhash::Xxh3;
///
/// let mut builder = Builder::new(0.001, Xxh3::default())?;
/// for word in "to be or not to be".split(' ') {
///     builder.insert(word);
/// }
/// assert_eq!(builder.distinct_count()?, 4);
/// assert!(builder.build()?.contains("not"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub struct Builder<S> {
    config: Config,
    digester: Digester<S>,
    key_types: KeyTypes,
    digests: Distinct,
}

impl<S: HashStrategy> Builder<S> {
    /// A builder of filters with `rate` as a ceiling on false positives.
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1, or is below the digest floor for even one key.
    pub fn new(rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(0, rate), strategy)
    }

    /// A builder of filters as `config` describes them. Its capacity is a minimum, which leaves
    /// room for later keys. A static filter takes no later keys, and uses only the rate and rules.
    ///
    /// # Errors
    ///
    /// Those of [`Config::shape`], and if the memory is refused.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        let config = config.for_strategy(&strategy);
        config.shape()?;
        Ok(Self {
            config,
            digester: Digester::from_rules(strategy, config.rules).with_source(config.source()),
            key_types: KeyTypes::default(),
            digests: Distinct::new()?,
        })
    }

    /// Keeps the builder's memory, beside the filter's own, within `bytes`. That holds for up to
    /// five keys for each byte of the limit.
    ///
    /// The other digests go to a temporary file in `folder`, at up to 8 bytes for each insert. The
    /// system removes the file however the process ends. The filter is the same as without a limit.
    ///
    /// # Errors
    ///
    /// If the limit is under 4 MiB or was set before, or the file cannot be made.
    #[cfg(feature = "spill")]
    pub fn with_memory_limit(
        mut self,
        bytes: u64,
        folder: impl AsRef<std::path::Path>,
    ) -> Result<Self, Error> {
        self.digests.limit(bytes, folder.as_ref()).map(|()| self)
    }

    /// Checks that no insert has failed so far. The build would report that too, but later.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the memory for a digest was refused, and [`Error::Spill`] if digests
    /// could not be written to the temporary file. The builder has then dropped all its keys.
    pub fn ensure_ok(&self) -> Result<(), Error> {
        self.digests.ensure_ok()
    }

    /// Makes the filter's capacity at least `keys`, to leave room for later inserts.
    pub fn make_room_for(&mut self, keys: u64) {
        self.config = self.config.with_room_for(keys);
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Adds `key`.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) {
        self.key_types.add(key);
        self.digests.insert(self.digester.digest(key).to_bits());
    }

    /// Adds every key. For an iterator, use [`Extend`].
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        self.key_types.add_all(keys);
        let Ok(()) = Keys::new(&self.digester, keys).for_each_block(&mut [0; CHUNK], |_, block| {
            self.digests.insert_many(block);
            Ok::<_, Infallible>(())
        });
    }

    /// The number of distinct keys so far. Keys that share a digest count as one. This goes over
    /// all of them, so call it seldom.
    ///
    /// # Errors
    ///
    /// If the memory is refused, or the temporary file of a memory limit could not be used.
    pub fn distinct_count(&mut self) -> Result<u64, Error> {
        self.digests.count()
    }

    /// A Bloom filter of the keys.
    ///
    /// # Errors
    ///
    /// If the rate is below the digest floor for so many keys, if the configuration has a window,
    /// or as for [`distinct_count`](Self::distinct_count).
    pub fn build(mut self) -> Result<BloomFilter<S>, Error> {
        ensure_window(&self.config, None)?;
        let backend = Plain::create(&self.sized_config()?)?;
        self.fill(backend)
    }

    /// A filter of another kind, which `make` creates empty, as `ScalableFilter::with_config` does.
    /// Each distinct key is then inserted once.
    ///
    /// # Errors
    ///
    /// Those of `make` and of [`build`](Self::build), and [`Error::Mismatch`] if `make` changed the
    /// capacity, the strategy or the key rules.
    pub fn build_with<B: Update<Error: Into<Error>>>(
        mut self,
        make: impl FnOnce(Config, S) -> Result<Filter<S, B>, Error>,
    ) -> Result<Filter<S, B>, Error>
    where
        S: Clone,
    {
        let config = self.sized_config()?;
        let empty = make(config, self.digester.strategy().clone())?;
        // Sorted digests fill a table from one end. A scalable filter whose first stage had less than
        // the whole capacity would therefore get all that stage's keys in a few blocks.
        let capacity = |config: Config| config.capacity().unwrap_or(0);
        ensure_same(
            "capacity",
            capacity(config),
            capacity(empty.backend.config()),
        )?;
        empty.digester.ensure_same(&self.digester)?;
        self.key_types = self.key_types.with(empty.key_types);
        self.fill(empty.backend)
    }

    /// A static filter of the keys.
    ///
    /// # Errors
    ///
    /// As for [`build`](Self::build), and if the configuration has no rate.
    pub fn build_static(mut self) -> Result<StaticFilter<S>, Error> {
        ensure_window(&self.config, None)?;
        let mut goal = self.config.goal().ok_or(Error::NeedsCapacity)?;
        goal.capacity = self.digests.count()?;
        Ok(Filter {
            digester: self.digester,
            key_types: self.key_types,
            backend: Static::build(goal, self.digests)?,
        })
    }

    fn sized_config(&mut self) -> Result<Config, Error> {
        Ok(self.config.with_room_for(self.digests.count()?))
    }

    fn fill<B: Update<Error: Into<Error>>>(self, mut backend: B) -> Result<Filter<S, B>, Error> {
        self.digests.drain(|runs| {
            runs.iter_mut().try_for_each(|run| {
                run.iter_mut().for_each(|point| *point = digest_of(*point));
                let inserted =
                    backend.insert_many::<false>(self.digester.simd, &mut &run[..], &mut []);
                inserted.map_err(Into::into)
            })
        })?;
        Ok(Filter {
            digester: self.digester,
            key_types: self.key_types,
            backend,
        })
    }

    fn of(keys: impl IntoIterator<Item: Key>, rate: f64, strategy: S) -> Result<Self, Error> {
        let mut builder = Self::new(rate, strategy)?;
        builder.extend(keys);
        Ok(builder)
    }
}

impl<S: HashStrategy, K: Key> Extend<K> for Builder<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

impl<S: HashStrategy> fmt::Debug for Builder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("strategy", &self.digester.strategy().name())
            .field("config", &self.config)
            .finish_non_exhaustive()
    }
}

impl<S: HashStrategy> BloomFilter<S> {
    /// A filter of `keys`, sized for the distinct ones. For key rules or spare room, use a
    /// [`Builder`].
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1 or is below the digest floor, or the memory is refused.
    pub fn from_keys(
        keys: impl IntoIterator<Item: Key>,
        rate: f64,
        strategy: S,
    ) -> Result<Self, Error> {
        Builder::of(keys, rate, strategy)?.build()
    }
}

impl<S: HashStrategy> StaticFilter<S> {
    /// The filter of `keys`, which may repeat. For key rules or a memory limit, use a [`Builder`].
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1 or is below the digest floor, or the memory is refused.
    pub fn from_keys(
        keys: impl IntoIterator<Item: Key>,
        rate: f64,
        strategy: S,
    ) -> Result<Self, Error> {
        Builder::of(keys, rate, strategy)?.build_static()
    }

    /// Exists only so that a call of `StaticFilter::new` gets the error message of [`Create`]. The
    /// compiler prints that message for a bound on a function, but not for one on an `impl`.
    /// `for<'never>` makes the compiler check the bound at each call and not here.
    #[doc(hidden)]
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error>
    where
        for<'never> Static: Create,
    {
        Self::make(Config::new(capacity, rate), strategy, Static::create)
    }
}

/// An empty filter that starts with room for 10,000 keys, at 1%.
///
/// A kind that can overfill has no default, since its size must be chosen:
///
/// ```compile_fail,E0277
/// #[derive(Default)]
/// struct Crawler(bloom_core::BloomFilter<bloom_xxhash::Xxh3>);
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Default)]
/// struct Crawler(bloom_core::CountingFilter<bloom_xxhash::Xxh3>);
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Default)]
/// struct Crawler(bloom_core::AtomicFilter<bloom_xxhash::Xxh3>);
/// ```
///
/// ```
/// #[derive(Default)]
/// struct Crawler(bloom_core::ScalableFilter<bloom_xxhash::Xxh3>);
/// ```
impl<S: HashStrategy + Default> Default for ScalableFilter<S> {
    fn default() -> Self {
        Self::with_config(Config::default(), S::default()).unwrap_or_else(|error| panic!("{error}"))
    }
}

/// A filter of the keys at 1%, which grows as more come. It panics if the memory is refused.
///
/// A kind that can overfill cannot be collected, since later keys would find no room:
///
/// ```compile_fail,E0277
/// let seen: bloom_core::BloomFilter<bloom_xxhash::Xxh3> = [1, 2, 3].iter().collect();
/// ```
///
/// ```
/// let seen: bloom_core::ScalableFilter<bloom_xxhash::Xxh3> = [1, 2, 3].iter().collect();
/// ```
impl<S: HashStrategy + Default + Clone, K: Key> FromIterator<K> for ScalableFilter<S> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let built =
            Builder::with_config(Config::default(), S::default()).and_then(|mut builder| {
                builder.extend(keys);
                builder.build_with(Self::with_config)
            });
        built.unwrap_or_else(|error| panic!("{error}"))
    }
}

/// [`from_keys`](StaticFilter::from_keys) at 1%. It panics where that would fail.
impl<S: HashStrategy + Default, K: Key> FromIterator<K> for StaticFilter<S> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        Self::from_keys(keys, COLLECTED_RATE, S::default())
            .unwrap_or_else(|error| panic!("{error}"))
    }
}
