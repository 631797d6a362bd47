//! Which spellings of a text count as one key.

use core::fmt;

use super::canonical::{Value, may_spell_value};
use crate::error::{Error, ensure_same};

/// Which spellings of a text count as one key. All are off by default.
///
/// The rules belong to a filter and are stored with it. They act on strings and bytes, also as
/// fields of a record, and never on integers, IP addresses or [`Binary`](super::Binary) keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyRules {
    /// See [`Config::ignore_case`](crate::Config::ignore_case).
    pub ignore_case: bool,
    /// See [`Config::trim`](crate::Config::trim).
    pub trim: bool,
    /// See [`Config::integers`](crate::Config::integers).
    pub integers: bool,
    /// See [`Config::canonical`](crate::Config::canonical).
    pub canonical: bool,
}

impl KeyRules {
    /// Checks that the two are equal.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] names the first difference.
    pub fn ensure_same(self, other: Self) -> Result<(), Error> {
        ensure_same("ignore_case", self.ignore_case, other.ignore_case)?;
        ensure_same("trim", self.trim, other.trim)?;
        ensure_same("integers", self.integers, other.integers)?;
        ensure_same("canonical", self.canonical, other.canonical)
    }

    /// Fails if this build lacks the Unicode tables that the rules need.
    pub(crate) fn ensure_supported(self) -> Result<(), Error> {
        if self.ignore_case && !cfg!(feature = "unicode") {
            let reason = "a filter that ignores case needs the `unicode` feature of bloom-core";
            return Err(Error::Unsupported { reason });
        }
        Ok(())
    }

    /// The rules as a file's header stores them.
    #[inline(always)]
    pub(crate) fn to_bits(self) -> u8 {
        (u8::from(self.ignore_case) * IGNORE_CASE)
            | (u8::from(self.trim) * TRIM)
            | (u8::from(self.integers) * INTEGERS)
            | (u8::from(self.canonical) * CANONICAL)
    }

    #[inline(always)]
    pub(crate) fn from_bits(bits: u8) -> Self {
        Self {
            ignore_case: bits & IGNORE_CASE != 0,
            trim: bits & TRIM != 0,
            integers: bits & INTEGERS != 0,
            canonical: bits & CANONICAL != 0,
        }
    }
}

const IGNORE_CASE: u8 = 1;
const TRIM: u8 = 2;
const INTEGERS: u8 = 4;
const CANONICAL: u8 = 8;

/// The functions that fold case beyond ASCII.
pub(super) struct Folder {
    /// Folds a text into a buffer and gives the length, or gives `None` if the text needs `fully`.
    pub(super) quickly: fn(&[u8], &mut [u8]) -> Option<usize>,
    /// Hands the folded form of any text to a closure.
    pub(super) fully: fn(&[u8], Sink<'_>),
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(&[u8]);

impl Folder {
    #[cfg(feature = "unicode")]
    const UNICODE: Option<&Self> = Some(&Self {
        quickly: super::folding::fold_each,
        fully: |text, take| super::folding::with_folded(text, take),
    });
    #[cfg(not(feature = "unicode"))]
    const UNICODE: Option<&Self> = None;
}

/// [`KeyRules`], ready to be applied.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rules {
    bits: u8,
    /// Present if case is ignored. Only [`Rules::new`] refers to the Unicode tables, so the linker
    /// leaves them out of a program that never calls it.
    pub(super) folder: Option<&'static Folder>,
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl Rules {
    /// The rules must be checked to be [supported](KeyRules::ensure_supported) before they are applied.
    #[inline]
    pub(crate) fn new(rules: KeyRules) -> Self {
        let folder = Folder::UNICODE.filter(|_| rules.ignore_case);
        let bits = rules.to_bits();
        Self { bits, folder }
    }

    /// Like [`new`](Self::new), but panics if the rules are not supported.
    #[inline]
    pub(crate) fn checked(rules: KeyRules) -> Self {
        (rules.ensure_supported()).unwrap_or_else(|error| panic!("{error}"));
        Self::new(rules)
    }

    #[inline(always)]
    pub(crate) fn get(self) -> KeyRules {
        KeyRules::from_bits(self.bits)
    }

    #[inline(always)]
    pub(crate) fn any(self) -> bool {
        self.bits != 0
    }

    /// A quick test that no rule changes `text`. Some text that would stay unchanged fails it too.
    #[inline(always)]
    pub(crate) fn leaves(self, text: &[u8]) -> bool {
        self.bits & IGNORE_CASE == 0
            && self.is_tidy(text)
            && !(self.bits & CANONICAL != 0 && may_spell_value(text))
    }

    /// A quick test that neither `trim` nor `integers` changes `text`.
    #[inline(always)]
    pub(super) fn is_tidy(self, text: &[u8]) -> bool {
        let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        self.bits & (TRIM | INTEGERS) == 0
            || self.bits & INTEGERS == 0 && is_visible(text.first()) && is_visible(text.last())
    }

    pub(crate) fn with_trim(self) -> Self {
        self.with(TRIM)
    }

    pub(crate) fn with_integers(self) -> Self {
        self.with(INTEGERS)
    }

    #[inline(always)]
    pub(crate) fn with_canonical(self) -> Self {
        self.with(CANONICAL)
    }

    #[inline(always)]
    fn with(self, rule: u8) -> Self {
        let bits = self.bits | rule;
        Self { bits, ..self }
    }

    pub(super) fn trimmed(self, text: &[u8]) -> &[u8] {
        if self.bits & TRIM == 0 {
            return text;
        }
        // Bytes that are not UTF-8 lose their ASCII spaces too, since a Latin-1 list also has them.
        let is_kept = |byte: &u8| !matches!(byte, b'\t'..=b'\r' | b' ');
        let start = text.iter().position(is_kept).unwrap_or(0);
        let end = text.iter().rposition(is_kept).map_or(0, |last| last + 1);
        match &text[start..end] {
            text @ [..0x80, .., ..0x80] => text,
            text => str::from_utf8(text).map_or(text, |text| text.trim().as_bytes()),
        }
    }

    /// The value that `text` stands for under the canonical rule.
    #[inline(always)]
    pub(super) fn value_in(self, text: &[u8]) -> Option<Value> {
        match self.bits & CANONICAL {
            0 => None,
            _ => Value::spelled_by(text),
        }
    }

    pub(super) fn integer_in(self, text: &[u8]) -> Option<i128> {
        (self.bits & INTEGERS != 0).then(|| str::from_utf8(text).ok()?.parse().ok())?
    }
}
