//! How a filter's keys were chosen from rows or texts.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::KeyTypes;
use crate::error::Error;

/// The room for the fields' names. It is fixed so that a `Config` can be `Copy`.
const LABEL_BYTES: usize = 72;

/// How a filter's keys were chosen: which fields of each row, or which runs of words.
///
/// A filter stores this so that a tool can refuse keys that were chosen in another way, all of which
/// would be absent. It changes no key. By default it is not known.
///
/// ```
/// use bloom_core::{KeySource, Picked};
///
/// let columns = |names: &[&str]| KeySource::fields(Picked::Column, names);
/// let built = columns(&["user", "item"]);
/// assert!(built.ensure_accepts(&columns(&["customer", "product"])).is_ok());
/// assert!(built.ensure_accepts(&columns(&["item", "user"])).is_err());
/// assert!(built.ensure_accepts(&KeySource::lines()).is_err());
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
pub struct KeySource(Source);

#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Unknown,
    Fields(Fields),
    Ngrams(Ngrams),
}

/// How the fields of a key are picked from a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Picked {
    /// The whole line is the key.
    Line,
    /// All the fields of a record or a tuple.
    Record,
    /// By the names in a table's header.
    Column,
    /// By their numbers.
    Position,
    /// By their paths in a JSON object.
    JsonPath,
}

/// The settings of a filter whose keys are runs of words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ngrams {
    /// The words in a run.
    pub length: u32,
    /// The version of the code that splits a text into words, folds them and hashes their runs.
    pub splitter: u32,
    /// The chance of wrongly matching a whole row, as the user asked for it.
    pub row_rate: f64,
    /// The share of a row's runs that `row_rate` was asked for.
    pub overlap: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct Fields {
    picked: Picked,
    /// Zero if it is not known.
    count: u32,
    /// A hash of the names that depends on their order.
    sequence: u64,
    /// A hash of the names that does not depend on their order.
    set: u64,
    /// As much of the names as fits, in UTF-8 and followed by zeros. It serves only for messages.
    label: [u8; LABEL_BYTES],
}

/// Keys were chosen in another way than those that a filter holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceMismatch {
    stored: String,
    given: String,
    advice: &'static str,
}

impl KeySource {
    /// Each key is a line, or any other single value.
    pub fn lines() -> Self {
        Self(Source::Fields(Fields::unnamed(Picked::Line, 1)))
    }

    /// Each key is a whole record of `field_count` fields, or of any number if that is zero.
    pub fn records(field_count: usize) -> Self {
        let count = field_count.try_into().unwrap_or(u32::MAX);
        Self(Source::Fields(Fields::unnamed(Picked::Record, count)))
    }

    /// Each key is these fields of a row, in this order. Names compare without regard to ASCII case.
    pub fn fields(picked: Picked, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (mut fields, mut label) = (Fields::unnamed(picked, 0), String::new());
        for name in names {
            let (name, comma) = (name.as_ref(), if fields.count > 0 { ", " } else { "" });
            let hash = fnv1a(name.bytes().map(|byte| byte.to_ascii_lowercase()));
            fields.count = fields.count.saturating_add(1);
            fields.sequence = fnv1a(
                [fields.sequence, hash]
                    .into_iter()
                    .flat_map(u64::to_le_bytes),
            );
            fields.set = fields.set.wrapping_add(hash);
            label.extend([comma, name]);
        }
        if label.len() > LABEL_BYTES {
            let end = (0..=LABEL_BYTES - 3).rfind(|&end| label.is_char_boundary(end));
            label.replace_range(end.unwrap_or(0).., "...");
        }
        fields.label[..label.len()].copy_from_slice(label.as_bytes());
        Self(Source::Fields(fields))
    }

    /// Each key is a run of words.
    pub fn ngrams(ngrams: Ngrams) -> Self {
        Self(Source::Ngrams(ngrams))
    }

    /// Whether anything is recorded.
    pub fn is_known(&self) -> bool {
        !matches!(self.0, Source::Unknown)
    }

    /// This source, or else the one that a filter's types of key imply. A record counts as a key of
    /// unknown type, so a filter that has only other types holds single values.
    #[must_use]
    pub fn or_implied_by(self, types: KeyTypes) -> Self {
        match self.is_known() || types.unknown || types == KeyTypes::default() {
            true => self,
            false => Self::lines(),
        }
    }

    /// The settings, if the keys are runs of words.
    pub fn as_ngrams(&self) -> Option<Ngrams> {
        match self.0 {
            Source::Ngrams(ngrams) => Some(ngrams),
            _ => None,
        }
    }

    /// The number of fields in each key, if that is known.
    pub fn field_count(&self) -> Option<usize> {
        match self.0 {
            Source::Fields(Fields { count: 0, .. }) | Source::Ngrams(_) | Source::Unknown => None,
            Source::Fields(fields) => Some(fields.count as usize),
        }
    }

    /// Checks that keys chosen as `later` can match those of a filter with this source. Fields may
    /// have other names, or be picked in another way.
    ///
    /// # Errors
    ///
    /// If there is another number of fields, or the same names come in another order, or only one
    /// of the two has runs of words, or the runs are made differently.
    pub fn ensure_accepts(&self, later: &Self) -> Result<(), SourceMismatch> {
        let advice = match (&self.0, &later.0) {
            (Source::Ngrams(ours), Source::Ngrams(theirs)) if ours.length != theirs.length => {
                "use the same number of words"
            }
            (Source::Ngrams(ours), Source::Ngrams(theirs)) if ours.splitter != theirs.splitter => {
                "another release split the words, so use that release or build the filter again"
            }
            (Source::Ngrams(_), Source::Ngrams(_)) => return Ok(()),
            (Source::Ngrams(_), _) | (_, Source::Ngrams(_)) => {
                "runs of words match only other runs of words"
            }
            (Source::Fields(ours), Source::Fields(theirs))
                if ours.count != theirs.count && ours.count.min(theirs.count) > 0 =>
            {
                "choose the same number of fields"
            }
            (Source::Fields(ours), Source::Fields(theirs))
                if ours.set == theirs.set && ours.sequence != theirs.sequence =>
            {
                "give the fields in the same order"
            }
            _ => return Ok(()),
        };
        let (stored, given) = (self.to_string(), later.to_string());
        Err(SourceMismatch {
            stored,
            given,
            advice,
        })
    }

    /// The bytes that a file's header stores.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (code, count, words, rest) = match &self.0 {
            Source::Unknown => return Vec::new(),
            Source::Fields(fields) => (
                fields.picked as u8,
                fields.count,
                [fields.sequence, fields.set],
                fields.label().as_bytes(),
            ),
            Source::Ngrams(ngrams) => (
                NGRAMS_CODE,
                ngrams.length,
                [ngrams.row_rate, ngrams.overlap].map(f64::to_bits),
                &ngrams.splitter.to_le_bytes()[..],
            ),
        };
        let words = words.map(u64::to_le_bytes);
        [
            &[code][..],
            &count.to_le_bytes(),
            words.as_flattened(),
            rest,
        ]
        .concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gives, or returns `None` if the bytes are malformed.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let Some((&code, bytes)) = bytes.split_first() else {
            return Some(Self::default());
        };
        let (count, bytes) = bytes.split_first_chunk()?;
        let (first, bytes) = bytes.split_first_chunk()?;
        let (second, rest) = bytes.split_first_chunk()?;
        let count = u32::from_le_bytes(*count);
        if code == NGRAMS_CODE {
            return Some(Self::ngrams(Ngrams {
                length: count,
                splitter: u32::from_le_bytes(rest.try_into().ok()?),
                row_rate: f64::from_le_bytes(*first),
                overlap: f64::from_le_bytes(*second),
            }));
        }
        let mut fields = Fields::unnamed(*PICKED.get(usize::from(code))?, count);
        (fields.sequence, fields.set) = (u64::from_le_bytes(*first), u64::from_le_bytes(*second));
        fields.label.get_mut(..rest.len())?.copy_from_slice(rest);
        Some(Self(Source::Fields(fields)))
    }
}

/// A header stores each of these as its index in this list.
const PICKED: [Picked; 5] = [
    Picked::Line,
    Picked::Record,
    Picked::Column,
    Picked::Position,
    Picked::JsonPath,
];
const NGRAMS_CODE: u8 = 5;

impl Fields {
    fn unnamed(picked: Picked, count: u32) -> Self {
        Self {
            picked,
            count,
            sequence: 0,
            set: 0,
            label: [0; LABEL_BYTES],
        }
    }

    fn label(&self) -> &str {
        let label = str::from_utf8(&self.label).unwrap_or_default();
        label.trim_end_matches('\0')
    }
}

fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// As in `2 columns (user, item)` or `runs of 13 words`.
impl fmt::Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = match &self.0 {
            Source::Unknown => return f.write_str("of unrecorded origin"),
            Source::Ngrams(ngrams) => return write!(f, "runs of {} words", ngrams.length),
            Source::Fields(fields) => fields,
        };
        let (count, plural) = (fields.count, if fields.count == 1 { "" } else { "s" });
        match fields.picked {
            Picked::Line => return f.write_str("lines or single values"),
            Picked::Record if count == 0 => return f.write_str("whole records"),
            Picked::Record => return write!(f, "records of {count} field{plural}"),
            Picked::Column => write!(f, "{count} column{plural} (")?,
            Picked::Position => write!(f, "{count} numbered field{plural} (")?,
            Picked::JsonPath => write!(f, "{count} JSON field{plural} (")?,
        }
        // The names come from a file, and must not steer a terminal.
        for letter in fields.label().chars() {
            f.write_char(if letter.is_control() { '?' } else { letter })?;
        }
        f.write_char(')')
    }
}

impl fmt::Debug for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeySource({self})")
    }
}

impl fmt::Display for SourceMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stored, given, advice) = (&self.stored, &self.given, self.advice);
        write!(
            f,
            "the filter's keys are {stored}, but these are {given}: {advice}"
        )
    }
}

impl core::error::Error for SourceMismatch {}

impl From<SourceMismatch> for Error {
    fn from(mismatch: SourceMismatch) -> Self {
        Self::Mismatch {
            what: "how their keys were chosen",
            ours: mismatch.stored,
            theirs: mismatch.given,
        }
    }
}
