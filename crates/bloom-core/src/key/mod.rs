//! From a key to the bytes that are hashed.

mod ascii;
mod encoder;
mod folding;
mod impls;
mod origin;
mod rules;
mod types;
mod wrappers;

pub(crate) use ascii::Slot;
pub use encoder::Encoder;
pub(crate) use origin::Origin;
pub use rules::KeyRules;
pub use types::KeyTypes;
pub use wrappers::{Binary, Hashed};

use crate::cpu::Simd;

/// A value that can be put in a filter.
///
/// Unlike [`core::hash::Hash`], its bytes are the same on every platform and in every release.
///
/// - A string, its bytes and a `char` of the same text are one key.
/// - Equal integers are one key whatever their type; `bool` is 0 or 1. An integer is hashed as 8
///   little-endian bytes if it fits `i64` or `u64`, and as 16 if not. So `-1`, `u64::MAX` and eight
///   bytes of 0xff are one key too.
/// - Tuples, slices, arrays and derived structs are records of delimited fields: `("ab", "c")` is
///   not `("a", "bc")`. An `Option` is a record of none or one. A derived enum is the record of its
///   variant's name and fields.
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
pub trait Key {
    /// Writes this value as exactly one key or one [`record`](Encoder::record). Several fields
    /// written bare would run into those of their neighbours in a tuple.
    fn encode(&self, fields: &mut Encoder<'_>);

    /// A short cut past [`encode`](Self::encode), with the same result for all but a `Digest`.
    #[doc(hidden)]
    #[inline]
    fn form(&self) -> Form<'_> {
        Form::Encoded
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

/// How a key reaches the hash function. It is constant for most types, so matching on it is free.
/// Outside this crate, only `#[derive(Key)]` may name it.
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

impl Slot {
    /// The bytes to hash for `key`, where they lie or else written here. If they do not fit, the
    /// length of buffer that [`Encoder::write`] needs.
    #[inline(always)]
    pub(crate) fn bytes_of<'a, K: Key + ?Sized>(
        &'a mut self,
        key: &'a K,
        rules: KeyRules,
        simd: Simd,
    ) -> Result<&'a [u8], usize> {
        if let Form::Binary(bytes) = key.form() {
            return Ok(bytes);
        }
        if let Form::Bytes(text) = key.form()
            && rules.only_case_matters(text)
        {
            if !rules.ignore_case {
                return Ok(text);
            }
            if self.lower(simd, text) {
                return Ok(&self.0[..text.len()]);
            }
            if text.len() <= self.0.len()
                && let Some(length) = folding::fold_each(text, &mut self.0)
            {
                return Ok(&self.0[..length]);
            }
        }
        Encoder::write(key, rules, &mut self.0)
    }
}
