//! Which spellings of a text count as one key.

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
}

impl KeyRules {
    #[inline(always)]
    pub(crate) fn any(self) -> bool {
        self.ignore_case | self.trim | self.integers
    }

    /// A quick test that no rule but `ignore_case` can change `text`.
    #[inline(always)]
    pub(super) fn only_case_matters(self, text: &[u8]) -> bool {
        let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        !self.integers && (!self.trim || is_visible(text.first()) && is_visible(text.last()))
    }

    pub(super) fn trimmed(self, text: &[u8]) -> &[u8] {
        if !self.trim {
            return text;
        }
        // Bytes that are not UTF-8 lose their ASCII spaces too: a Latin-1 list has them like any other.
        let is_kept = |byte: &u8| !matches!(byte, b'\t'..=b'\r' | b' ');
        let start = text.iter().position(is_kept).unwrap_or(0);
        let end = text.iter().rposition(is_kept).map_or(0, |last| last + 1);
        match &text[start..end] {
            text @ [..0x80, .., ..0x80] => text,
            text => core::str::from_utf8(text).map_or(text, |text| text.trim().as_bytes()),
        }
    }

    pub(super) fn integer_in(self, text: &[u8]) -> Option<i128> {
        self.integers
            .then(|| core::str::from_utf8(text).ok()?.parse().ok())?
    }

    /// Checks that the two are equal.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] names the first difference.
    pub fn ensure_same(self, other: Self) -> Result<(), Error> {
        ensure_same("ignore_case", self.ignore_case, other.ignore_case)?;
        ensure_same("trim", self.trim, other.trim)?;
        ensure_same("integers", self.integers, other.integers)
    }
}
