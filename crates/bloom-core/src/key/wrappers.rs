//! Wrappers that change how a value becomes a key.

use core::hash::{Hash, Hasher};

use super::{Encoder, Form, Key};

/// Bytes that are not text, such as a checksum or a packed id. The [key rules](super::KeyRules)
/// leave them alone. Under no rules they are the same key as the bytes themselves.
///
/// ```
/// # use bloom_core::{Binary, BloomFilter, Config};
/// # use bloom_xxhash::Xxh3;
/// let mut seen = BloomFilter::with_config(Config::default().ignore_case(), Xxh3::default())?;
/// seen.insert(&("Alice", Binary([0x41, 0x07])));
/// assert!(seen.contains(&("ALICE", Binary([0x41, 0x07]))));
/// assert!(!seen.contains(&("Alice", Binary([0x61, 0x07]))));
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binary<B>(pub B);

impl<B: AsRef<[u8]>> Key for Binary<B> {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.binary(self.0.as_ref());
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        Form::Binary(self.0.as_ref())
    }
}

/// A whole list or `Option` as one key.
///
/// Without this wrapper, `insert(&names)` and `contains(&map.get(id))` do not build, since they are
/// nearly always slips for `insert_many(&names)` or for a lookup of the value inside.
///
/// ```
/// # use bloom_core::{BloomFilter, Whole};
/// # let mut routes = BloomFilter::new(1_000, 0.01, bloom_xxhash::Xxh3::default())?;
/// routes.insert(&Whole(vec!["Oslo", "Bergen"]));
/// assert!(routes.contains(&("Oslo", "Bergen")) && !routes.contains("Oslo"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Whole<T>(pub T);

impl<T: Key> Key for Whole<T> {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        self.0.encode(fields);
    }
}

/// Any value with a [`Hash`] as a key, for types that you cannot give a [`Key`] of their own.
///
/// **It is not portable.** What `Hash` writes may change with the platform, the compiler or the
/// version of a crate. A filter that is saved or shared would then miss keys that it holds, so use
/// this only for filters that stay within one program. The key rules do not apply.
///
/// ```
/// # use bloom_core::{BloomFilter, Hashed};
/// # use bloom_xxhash::Xxh3;
/// let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
/// seen.insert(&Hashed(3..7));
/// assert!(seen.contains(&Hashed(3..7)));
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hashed<T>(pub T);

impl<T: Hash> Key for Hashed<T> {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.record(|fields| self.0.hash(&mut FieldWriter(fields)));
    }
}

/// Makes a field of each write, so the filter's own strategy and seed hash the whole value.
struct FieldWriter<'a, 'buffer>(&'a mut Encoder<'buffer>);

impl Hasher for FieldWriter<'_, '_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.bytes(bytes);
    }

    /// There is no hash until the key is complete, and `Hash` has no use for one.
    fn finish(&self) -> u64 {
        0
    }
}
