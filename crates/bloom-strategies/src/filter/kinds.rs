//! The enum of kinds: making one, asking it for keys, and describing it.

use std::convert::Infallible;
use std::time::Duration;

use bloom_core::file::{Contents, Kind, Save};
use bloom_core::{
    BloomFilter, Builder, Config, Contains, CountingFilter, Digester, Error, Key, KeySource,
    KeyTypes, ScalableFilter, StaticFilter, Stats, WindowFilter,
};

use crate::AnyStrategy;

/// A filter of any kind with any strategy of [the table](crate::ALL).
///
/// | Method | Does |
/// |---|---|
/// | [`new(kind, config, strategy)`](Self::new), [`build(kind, builder)`](Self::build) | Make a filter |
/// | [`load(path)`](Self::load), [`save(path)`](Self::save) | Read and write its file |
/// | [`try_insert(&key)`](Self::try_insert), [`try_insert_many(&keys)`](Self::try_insert_many) | Add keys, unless they would overfill it |
/// | [`insert(&key)`](Self::insert), [`insert_many(&keys)`](Self::insert_many) | Add keys, even past its capacity |
/// | [`contains(&key)`](Self::contains), [`contains_each(&keys)`](Self::contains_each) | Ask for keys |
///
/// What the kind of filter inside cannot do is an [`Error::Unsupported`].
///
/// ```
/// # use bloom_core::ScalableFilter;
/// # use bloom_strategies::AnyFilter;
/// # let folder = tempfile::tempdir()?;
/// # let path = &folder.path().join("seen.bloom");
/// ScalableFilter::new(1_000, 0.01, bloom_murmur3::Murmur3::with_seed(7))?.save(path)?;
///
/// let mut seen = AnyFilter::load(path)?;
/// seen.insert("alice")?;
/// assert!(seen.contains("alice"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "any filter's bits dwarf the difference"
)]
pub enum AnyFilter {
    /// A plain filter, or an atomic one that was saved.
    Plain(BloomFilter<AnyStrategy>),
    /// A filter that grows.
    Scalable(ScalableFilter<AnyStrategy>),
    /// A filter that can remove keys.
    Counting(CountingFilter<AnyStrategy>),
    /// A filter that forgets.
    Window(WindowFilter<AnyStrategy>),
    /// A filter of a set that does not change.
    Static(StaticFilter<AnyStrategy>),
}

/// Evaluates one expression on whichever filter is inside.
macro_rules! inside {
    ($any:expr, $filter:ident => $call:expr) => {
        match $any {
            AnyFilter::Plain($filter) => $call,
            AnyFilter::Scalable($filter) => $call,
            AnyFilter::Counting($filter) => $call,
            AnyFilter::Window($filter) => $call,
            AnyFilter::Static($filter) => $call,
        }
    };
}
pub(super) use inside;

pub(super) fn unsupported<T>(reason: &'static str) -> Result<T, Error> {
    Err(Error::Unsupported { reason })
}

fn empty_window(config: Config, strategy: AnyStrategy) -> Result<WindowFilter<AnyStrategy>, Error> {
    match config.window_length() {
        Some(window) => WindowFilter::with_config(config, window, strategy),
        None => unsupported("a window filter needs a window"),
    }
}

impl AnyFilter {
    /// An empty filter of this kind. A window filter takes its window from [`Config::window`].
    ///
    /// # Errors
    ///
    /// If the kind cannot take this `config`, or the memory is refused.
    pub fn new(kind: Kind, config: Config, strategy: AnyStrategy) -> Result<Self, Error> {
        match kind {
            Kind::Plain => BloomFilter::with_config(config, strategy).map(Self::Plain),
            Kind::Scalable => ScalableFilter::with_config(config, strategy).map(Self::Scalable),
            Kind::Counting => CountingFilter::with_config(config, strategy).map(Self::Counting),
            Kind::Window => empty_window(config, strategy).map(Self::Window),
            _ => unsupported("this kind of filter is made from its keys, and cannot start empty"),
        }
    }

    /// A filter of this kind that holds the builder's keys, each once, and is sized for them.
    ///
    /// # Errors
    ///
    /// Those of [`Builder::build`], and if the kind cannot take the builder's configuration.
    pub fn build(kind: Kind, builder: Builder<AnyStrategy>) -> Result<Self, Error> {
        match kind {
            Kind::Plain => builder.build().map(Self::Plain),
            Kind::Scalable => (builder.build_with(ScalableFilter::with_config)).map(Self::Scalable),
            Kind::Counting => (builder.build_with(CountingFilter::with_config)).map(Self::Counting),
            Kind::Window => builder.build_with(empty_window).map(Self::Window),
            Kind::Static => builder.build_static().map(Self::Static),
            _ => unsupported("this kind of filter cannot be made by a builder"),
        }
    }

    /// A copy of the filter.
    ///
    /// # Errors
    ///
    /// If the memory is refused, where `clone` would panic.
    pub fn try_clone(&self) -> Result<Self, Error> {
        inside!(self, filter => filter.try_clone().map(Self::from))
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        inside!(self, filter => filter.contains(key))
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        inside!(self, filter => filter.contains_many(keys, answers));
    }

    /// The answers of [`contains_many`](Self::contains_many), in a new vector.
    #[must_use]
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Vec<bool> {
        let Ok(answers) = Contains::contains_each(self, keys);
        answers
    }

    /// Sets a window filter's time. It means nothing to the other kinds, which stay as they are.
    ///
    /// # Errors
    ///
    /// Past the year 2554.
    pub fn set_time(&mut self, since_epoch: Duration) -> Result<(), Error> {
        match self {
            Self::Window(filter) => filter.set_time(since_epoch),
            _ => Ok(()),
        }
    }

    /// Has a window filter go back to the system's clock. The other kinds stay as they are.
    pub fn follow_system_clock(&mut self) {
        if let Self::Window(filter) = self {
            filter.follow_system_clock();
        }
    }

    /// A window filter's time, since the Unix epoch.
    pub fn time(&self) -> Option<Duration> {
        match self {
            Self::Window(filter) => Some(filter.time()),
            _ => None,
        }
    }

    /// The distinct keys that the filter holds before it is full or grows, if it has a capacity.
    pub fn current_capacity(&self) -> Option<u64> {
        match self {
            Self::Scalable(filter) => Some(filter.current_capacity()),
            _ => self.config().capacity(),
        }
    }

    /// The number of tables: a scalable filter's stages, a window filter's generations, or 1.
    pub fn table_count(&self) -> usize {
        match self {
            Self::Scalable(filter) => filter.stage_count(),
            Self::Window(_) => 3,
            _ => 1,
        }
    }

    /// The kind of filter inside.
    pub fn kind(&self) -> Kind {
        inside!(self, filter => filter.kind())
    }

    /// All its settings. With [`kind`](Self::kind), they make an empty filter like it.
    pub fn config(&self) -> Config {
        inside!(self, filter => Config::like(filter))
    }

    /// The filter's size and state. This reads every bit.
    pub fn stats(&self) -> Stats {
        inside!(self, filter => filter.stats())
    }

    /// Whether the filter holds no key.
    pub fn is_empty(&self) -> bool {
        inside!(self, filter => filter.is_empty())
    }

    /// [`Stats::item_count`], without reading the bits.
    pub fn item_count(&self) -> u64 {
        inside!(self, filter => filter.item_count())
    }

    /// [`Stats::byte_count`], without reading the bits.
    pub fn byte_count(&self) -> u64 {
        inside!(self, filter => filter.byte_count())
    }

    /// Which types of key have been inserted.
    pub fn key_types(&self) -> KeyTypes {
        inside!(self, filter => filter.key_types())
    }

    /// See [`Filter::set_key_types`](bloom_core::Filter::set_key_types).
    pub fn set_key_types(&mut self, types: KeyTypes) {
        inside!(self, filter => filter.set_key_types(types));
    }

    /// See [`Filter::set_source`](bloom_core::Filter::set_source).
    pub fn set_source(&mut self, source: KeySource) {
        inside!(self, filter => filter.set_source(source));
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<AnyStrategy> {
        inside!(self, filter => filter.digester())
    }
}

impl Contains for AnyFilter {
    type Error = Infallible;

    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Infallible> {
        Ok(self.contains(key))
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), Infallible> {
        self.contains_many(keys, answers);
        Ok(())
    }
}

impl Save for AnyFilter {
    fn contents(&self) -> Contents<'_> {
        inside!(self, filter => filter.contents())
    }
}

impl From<&AnyFilter> for Config {
    fn from(any: &AnyFilter) -> Self {
        any.config()
    }
}

impl From<BloomFilter<AnyStrategy>> for AnyFilter {
    fn from(filter: BloomFilter<AnyStrategy>) -> Self {
        Self::Plain(filter)
    }
}

impl From<ScalableFilter<AnyStrategy>> for AnyFilter {
    fn from(filter: ScalableFilter<AnyStrategy>) -> Self {
        Self::Scalable(filter)
    }
}

impl From<CountingFilter<AnyStrategy>> for AnyFilter {
    fn from(filter: CountingFilter<AnyStrategy>) -> Self {
        Self::Counting(filter)
    }
}

impl From<WindowFilter<AnyStrategy>> for AnyFilter {
    fn from(filter: WindowFilter<AnyStrategy>) -> Self {
        Self::Window(filter)
    }
}

impl From<StaticFilter<AnyStrategy>> for AnyFilter {
    fn from(filter: StaticFilter<AnyStrategy>) -> Self {
        Self::Static(filter)
    }
}
