//! From a text to the hashes of its words. Stored filters depend on every value, as
//! `docs/format.md` specifies them.

use bloom_core::{fold_case, mix};

use crate::characters::Class;

/// Words are hashed in blocks of this many bytes, and most words fit one.
const BLOCK: usize = 16;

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
            let length = self.take_ascii(text).unwrap_or_else(|| self.take(text));
            text = &text[length..];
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

    /// Like [`take`](Self::take), if `text` starts with a short ASCII word and an ASCII separator.
    /// It has no loop whose length the CPU must guess.
    #[inline]
    fn take_ascii(&mut self, text: &[u8]) -> Option<usize> {
        const EACH: u128 = u128::MAX / 0xff;
        let block = u128::from_le_bytes(*text.first_chunk()?);
        // This sets the top bit of each byte of seven bits that lies between `first` and `last`.
        let within = |bytes: u128, first: u8, last: u8| {
            (bytes + EACH * u128::from(0x80 - first)) & !(bytes + EACH * u128::from(0x7f - last))
        };
        let ascii = block & (EACH * 0x7f);
        // Capitals lack this bit, while small letters and digits have it.
        let lower = ascii | (EACH * 0x20);
        let letters = (within(lower, b'a', b'z') | within(ascii, b'0', b'9')) & !block;
        let length = (!letters & (EACH * 0x80)).trailing_zeros() as usize / 8;

        let next = *text[..BLOCK].get(length)?;
        if !next.is_ascii() || next == b'\'' {
            return None;
        }
        if length > 0 {
            self.hashes
                .push(absorb(0, lower & ((1 << (8 * length)) - 1)));
        }
        Some(length + 1)
    }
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
        for length in 0..=BLOCK + 1 {
            for byte in 0..=u8::MAX {
                let word = &b"Az09aZbcdefghijklmn"[..length];
                let text = [word, &[byte], b"next words of the text"].concat();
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
