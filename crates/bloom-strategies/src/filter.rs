//! A filter whose kind and strategy are known only at run time.

use std::convert::Infallible;
use std::time::Duration;

use bloom_core::file::{Contents, Kind, Save};
use bloom_core::{
    BloomFilter, Builder, Config, Contains, CountingFilter, Digester, Error, Insert, Key, KeyTypes,
    Merge, Remove, ScalableFilter, StaticFilter, Stats, WindowFilter,
};

use crate::AnyStrategy;

/// A filter of any kind with any strategy of [the table](crate::ALL).
///
/// Its methods are those of the filter inside. What that kind cannot do is an [`Error::Unsupported`].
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

/// Like `inside!` for an insert, which a scalable filter can refuse and a static one does.
macro_rules! try_inside {
    ($any:expr, $filter:ident => $call:expr) => {
        match $any {
            AnyFilter::Plain($filter) => Ok($call),
            AnyFilter::Scalable($filter) => $call,
            AnyFilter::Counting($filter) => Ok($call),
            AnyFilter::Window($filter) => Ok($call),
            AnyFilter::Static(_) => unsupported(UNCHANGING),
        }
    };
}

const UNCHANGING: &str = "a static filter cannot be changed, since all its bits were worked out \
                          together: build a new one from all the keys";

fn unsupported<T>(reason: &'static str) -> Result<T, Error> {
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

    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    ///
    /// # Errors
    ///
    /// If a scalable filter cannot grow, or the filter is static.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        try_inside!(self, filter => filter.insert(key))
    }

    /// Adds every key.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert). Just the keys before the one that failed have been added.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        try_inside!(self, filter => filter.insert_many(keys))
    }

    /// Adds every key, and sets `was_new[i]` to what [`insert`](Self::insert) says of `keys[i]`.
    ///
    /// # Errors
    ///
    /// As for [`insert_many`](Self::insert_many).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        try_inside!(self, filter => filter.insert_many_new(keys, was_new))
    }

    /// Adds every key, even if a scalable filter cannot grow and so passes its rate. This is for
    /// keys that must not be lost, as when a log is replayed.
    ///
    /// # Errors
    ///
    /// If the filter is static.
    pub fn force_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        match self {
            Self::Scalable(filter) => filter.force_many(keys),
            other => other.insert_many(keys)?,
        }
        Ok(())
    }

    /// Like [`insert`](Self::insert), but a full filter refuses a new key.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and those of `insert`.
    #[inline]
    pub fn try_insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        if self.room(0) == 0 && !self.contains(key) {
            self.ensure_room(1)?;
        }
        self.insert(key)
    }

    /// Like [`insert_many`](Self::insert_many), but adds none of the keys unless all of them fit.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and those of `insert_many`.
    pub fn try_insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.admit(keys)?;
        self.insert_many(keys)
    }

    /// Like [`insert_many_new`](Self::insert_many_new), but adds none of the keys unless all of
    /// them fit.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and those of `insert_many_new`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn try_insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        self.admit(keys)?;
        self.insert_many_new(keys, was_new)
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

    /// Undoes one insert of `key`, and says whether it was probably there. Removing a key that was
    /// never inserted can lose others.
    ///
    /// # Errors
    ///
    /// Unless this is a counting filter.
    pub fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.counting().map(|filter| filter.remove(key))
    }

    /// Removes every key, and sets `was_there[i]` to what [`remove`](Self::remove) says of `keys[i]`.
    ///
    /// # Errors
    ///
    /// Unless this is a counting filter.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) -> Result<(), Error> {
        self.counting()
            .map(|filter| filter.remove_many(keys, was_there))
    }

    /// Removes every key.
    ///
    /// # Errors
    ///
    /// If this kind of filter cannot be changed.
    pub fn clear(&mut self) -> Result<(), Error> {
        match self {
            Self::Plain(filter) => filter.clear(),
            Self::Scalable(filter) => filter.clear(),
            Self::Counting(filter) => filter.clear(),
            Self::Window(filter) => filter.clear(),
            Self::Static(_) => return unsupported(UNCHANGING),
        }
        Ok(())
    }

    /// Adds the keys of `other`.
    ///
    /// # Errors
    ///
    /// Unless the two are of one kind that merges, with the same shape, strategy and key rules.
    /// Nothing is then changed.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.ensure_combinable(other)?;
        match (self, other) {
            (Self::Plain(ours), Self::Plain(theirs)) => ours.merge(theirs),
            (Self::Scalable(ours), Self::Scalable(theirs)) => ours.merge(theirs),
            (Self::Counting(ours), Self::Counting(theirs)) => ours.merge(theirs),
            _ => unsupported("window filters do not merge, since their keys differ in age"),
        }
    }

    /// Like [`merge`](Self::merge), but changes nothing if the result would be full. Unless the item
    /// counts rule that out, the merge is made in a copy.
    ///
    /// # Errors
    ///
    /// [`Error::WouldBeFull`], and those of `merge`.
    pub fn try_merge(&mut self, other: &Self) -> Result<(), Error> {
        if self.room(0) >= other.item_count() {
            return self.merge(other);
        }
        let mut merged = self.try_clone()?;
        merged.merge(other)?;
        merged.ensure_not_full()?;
        *self = merged;
        Ok(())
    }

    /// Keeps the bits that `other` has too, so every key of both stays present.
    ///
    /// # Errors
    ///
    /// Unless both are plain filters that could [`merge`](Self::merge).
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.ensure_combinable(other)?;
        match (self, other) {
            (Self::Plain(ours), Self::Plain(theirs)) => ours.intersect(theirs),
            _ => unsupported("only plain filters can be intersected"),
        }
    }

    /// Allocates now what `new_keys` more distinct keys need, so that inserting them cannot fail.
    ///
    /// # Errors
    ///
    /// If a scalable filter cannot grow that far, or the filter is static.
    pub fn reserve(&mut self, new_keys: u64) -> Result<(), Error> {
        match self {
            Self::Scalable(filter) => filter.reserve(new_keys),
            Self::Static(_) => unsupported(UNCHANGING),
            _ => Ok(()),
        }
    }

    /// The memory that [`reserve`](Self::reserve) would allocate.
    ///
    /// # Errors
    ///
    /// If the keys are too many for a scalable filter's rate, or the filter is static.
    pub fn growth_bytes(&self, new_keys: u64) -> Result<u64, Error> {
        match self {
            Self::Scalable(filter) => filter.growth_bytes(new_keys),
            Self::Static(_) => unsupported(UNCHANGING),
            _ => Ok(0),
        }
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

    /// [`Stats::is_full`]. It reads the bits only past the capacity, and then seldom.
    pub fn is_full(&self) -> bool {
        inside!(self, filter => filter.is_full())
    }

    /// [`Filter::room`](bloom_core::Filter::room): about how many new keys fit.
    #[inline]
    pub fn room(&self, wanted: u64) -> u64 {
        inside!(self, filter => filter.room(wanted))
    }

    /// Checks that there is [`room`](Self::room) for so many new keys.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    pub fn ensure_room(&self, new_keys: u64) -> Result<(), Error> {
        inside!(self, filter => filter.ensure_room(new_keys))
    }

    /// Checks that there is room to insert all of `keys`. Repeats, and keys that the filter reports
    /// present, need none.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    #[inline]
    pub fn admit<K: Key>(&self, keys: &[K]) -> Result<(), Error> {
        inside!(self, filter => filter.admit(keys))
    }

    /// Checks a filter that was filled or merged without asking for room, as before it is saved.
    ///
    /// # Errors
    ///
    /// [`Error::WouldBeFull`] if it [is full](Self::is_full).
    pub fn ensure_not_full(&self) -> Result<(), Error> {
        inside!(self, filter => filter.ensure_not_full())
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

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<AnyStrategy> {
        inside!(self, filter => filter.digester())
    }

    fn counting(&mut self) -> Result<&mut CountingFilter<AnyStrategy>, Error> {
        match self {
            Self::Counting(filter) => Ok(filter),
            _ => unsupported("only a counting filter can remove keys"),
        }
    }

    fn ensure_combinable(&self, other: &Self) -> Result<(), Error> {
        if [self.kind(), other.kind()].contains(&Kind::Static) {
            return unsupported(
                "a static filter cannot be combined with another, since all its bits \
                 were worked out together: build a new one from the keys of both",
            );
        }
        match [self, other].map(|filter| filter.kind().to_string()) {
            [ours, theirs] if ours == theirs => Ok(()),
            [ours, theirs] => Err(Error::Mismatch {
                what: "kind",
                ours,
                theirs,
            }),
        }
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

impl Insert for AnyFilter {
    type Error = Error;

    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.insert(key)
    }

    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.insert_many(keys)
    }

    fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<(), Error> {
        self.insert_many_new(keys, was_new)
    }
}

impl Remove for AnyFilter {
    type Error = Error;

    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.remove(key)
    }

    fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) -> Result<(), Error> {
        self.remove_many(keys, was_there)
    }
}

impl Merge for AnyFilter {
    type Error = Error;

    fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.merge(other)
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
