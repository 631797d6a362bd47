//! Filters in any `serde` format, as the bytes of their files.
//!
//! Every kind is `Serialize`, and is `Deserialize` if it was made with its strategy's default.
//! For a seeded strategy, use [`deserialize_with`].

use std::fmt;
use std::vec::Vec;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};

use super::{FileError, Load, Reader, Save};
use crate::HashStrategy;

/// Serializes a filter as the bytes of its file. `serde` needs them in one piece, so this copies.
pub fn serialize<S: Serializer>(filter: &impl Save, serializer: S) -> Result<S::Ok, S::Error> {
    let contents = filter.contents();
    let mut bytes = Vec::with_capacity(contents.header.file_bytes() as usize);
    contents.write(&mut bytes).map_err(ser::Error::custom)?;
    serializer.serialize_bytes(&bytes)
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

fn deserialize<'de, D: Deserializer<'de>, F: Load<Strategy: Default>>(
    deserializer: D,
) -> Result<F, D::Error> {
    deserialize_with(deserializer, |file| file.load(F::Strategy::default()))
}

macro_rules! as_file_bytes {
    ($($filter:ident),*) => {$(
        impl<S: HashStrategy> Serialize for crate::$filter<S> {
            fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
                serialize(self, serializer)
            }
        }

        impl<'de, S: HashStrategy + Default> Deserialize<'de> for crate::$filter<S> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize(deserializer)
            }
        }
    )*};
}

as_file_bytes!(BloomFilter, ScalableFilter, CountingFilter);
#[cfg(target_has_atomic = "64")]
as_file_bytes!(AtomicFilter, WindowFilter);
