//! Filters in any `serde` format, as the bytes of their files.
//!
//! Every kind is `Serialize`, and is `Deserialize` if it was made with its strategy's default.
//! For a seeded strategy, use [`deserialize_with`].

use std::fmt;
use std::vec::Vec;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};

use super::describe::Stored;
use super::reader::Reader;
use crate::filter::Filter;
use crate::format::{FileError, Save};
use crate::hash::HashStrategy;

/// Serializes a filter as the bytes of its file. `serde` needs them in one piece, so this copies.
///
/// # Errors
///
/// If the serializer fails, or the memory is refused.
pub fn serialize<S: Serializer>(filter: &impl Save, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&filter.contents().to_bytes().map_err(ser::Error::custom)?)
}

/// Deserializes a filter by calling `load` on its file's bytes.
///
/// ```
/// # use bloom_core::{BloomFilter, file::serde::deserialize_with};
/// # use bloom_xxhash::Xxh3;
/// let json = serde_json::to_string(&BloomFilter::new(100, 0.01, Xxh3::with_seed(7))?)?;
///
/// let mut input = serde_json::Deserializer::from_str(&json);
/// let seen: BloomFilter<_> = deserialize_with(&mut input, |file| file.load(Xxh3::with_seed(7)))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// Those of the deserializer and of `load`.
pub fn deserialize_with<'de, D: Deserializer<'de>, F>(
    deserializer: D,
    load: impl FnOnce(Reader<&[u8]>) -> Result<F, FileError>,
) -> Result<F, D::Error> {
    // Some formats lend only short byte strings, so this asks for a buffer and takes either.
    deserializer.deserialize_byte_buf(FileBytes(load))
}

struct FileBytes<L>(L);

impl<'de, F, L> Visitor<'de> for FileBytes<L>
where
    L: FnOnce(Reader<&[u8]>) -> Result<F, FileError>,
{
    type Value = F;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a Bloom filter")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<F, E> {
        Reader::new(bytes).and_then(self.0).map_err(E::custom)
    }

    /// Formats such as JSON write bytes as a list of numbers.
    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<F, A::Error> {
        let bytes = Vec::<u8>::deserialize(de::value::SeqAccessDeserializer::new(list))?;
        self.visit_bytes(&bytes)
    }
}

impl<S: HashStrategy, B: Stored> Serialize for Filter<S, B> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        serialize(self, serializer)
    }
}

impl<'de, S: HashStrategy + Default, B: Stored> Deserialize<'de> for Filter<S, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_with(deserializer, |file| file.load(S::default()))
    }
}
