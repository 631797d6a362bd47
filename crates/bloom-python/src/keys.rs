//! A run of keys, and the way from there to their digests.

use std::borrow::Cow;

use bloom_core::{
    Binary, Digested, Digester, Encoder, Key, KeyRules, KeyTypes, Spelling, Timestamp,
};
use bloom_strategies::AnyStrategy;
use pyo3::PyResult;

use crate::fields::ensure_field_count;
use crate::memory::{copied_of, copies_texts, ensure_memory, most_copied};
use crate::value::Value;

/// A run of keys of one type.
pub(crate) enum Keys<'a> {
    Texts(Vec<&'a [u8]>),
    Signed(Cow<'a, [i64]>),
    /// These have the bits of signed integers, but not their text.
    Unsigned(Cow<'a, [u64]>),
    Wide(Vec<i128>),
    Uuids(Vec<Binary<[u8; 16]>>),
    Times(Vec<Timestamp>),
    Values(Vec<&'a Value>),
    /// A run of each field.
    Records(Vec<Keys<'a>>),
}

impl Keys<'_> {
    /// Integers in the narrowest type that holds them all.
    pub(crate) fn integers(integers: &[i128]) -> Self {
        let all_bits = |bits: fn(i128) -> i128| integers.iter().fold(0, |all, &n| all | bits(n));
        if all_bits(|n| n) >> 64 == 0 {
            Self::Unsigned(integers.iter().map(|&n| n as u64).collect())
        } else if all_bits(|n| n ^ i128::from(n as i64)) == 0 {
            Self::Signed(integers.iter().map(|&n| n as i64).collect())
        } else {
            Self::Wide(integers.to_vec())
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Texts(keys) => keys.len(),
            Self::Signed(keys) => keys.len(),
            Self::Unsigned(keys) => keys.len(),
            Self::Wide(keys) => keys.len(),
            Self::Uuids(keys) => keys.len(),
            Self::Times(keys) => keys.len(),
            Self::Values(keys) => keys.len(),
            Self::Records(fields) => fields.first().map_or(0, Self::len),
        }
    }

    /// Whether these keys may hold others, so that encoding one takes a call.
    fn may_nest(&self) -> bool {
        matches!(self, Self::Values(_) | Self::Records(_))
    }

    #[inline(always)]
    fn encode<const NESTS: bool>(&self, row: usize, encoder: &mut Encoder<'_>) {
        match self {
            Self::Texts(keys) => keys[row].encode(encoder),
            Self::Signed(keys) => keys[row].encode(encoder),
            Self::Unsigned(keys) => keys[row].encode(encoder),
            Self::Wide(keys) => keys[row].encode(encoder),
            Self::Uuids(keys) => keys[row].encode(encoder),
            Self::Times(keys) => keys[row].encode(encoder),
            _ if !NESTS => unreachable!("no field of this record nests"),
            Self::Values(keys) => keys[row].encode(encoder),
            Self::Records(fields) => <dyn Key>::encode(&Record::<true> { fields, row }, encoder),
        }
    }

    /// The most bytes that the library copies to hash one of these keys.
    fn most_copied(&self, rules: KeyRules, is_field: bool) -> usize {
        let most = match self {
            Self::Texts(texts) if is_field || copies_texts(rules) => {
                Some(most_copied(texts, rules))
            }
            Self::Values(values) => {
                (values.iter().map(|key| copied_of(key, rules, is_field))).max()
            }
            Self::Records(fields) => (fields.iter().map(|field| field.most_copied(rules, true)))
                .reduce(usize::saturating_add),
            _ => None,
        };
        most.unwrap_or(0)
    }
}

/// One row of [`Keys::Records`]. Unless a field `NESTS`, the encoder's state stays in registers.
struct Record<'a, const NESTS: bool> {
    fields: &'a [Keys<'a>],
    row: usize,
}

impl<'a, const NESTS: bool> Record<'a, NESTS> {
    fn all(fields: &'a [Keys<'a>], count: usize) -> Vec<Self> {
        (0..count).map(|row| Self { fields, row }).collect()
    }
}

impl<const NESTS: bool> Key for Record<'_, NESTS> {
    #[inline(always)]
    fn encode(&self, encoder: &mut Encoder<'_>) {
        encoder.record(
            #[inline(always)]
            |encoder| {
                for field in self.fields {
                    field.encode::<NESTS>(self.row, encoder);
                }
            },
        );
    }
}

/// Hashes keys in the form that one filter holds them in.
#[derive(Clone, Copy)]
pub(crate) struct Hasher<'a> {
    digester: &'a Digester<AnyStrategy>,
    pub(crate) spelling: Spelling,
}

impl<'a> Hasher<'a> {
    pub(crate) fn new(digester: &'a Digester<AnyStrategy>, held: KeyTypes) -> Self {
        let spelling = Spelling::new(digester.rules(), held);
        Self { digester, spelling }
    }

    /// Checks that the keys have the filter's number of fields, and that there is memory to hash them.
    pub(crate) fn check(&self, keys: &Keys<'_>) -> PyResult<()> {
        let source = self.digester.source();
        let has_fields = |count| ensure_field_count(&source, count);
        match keys {
            Keys::Values(values) => {
                (values.iter()).try_for_each(|key| has_fields(key.field_count()))
            }
            Keys::Records(fields) => has_fields(fields.len()),
            _ => has_fields(1),
        }?;
        ensure_memory(keys.most_copied(self.digester.rules(), false))
    }

    /// [`check`](Self::check) for one key.
    pub(crate) fn check_one(&self, key: &Value) -> PyResult<()> {
        ensure_field_count(&self.digester.source(), key.field_count())?;
        ensure_memory(copied_of(key, self.digester.rules(), false))
    }

    /// The bits of integers that the filter takes as they are, and whose sign so does not matter.
    pub(crate) fn plain_words<'k>(&self, keys: &'k Keys<'_>) -> Option<&'k [u64]> {
        match keys {
            Keys::Signed(words) => Some(bytemuck::cast_slice(words)),
            Keys::Unsigned(words) => Some(&words[..]),
            _ => None,
        }
        .filter(|_| self.spelling.keeps(&0))
    }

    /// The digests of keys that passed the [check](Self::check).
    pub(crate) fn digest(&self, keys: &Keys<'_>) -> Digested {
        let Self { digester, spelling } = *self;
        match keys {
            Keys::Texts(keys) => spelling.digest_many(digester, keys),
            Keys::Signed(keys) => spelling.digest_many(digester, keys),
            Keys::Unsigned(keys) => spelling.digest_many(digester, keys),
            Keys::Wide(keys) => spelling.digest_many(digester, keys),
            Keys::Uuids(keys) => spelling.digest_many(digester, keys),
            Keys::Times(keys) => spelling.digest_many(digester, keys),
            Keys::Values(keys) => spelling.digest_many(digester, keys),
            Keys::Records(fields) if fields.iter().any(Keys::may_nest) => {
                spelling.digest_many(digester, &Record::<true>::all(fields, keys.len()))
            }
            Keys::Records(fields) => {
                spelling.digest_many(digester, &Record::<false>::all(fields, keys.len()))
            }
        }
    }
}
