//! Which spellings of a text count as one key.

use alloc::string::String;

use unicase::UniCase;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::error::{Error, ensure_same};

/// Which spellings of a text count as one key. All are off by default.
///
/// The rules belong to a filter and are stored with it. They act on strings and bytes, also as
/// fields of a record, and never on integers or IP addresses.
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

    /// Fails with an [`Error::Mismatch`] that names the first difference, if there is one.
    pub fn ensure_same(self, other: Self) -> Result<(), Error> {
        ensure_same("ignore_case", self.ignore_case, other.ignore_case)?;
        ensure_same("trim", self.trim, other.trim)?;
        ensure_same("integers", self.integers, other.integers)
    }
}

/// The NFC form of the full case folding of the NFD form of `text`.
pub(super) fn fold_case(text: &str) -> String {
    // Decomposing first matters only round the Greek iota subscript, a mark that folds to a letter.
    let has_subscript = text.contains(|c| matches!(c, '\u{345}' | '\u{1f80}'..='\u{1fff}'));
    let folded = if has_subscript {
        UniCase::unicode(text.nfd().collect::<String>()).to_folded_case()
    } else {
        UniCase::unicode(text).to_folded_case()
    };
    match is_nfc_quick(folded.chars()) {
        IsNormalized::Yes => folded,
        _ => folded.nfc().collect(),
    }
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;
    use crate::mix;

    fn by_definition(text: &str) -> String {
        UniCase::unicode(text.nfd().collect::<String>())
            .to_folded_case()
            .nfc()
            .collect()
    }

    #[test]
    fn the_short_cuts_agree_with_the_definition() {
        for letter in '\0'..='\u{1ffff}' {
            for marks in ["", "\u{301}", "\u{323}\u{307}", "\u{345}\u{301}"] {
                let text = format!("{letter}{marks}");
                assert_eq!(fold_case(&text), by_definition(&text), "{text:?}");
            }
        }
    }

    /// If this fails after an upgrade, a new Unicode version has moved stored keys.
    #[test]
    fn the_folding_and_trimming_of_every_code_point_are_pinned() {
        let mut summary = 0;
        for letter in '\0'..=char::MAX {
            let folded = fold_case(letter.encode_utf8(&mut [0; 4]));
            let class = unicode_normalization::char::canonical_combining_class(letter);
            for byte in folded.bytes().chain([class, letter.is_whitespace().into()]) {
                summary = mix(summary + 1) ^ u64::from(byte);
            }
        }
        assert_eq!(summary, 11_801_827_184_542_848_883);
    }
}
