//! From a key to the bytes that are hashed.

mod ascii;
#[cfg(feature = "unicode")]
mod assigned;
mod canonical;
mod encoder;
#[cfg(feature = "unicode")]
mod folding;
mod impls;
mod origin;
mod rules;
mod source;
mod time;
mod types;
mod wrappers;

pub(crate) use ascii::Slot;
pub use encoder::Encoder;
pub(crate) use encoder::{Found, Respelling};
#[cfg(feature = "unicode")]
pub use folding::fold_case;
pub use origin::Origin;
pub use rules::KeyRules;
pub(crate) use rules::Rules;
pub use source::{KeySource, Ngrams, Picked, SourceMismatch};
pub use time::Timestamp;
pub use types::KeyTypes;
pub use wrappers::{Binary, Hashed, Whole};

use canonical::Value;

use crate::cpu::Simd;

/// A value that can be put in a filter.
///
/// Unlike [`core::hash::Hash`], its bytes are the same on every platform and in every release.
///
/// - A string, its bytes and a `char` of the same text are one key.
/// - Equal integers are one key whatever their type; `bool` is 0 or 1. An integer is hashed as 8
///   little-endian bytes if it fits `i64` or `u64`, and as 16 if not. So `-1`, `u64::MAX` and eight
///   bytes of 0xff are one key too.
/// - Tuples and derived structs are records of delimited fields: `("ab", "c")` is not
///   `("a", "bc")`. A derived enum is the record of its variant's name and fields.
/// - A slice, an array or a `Vec` is the record of its items, and an `Option` a record of none or
///   one. They can be fields, but to be a whole key they must be wrapped in [`Whole`].
/// - A date or an instant is a [`Timestamp`].
/// - A `Path` or an `OsStr` is its text as written, so `a/b` is not `a//b`. One that is not valid
///   Unicode is a portable key only between systems of one family.
/// - An IP address is its octets, a socket address the record of its IP address and port, and a
///   `Duration` the record of its seconds and nanoseconds.
/// - References, smart pointers and `NonZero` integers are what they hold.
/// - With the features `bytes` and `uuid`, `Bytes` is its bytes and a `Uuid` is [`Binary`] of its 16.
/// - Floats are not keys, since equal ones may have different bits.
///
/// Wrap bytes in [`Binary`] to keep the key rules off them, and any other type in [`Hashed`].
///
/// Use `#[derive(Key)]`, or write the fields that identify a value:
///
/// ```
/// use bloom_core::{Encoder, Key};
///
/// struct Account {
///     bank: String,
///     number: u64,
///     balance: f64,
/// }
///
/// impl Key for Account {
///     fn encode(&self, fields: &mut Encoder<'_>) {
///         (&self.bank, self.number).encode(fields);
///     }
/// }
/// ```
///
/// These slips do not build. `cargo check` finds only the last.
///
/// ```compile_fail,E0080
/// # let mut seen = bloom_core::BloomFilter::new(9, 0.1, bloom_xxhash::Xxh3::default()).unwrap();
/// seen.insert(&vec![String::from("alice"), String::from("bob")]);
/// ```
/// ```compile_fail,E0080
/// # let seen = bloom_core::BloomFilter::new(9, 0.1, bloom_xxhash::Xxh3::default()).unwrap();
/// # let names = std::collections::HashMap::from([(7, "alice")]);
/// let _ = seen.contains(&names.get(&7));
/// ```
/// ```compile_fail,E0277
/// # let seen = bloom_core::BloomFilter::new(9, 0.1, bloom_xxhash::Xxh3::default()).unwrap();
/// let _ = seen.contains(&(3..7));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a filter's key",
    label = "this does not implement `Key`",
    note = "put `#[derive(Key)]` on a type of your own, or wrap any type that has `Hash` in `Hashed`",
    note = "floats are no keys, since equal ones may have different bits"
)]
pub trait Key {
    /// Writes this value as exactly one key or one [`record`](Encoder::record). Several fields
    /// written bare would run into those of their neighbours in a tuple.
    fn encode(&self, fields: &mut Encoder<'_>);

    /// A short cut that gives the same bytes as [`encode`](Self::encode). Only a `Digest` differs,
    /// since a whole one is not hashed again.
    #[doc(hidden)]
    #[inline]
    fn form(&self) -> Form<'_> {
        Form::Encoded
    }

    /// What a filter records of this key's type. It is called only for a whole key, never for a
    /// field, so lists and `Option` stop the build here.
    #[doc(hidden)]
    #[inline(always)]
    fn types(&self) -> KeyTypes {
        self.form().types()
    }

    /// Lets `u8` say that a slice of it is one run of bytes, not a record.
    #[doc(hidden)]
    #[inline]
    fn slice_as_bytes(_slice: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }
}

/// How a key reaches the hash function. The variant is constant for most types, so a match on it is
/// free. This is public only for `#[derive(Key)]` and the Python package.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Form<'a> {
    Bytes(&'a [u8]),
    /// Bytes that the key rules leave alone.
    Binary(&'a [u8]),
    Word(u64),
    Digest(u64, Origin),
    Encoded,
}

impl Form<'_> {
    #[inline(always)]
    fn types(self) -> KeyTypes {
        match self {
            Self::Binary(bytes) if bytes.len() == 16 => KeyTypes::BINARY,
            Self::Bytes(_) | Self::Binary(_) => KeyTypes::TEXT,
            Self::Word(_) => KeyTypes::INTEGERS,
            Self::Digest(..) | Self::Encoded => KeyTypes::UNKNOWN,
        }
    }
}

impl<const BYTES: usize> Slot<BYTES> {
    /// The bytes to hash for `key`: its own if no rule changes them, or else a copy in this slot. If
    /// the copy does not fit, the error is the length of buffer that [`Encoder::write`] needs.
    #[inline(always)]
    pub(crate) fn bytes_of<'a, K: Key + ?Sized>(
        &'a mut self,
        key: &'a K,
        rules: Rules,
        simd: Simd,
    ) -> Result<&'a [u8], usize> {
        // A lookup has no use for the types, but must fail to build for a list just as an insert does.
        let _ = key.types();
        match key.form() {
            Form::Binary(bytes) => return Ok(bytes),
            Form::Bytes(text) if rules.leaves(text) => return Ok(text),
            Form::Bytes(text) if rules.is_tidy(text) => match rules.folder {
                None => return Ok(rules.value_in(text).map_or(text, |value| self.hold(value))),
                Some(folder) => {
                    let length = match self.lower(simd, text) {
                        true => Some(text.len()),
                        false if text.len() > self.0.len() => None,
                        false => (folder.quickly)(text, &mut self.0),
                    };
                    if let Some(length) = length {
                        return Ok(match rules.value_in(&self.0[..length]) {
                            Some(value) => self.hold(value),
                            None => &self.0[..length],
                        });
                    }
                }
            },
            _ => {}
        }
        Encoder::write(key, rules, &mut self.0)
    }

    /// Puts the bytes of `value` in this slot.
    #[inline(always)]
    fn hold(&mut self, value: Value) -> &[u8] {
        let (bytes, length) = match value {
            Value::Word(word) => (u128::from(word).to_le_bytes(), 8),
            Value::Wide(wide) => (wide.to_le_bytes(), 16),
            Value::Uuid(bytes) => (bytes.to_le_bytes(), 16),
        };
        self.0[..16].copy_from_slice(&bytes);
        &self.0[..length]
    }
}
