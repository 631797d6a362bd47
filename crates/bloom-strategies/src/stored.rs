//! Reading and writing files with whichever kind and strategy they name.

use std::io::{Read, Write};
use std::path::Path;

use bloom_core::FilterView;
use bloom_core::file::{Cause, FileError, Kind, Reader, Save};

use crate::{AnyFilter, AnyStrategy};

/// Opens the filter at `path`, to read its parts as lookups need them.
///
/// # Errors
///
/// If the file cannot be read or is damaged, or its strategy is not in [the table](crate::ALL).
#[cfg(any(unix, windows))]
pub fn open(path: impl AsRef<Path>) -> Result<bloom_core::FileFilter<AnyStrategy>, FileError> {
    let reader = Reader::open(path)?;
    let strategy = AnyStrategy::of_file(&reader)?;
    reader.on_demand(strategy)
}

/// Maps the filter at `path`.
///
/// # Errors
///
/// As for [`open`].
///
/// # Safety
///
/// As for [`MappedFilter::open`](bloom_core::MappedFilter): nothing may write into the file meanwhile.
#[cfg(any(unix, windows))]
#[allow(unsafe_code)]
pub unsafe fn map(
    path: impl AsRef<Path>,
) -> Result<bloom_core::MappedFilter<AnyStrategy>, FileError> {
    let reader = Reader::open(path)?;
    let strategy = AnyStrategy::of_file(&reader)?;
    // SAFETY: the caller makes the same promise.
    unsafe { reader.map(strategy) }
}

/// Borrows the bytes of a filter's file, and checks every one.
///
/// # Errors
///
/// If they are not one undamaged filter, or its strategy is not in [the table](crate::ALL).
pub fn view(bytes: &[u8]) -> Result<FilterView<'_, AnyStrategy>, FileError> {
    FilterView::new(bytes, AnyStrategy::of_file(&Reader::new(bytes)?)?)
}

/// Like [`view`], but the filter keeps the `owner` of the bytes, and has the type that [`open`] gives.
///
/// # Errors
///
/// As for `view`.
#[cfg(any(unix, windows))]
pub fn share(
    owner: impl AsRef<[u8]> + Send + Sync + 'static,
) -> Result<bloom_core::FileFilter<AnyStrategy>, FileError> {
    let strategy = AnyStrategy::of_file(&Reader::new(owner.as_ref())?)?;
    bloom_core::FileFilter::from_bytes(owner, strategy)
}

impl AnyStrategy {
    /// The strategy that a stored filter names.
    ///
    /// # Errors
    ///
    /// If it is not in [the table](crate::ALL).
    pub fn of_file(reader: &Reader<impl Read>) -> Result<Self, FileError> {
        reader.strategy(|identity| Self::new(&identity.name, identity.seed))
    }
}

impl AnyFilter {
    /// Reads the filter at `path`, and checks every byte.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or its strategy is not in [the table](crate::ALL).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_reader(Reader::open(path)?)
    }

    /// Like [`load`](Self::load), from a stream that ends where the filter does.
    ///
    /// # Errors
    ///
    /// As for `load`.
    pub fn read_from(reader: impl Read) -> Result<Self, FileError> {
        Self::from_reader(Reader::new(reader)?)
    }

    /// Loads a filter whose header has been read.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn from_reader(reader: Reader<impl Read>) -> Result<Self, FileError> {
        let strategy = AnyStrategy::of_file(&reader)?;
        match reader.header().kind() {
            Kind::Plain => reader.load(strategy).map(Self::Plain),
            Kind::Scalable => reader.load(strategy).map(Self::Scalable),
            Kind::Counting => reader.load(strategy).map(Self::Counting),
            Kind::Window => reader.load(strategy).map(Self::Window),
            Kind::Static => reader.load(strategy).map(Self::Static),
            kind => Err(Cause::Unsupported(format!("{kind} filters")).into()),
        }
    }

    /// Replaces the file at `path`, atomically and durably.
    ///
    /// # Errors
    ///
    /// If the system refuses a write, or a log belongs to the file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Writes the bytes that [`save`](Self::save) puts in a file.
    ///
    /// # Errors
    ///
    /// If `writer` fails.
    pub fn write_to(&self, writer: impl Write) -> Result<(), FileError> {
        self.contents().write_to(writer)
    }

    /// The bytes that [`save`](Self::save) puts in a file.
    ///
    /// # Errors
    ///
    /// If the memory is refused.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        self.contents().to_bytes()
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
