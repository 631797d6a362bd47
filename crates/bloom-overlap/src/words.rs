//! From a text to the hashes of its words. Stored filters depend on every value, as
//! `docs/format.md` specifies them.

use std::array;

use bloom_core::{fold_case, mix};

use crate::characters::Class;

/// Words are hashed in blocks of this many bytes, and most words fit one.
const BLOCK: usize = 16;
/// ASCII text is split this many bytes at a time.
const WINDOW: usize = 64;
/// ASCII capitals lack this bit, while small letters and digits have it.
const LOWER: u8 = 0x20;

/// Splits and hashes words, with buffers that last from text to text.
#[derive(Default)]
pub(crate) struct Words {
    hashes: Vec<u64>,
    word: String,
    folded: Vec<u8>,
}

impl Words {
    /// The hash of each word of `text`, in order.
    pub(crate) fn hashes(&mut self, mut text: &[u8]) -> &[u64] {
        self.hashes.clear();
        while !text.is_empty() {
            text = match self.take_ascii(text) {
                0 => &text[self.take(text)..],
                length => &text[length..],
            };
        }
        &self.hashes
    }

    /// Hashes the first word of `text`, and returns the number of bytes up to the word's end.
    fn take(&mut self, text: &[u8]) -> usize {
        self.word.clear();
        let (mut end, mut is_single) = (0, false);
        while end < text.len() {
            let (character, length) = bstr::decode_utf8(&text[end..]);
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            match (Class::of(character), self.word.is_empty()) {
                (Class::Ignored, _) | (Class::Separator | Class::Mark, true) => {}
                (Class::Separator | Class::Single, false) => break,
                (Class::Letter, false) if is_single => break,
                (class, _) => {
                    is_single |= class == Class::Single;
                    self.word.push(character);
                }
            }
            end += length;
        }
        if !self.word.is_empty() {
            self.folded.clear();
            fold_case(&self.word, &mut self.folded);
            self.folded
                .resize(self.folded.len().next_multiple_of(BLOCK), 0);
            let blocks = self.folded.as_chunks().0.iter();
            let blocks = blocks.map(|&block| u128::from_le_bytes(block));
            self.hashes.push(blocks.fold(0, absorb));
        }
        end
    }

    /// Hashes the short ASCII words at the start of `text`, and returns the number of bytes taken.
    /// Their bounds come from one bit mask, so no word waits for the end of the one before.
    fn take_ascii(&mut self, text: &[u8]) -> usize {
        // The window costs more than it saves in a script that is not Latin.
        if !text.iter().take(2).all(u8::is_ascii) {
            return 0;
        }
        let mut padded;
        let window = match text.first_chunk() {
            Some(window) => window,
            None => {
                padded = [b' '; WINDOW + BLOCK];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        let (letters, others) = classify(window);
        // A word that touches the window's end or another kind of byte may go on.
        let separators = !letters & !others & others.wrapping_sub(1);
        let Some(last) = separators.checked_ilog2() else {
            return 0;
        };
        let letters = letters & ((1 << last) - 1);
        let (mut starts, mut ends) = (letters & !(letters << 1), !letters & (letters << 1));
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            let length = ends.trailing_zeros() as usize - start;
            if length > BLOCK {
                return start;
            }
            let block = u128::from_le_bytes(*window[start..].first_chunk().unwrap());
            let lower = block | u128::from_le_bytes([LOWER; BLOCK]);
            let word = lower & (u128::MAX >> (8 * (BLOCK - length)));
            self.hashes.push(absorb(0, word));
            (starts, ends) = (starts & (starts - 1), ends & (ends - 1));
        }
        text.len().min(last as usize + 1)
    }
}

/// Two masks with a bit for each of the window's bytes: the ASCII letters and digits, and the bytes
/// that are neither those nor ASCII separators.
#[inline]
fn classify(window: &[u8; WINDOW + BLOCK]) -> (u64, u64) {
    fn mask(window: &[u8; WINDOW + BLOCK], is_marked: impl Fn(u8) -> bool) -> u64 {
        /// The product of this and eight bytes of 0 or 1 has those bits in its top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let marks: [u8; WINDOW] = array::from_fn(|index| is_marked(window[index]).into());
        let gather =
            |index: usize| u64::from_le_bytes(marks.as_chunks().0[index]).wrapping_mul(GATHER);
        u64::from_le_bytes(array::from_fn(|index| (gather(index) >> 56) as u8))
    }
    (
        mask(window, |byte| {
            (byte | LOWER).is_ascii_lowercase() | byte.is_ascii_digit()
        }),
        mask(window, |byte| !byte.is_ascii() | (byte == b'\'')),
    )
}

#[inline]
fn absorb(hash: u64, block: u128) -> u64 {
    mix(mix(hash ^ block as u64) ^ (block >> 64) as u64)
}

#[cfg(test)]
mod tests {
    use unicode_normalization::UnicodeNormalization;

    use super::*;

    fn hashes(text: impl AsRef<[u8]>) -> Vec<u64> {
        Words::default().hashes(text.as_ref()).to_vec()
    }

    #[test]
    fn ascii_words_hash_alike_by_both_routes() {
        let places = [0, WINDOW - BLOCK, WINDOW - 1].into_iter();
        for (start, length) in places.flat_map(|start| (0..=BLOCK + 1).map(move |n| (start, n))) {
            for byte in 0..=u8::MAX {
                let (before, word) = (b"a, ".repeat(WINDOW), &b"Az09aZbcdefghijklmn"[..length]);
                let text = [&before[..start], word, &[byte], b"next words of the text"].concat();
                let (mut general, mut rest) = (Words::default(), &text[..]);
                while !rest.is_empty() {
                    rest = &rest[general.take(rest)..];
                }
                assert_eq!(hashes(&text), general.hashes, "{text:?}");
            }
        }
    }

    #[test]
    fn case_and_composition_change_no_word() {
        for character in '\0'..='\u{2ffff}' {
            let text = format!("a{character}b");
            let upper = text.to_uppercase();
            // The dotless i has the capital of the dotted one, and folds to neither.
            if character != 'ı' && upper != format!("A{character}B") {
                assert_eq!(hashes(upper), hashes(&text), "{character:?}");
            }
            let decomposed = String::from_iter(text.nfd());
            if decomposed != text {
                assert_eq!(hashes(decomposed), hashes(&text), "{character:?}");
            }
        }
    }

    #[test]
    fn every_kind_of_space_ends_a_word() {
        for space in ('\0'..='\u{ffff}').filter(|character| character.is_whitespace()) {
            assert_eq!(hashes(format!("a{space}b")), hashes("a b"), "{space:?}");
        }
    }

    /// If this fails, the runs of stored filters have moved.
    #[test]
    fn the_class_of_every_character_is_pinned() {
        let classes = ('\0'..=char::MAX).map(|character| Class::of(character) as u64);
        assert_eq!(
            classes.fold(0, |sum, class| mix(sum + 1) ^ class),
            9_472_386_805_612_144_489
        );
    }
}
