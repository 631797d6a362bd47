//! A stored filter whose kind and strategy are known only at run time.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use bloom_core::file::{Contents, FileError, Kind, Reader, Save};
use bloom_core::{
    BloomFilter, Config, CountingFilter, Digester, Error, Key, ScalableFilter, Stats, WindowFilter,
};

use crate::AnyStrategy;

/// A filter of any kind with any strategy of [the table](crate::ALL).
///
/// Its methods are those of the filter inside. Inserts can fail, since a scalable filter's can.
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
#[derive(Clone, Debug)]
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
}

/// Evaluates one expression on whichever filter is inside.
macro_rules! inside {
    ($any:expr, $filter:ident => $call:expr) => {
        match $any {
            AnyFilter::Plain($filter) => $call,
            AnyFilter::Scalable($filter) => $call,
            AnyFilter::Counting($filter) => $call,
            AnyFilter::Window($filter) => $call,
        }
    };
}

/// Like `inside!` for an insert, which only a scalable filter can refuse.
macro_rules! try_inside {
    ($any:expr, $filter:ident => $call:expr) => {
        match $any {
            AnyFilter::Plain($filter) => Ok($call),
            AnyFilter::Scalable($filter) => $call,
            AnyFilter::Counting($filter) => Ok($call),
            AnyFilter::Window($filter) => Ok($call),
        }
    };
}

/// Maps the plain or scalable filter at `path`, with the strategy that it names.
#[cfg(any(unix, windows))]
pub fn map(path: impl AsRef<Path>) -> Result<bloom_core::MappedFilter<AnyStrategy>, FileError> {
    let reader = Reader::open(path)?;
    let strategy = AnyStrategy::of_file(&reader)?;
    reader.map(strategy)
}

impl AnyStrategy {
    /// The strategy that a stored filter names.
    pub fn of_file(reader: &Reader<impl Read>) -> Result<Self, FileError> {
        reader.strategy(|identity| Self::new(&identity.name, identity.seed))
    }
}

impl AnyFilter {
    /// Reads the filter at `path`, and checks every byte.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_reader(Reader::open(path)?)
    }

    /// Like [`load`](Self::load), from a stream that ends where the filter does.
    pub fn read_from(reader: impl Read) -> Result<Self, FileError> {
        Self::from_reader(Reader::new(reader)?)
    }

    /// Loads a filter whose header has been read.
    pub fn from_reader(reader: Reader<impl Read>) -> Result<Self, FileError> {
        let strategy = AnyStrategy::of_file(&reader)?;
        match reader.header().kind() {
            Kind::Plain => reader.load(strategy).map(Self::Plain),
            Kind::Scalable => reader.load(strategy).map(Self::Scalable),
            Kind::Counting => reader.load(strategy).map(Self::Counting),
            Kind::Window => reader.load(strategy).map(Self::Window),
        }
    }

    /// Replaces the file at `path`, atomically and durably.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Writes the bytes that [`save`](Self::save) puts in a file.
    pub fn write_to(&self, writer: impl Write) -> Result<(), FileError> {
        self.contents().write_to(writer)
    }

    /// The kind of filter inside.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Plain(_) => Kind::Plain,
            Self::Scalable(_) => Kind::Scalable,
            Self::Counting(_) => Kind::Counting,
            Self::Window(_) => Kind::Window,
        }
    }

    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        try_inside!(self, filter => filter.insert(key))
    }

    /// Adds every key.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        try_inside!(self, filter => filter.insert_many(keys))
    }

    /// Adds every key, and sets `was_new[i]` to what [`insert`](Self::insert) says of `keys[i]`.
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

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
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

    /// [`WindowFilter::set_time`]. Time means nothing to the other kinds, which stay as they are.
    pub fn set_time(&mut self, since_epoch: Duration) -> Result<(), Error> {
        match self {
            Self::Window(filter) => filter.set_time(since_epoch),
            _ => Ok(()),
        }
    }

    /// [`WindowFilter::follow_system_clock`]. The other kinds stay as they are.
    pub fn follow_system_clock(&mut self) {
        if let Self::Window(filter) = self {
            filter.follow_system_clock();
        }
    }

    /// The filter's size and state. This reads every bit.
    pub fn stats(&self) -> Stats {
        inside!(self, filter => filter.stats())
    }

    /// [`Stats::is_full`], which is free until the item count passes the capacity.
    pub fn is_full(&self) -> bool {
        match self {
            Self::Plain(filter) => filter.is_full(),
            Self::Scalable(_) => false,
            Self::Counting(filter) => filter.is_full(),
            Self::Window(filter) => filter.is_full(),
        }
    }

    /// [`Stats::item_count`], without reading the bits.
    pub fn item_count(&self) -> u64 {
        inside!(self, filter => filter.item_count())
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<AnyStrategy> {
        inside!(self, filter => filter.digester())
    }
}

impl Save for AnyFilter {
    fn contents(&self) -> Contents<'_> {
        inside!(self, filter => filter.contents())
    }
}

impl From<&AnyFilter> for Config {
    fn from(any: &AnyFilter) -> Self {
        inside!(any, filter => filter.into())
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

#[cfg(feature = "serde")]
impl serde::Serialize for AnyFilter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        bloom_core::file::serde::serialize(self, serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for AnyFilter {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let load = |file: Reader<&[u8]>| Self::from_reader(file);
        bloom_core::file::serde::deserialize_with(deserializer, load)
    }
}
