//! Ignoring case beyond ASCII.
//!
//! The definition is `NFC(fold(NFD(text)))`, under Unicode 18.0. For nearly all real text that equals
//! the folding of each character by itself, so a table remembers each character's folding.

use alloc::{string::String, vec, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use unicase::UniCase;
use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::assigned::is_assigned;

/// Appends `text` to `out`, folded as [`Config::ignore_case`](crate::Config::ignore_case) folds a
/// key. The result is UTF-8, and the same in every release.
///
/// ```
/// let mut folded = Vec::new();
/// bloom_core::fold_case("Straße", &mut folded);
/// assert_eq!(folded, b"strasse");
/// ```
#[inline]
pub fn fold_case(text: &str, out: &mut Vec<u8>) {
    if text.is_ascii() {
        out.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
    } else {
        with_folded(text.as_bytes(), |folded| out.extend_from_slice(folded));
    }
}

/// Hands `take` the folded form of `text`, or `text` itself if it is not UTF-8.
#[inline]
pub(super) fn with_folded<R>(text: &[u8], take: impl FnOnce(&[u8]) -> R) -> R {
    let buffer: &mut [u8] = if text.len() <= SHORT {
        &mut [0; room_for(SHORT)]
    } else {
        &mut vec![0; room_for(text.len())]
    };
    if let Some(length) = fold_each(text, buffer) {
        return take(&buffer[..length]);
    }
    match core::str::from_utf8(text) {
        Ok(text) => take(fold_whole(text).as_bytes()),
        Err(_) => take(text),
    }
}

/// Text up to this long is folded on the stack.
const SHORT: usize = 80;

/// The buffer that folding needs. A character of two bytes may fold to three, and each folded
/// character is written with a store of four bytes.
const fn room_for(length: usize) -> usize {
    length + length / 2 + 4
}

/// Folds character by character and gives the length, unless neighbours might affect each other
/// or `buffer` is too short.
#[inline(never)]
pub(super) fn fold_each(mut text: &[u8], buffer: &mut [u8]) -> Option<usize> {
    let (mut length, mut follows_mark) = (0, false);
    while !text.is_empty() {
        let letter;
        (letter, text) = split_letter(text)?;
        let folding = Folding::of(letter)?;
        // Normalisation may reorder two marks.
        if follows_mark & folding.has_mark() {
            return None;
        }
        *buffer[length..].first_chunk_mut()? = folding.0.to_le_bytes();
        (length, follows_mark) = (length + folding.length(), folding.has_mark());
    }
    Some(length)
}

/// The first character and the rest, if `text` starts with valid UTF-8 of at most three bytes.
/// Checking the text beforehand would take as long as folding it.
#[inline(always)]
fn split_letter(text: &[u8]) -> Option<(char, &[u8])> {
    let bits = |byte: u8, shift: u32| u32::from(byte & 0x3f) << shift;
    let (code, rest) = match *text {
        [a @ ..0x80, ref rest @ ..] => (a.into(), rest),
        [a @ 0xc2..0xe0, b @ 0x80..0xc0, ref rest @ ..] => (bits(a, 6) | bits(b, 0), rest),
        [
            a @ 0xe0..0xf0,
            b @ 0x80..0xc0,
            c @ 0x80..0xc0,
            ref rest @ ..,
        ] => {
            let code = bits(a & 0x0f, 12) | bits(b, 6) | bits(c, 0);
            (Some(code).filter(|&code| code >= 0x800)?, rest)
        }
        _ => return None,
    };
    Some((char::from_u32(code)?, rest))
}

/// An unassigned character combines with no neighbour, so the runs between such characters are
/// folded one by one.
#[inline(never)]
fn fold_whole(text: &str) -> String {
    let (mut folded, mut start) = (String::new(), 0);
    for (place, unassigned) in text.match_indices(|letter| !is_assigned(letter)) {
        folded += &fold_assigned(&text[start..place]);
        folded += unassigned;
        start = place + unassigned.len();
    }
    match start {
        0 => fold_assigned(text),
        _ => folded + &fold_assigned(&text[start..]),
    }
}

fn fold_assigned(text: &str) -> String {
    let folded = if text.contains(has_iota_subscript) {
        UniCase::unicode(text.nfd().collect::<String>()).to_folded_case()
    } else {
        UniCase::unicode(text).to_folded_case()
    };
    match is_nfc_quick(folded.chars()) {
        IsNormalized::Yes => folded,
        _ => folded.nfc().collect(),
    }
}

/// The Greek iota subscript is the only mark that folds to a letter, so only text that holds one
/// must be decomposed before it is folded.
fn has_iota_subscript(letter: char) -> bool {
    matches!(letter, '\u{345}' | '\u{1f80}'..='\u{1fff}')
}

/// What one character folds to: up to three bytes of UTF-8, their count, and a flag.
#[derive(Clone, Copy)]
struct Folding(u32);

/// The [`Folding`] of each character of the Basic Multilingual Plane that has been seen, or zero.
/// Threads that race store the same value. Only the pages in use take memory, but a target without
/// `std` may have no paging, so it gets no table.
static FOLDINGS: [AtomicU32; FOLDING_COUNT] = [const { AtomicU32::new(0) }; FOLDING_COUNT];
const FOLDING_COUNT: usize = if cfg!(feature = "std") { 1 << 16 } else { 0 };

impl Folding {
    const HAS_MARK: u32 = 1 << 26;
    /// Stands for a character whose folding is too long, or may combine with the one before it.
    const NONE: u32 = u32::MAX;

    #[inline(always)]
    fn of(letter: char) -> Option<Self> {
        let entry = FOLDINGS.get(letter as usize)?;
        let mut bits = entry.load(Relaxed);
        if bits == 0 {
            bits = Self::look_up(letter);
            entry.store(bits, Relaxed);
        }
        (bits != Self::NONE).then_some(Self(bits))
    }

    #[cold]
    fn look_up(letter: char) -> u32 {
        let folded = UniCase::unicode(&*letter.encode_utf8(&mut [0; 4])).to_folded_case();
        let is_normal = is_nfc_quick(folded.chars()) == IsNormalized::Yes;
        if !is_normal || folded.len() > 3 || has_iota_subscript(letter) || !is_assigned(letter) {
            return Self::NONE;
        }
        let mut bytes = [0, 0, 0, folded.len() as u8];
        bytes[..folded.len()].copy_from_slice(folded.as_bytes());
        let has_mark = folded
            .chars()
            .any(|part| canonical_combining_class(part) != 0);
        u32::from_le_bytes(bytes) | if has_mark { Self::HAS_MARK } else { 0 }
    }

    #[inline(always)]
    fn length(self) -> usize {
        (self.0 >> 24 & 3) as usize
    }

    #[inline(always)]
    fn has_mark(self) -> bool {
        self.0 & Self::HAS_MARK != 0
    }
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;
    use crate::mix;

    fn fold_case(text: &str) -> String {
        let mut folded = Vec::new();
        super::fold_case(text, &mut folded);
        String::from_utf8(folded).unwrap()
    }

    fn by_definition(text: &str) -> String {
        UniCase::unicode(text.nfd().collect::<String>())
            .to_folded_case()
            .nfc()
            .collect()
    }

    #[test]
    fn the_short_cuts_agree_with_the_definition() {
        for letter in ('\0'..='\u{1ffff}').filter(|&letter| is_assigned(letter)) {
            for marks in ["", "\u{301}", "\u{323}\u{307}", "\u{345}\u{301}"] {
                let text = format!("{letter}{marks}");
                assert_eq!(fold_case(&text), by_definition(&text), "{text:?}");
            }
        }
    }

    #[test]
    fn neighbours_from_many_scripts_agree_with_the_definition() {
        let letters: Vec<char> =
            "aZ\0ßẞȺİǰŉΣᾳЖé\u{301}\u{323}\u{345}क\u{93c}\u{94d}ে\u{9be}\u{e38}\u{e48}\
            \u{5b0}\u{5bc}\u{f73}가\u{1100}\u{1161}\u{11a8}か\u{3099}日\u{f900}ﬃ\u{212b}🦀\u{e000}\u{ffff}"
                .chars()
                .collect();
        for seed in 0..100_000_u64 {
            let pick = |place: u64| letters[mix(seed << 8 | place) as usize % letters.len()];
            let text: String = (0..1 + seed % 4).map(pick).collect();
            assert_eq!(fold_case(&text), by_definition(&text), "{text:?}");
        }
    }

    #[test]
    fn letters_are_split_off_only_valid_text() {
        let edges = [0, 0x7f, 0x80, 0x9f, 0xa0, 0xbf, 0xc0, 0xff];
        for first in 0..=u8::MAX {
            for bytes in edges.map(|b| edges.map(|c| [first, b, c])).as_flattened() {
                for text in [&bytes[..1], &bytes[..2], bytes] {
                    let valid = text.utf8_chunks().next().unwrap().valid();
                    let expected = valid.chars().next().map(|c| (c, &text[c.len_utf8()..]));
                    assert_eq!(split_letter(text), expected, "{text:x?}");
                }
            }
        }
    }

    #[test]
    fn text_that_grows_fits_at_every_length() {
        for count in 0..200 {
            assert_eq!(fold_case(&"Ⱥ".repeat(count)), "ⱥ".repeat(count));
        }
    }

    /// If this fails after an upgrade, a new Unicode version has moved stored keys.
    #[test]
    fn the_folding_and_trimming_of_every_code_point_are_pinned() {
        let mut summary = 0;
        for letter in '\0'..=char::MAX {
            let folded = fold_case(letter.encode_utf8(&mut [0; 4]));
            let class = u8::from(is_assigned(letter)) * canonical_combining_class(letter);
            for byte in folded.bytes().chain([class, letter.is_whitespace().into()]) {
                summary = mix(summary + 1) ^ u64::from(byte);
            }
        }
        assert_eq!(summary, 11_801_827_184_542_848_883);
    }
}
