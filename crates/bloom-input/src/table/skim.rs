//! Finds the fields of an ordinary row 64 bytes at a time, as simdjson and simdcsv do.
//!
//! [`Syntax::split`] defines how a row is read. This is a short cut that gives up on any row with
//! something unusual in it, and must agree with `split` on the others.

use crate::Delimiter;
use crate::blocks::Endings;
use crate::chunk::{self, CHUNK_BYTES, Chunk};
use crate::comment::Comment;
use crate::decode::UTF8_BOM;
use crate::table::row::{Quoting, Syntax};

#[derive(Clone)]
pub(super) struct Skimmer {
    delimiter: u8,
    quoting: Quoting,
    comment_byte: Option<u8>,
    /// How many fields, from the first, the caller needs to find.
    wanted: usize,
    /// The offset of the byte after each of those in the latest row.
    ends: Vec<usize>,
}

/// An ordinary row.
pub(super) struct Skimmed {
    /// Without the ending.
    pub(super) content_length: usize,
    pub(super) length: usize,
    pub(super) field_count: usize,
    /// Some field has a doubled quote in it.
    pub(super) has_escapes: bool,
}

/// What the quotes in one chunk mean for the first byte of the next.
#[derive(Default)]
struct Carry {
    /// All ones if a quoted field is open.
    inside: u64,
    /// One if the last byte closed a quoted field, or was the first of a doubled quote.
    after_closing: u64,
    /// One if the last byte was inside a field, so that a quote after it opens none.
    in_field: u64,
}

/// What the quotes of one chunk mean, as masks of its bytes.
struct Quotes {
    /// The bytes from each opening quote to the byte before its closing one.
    inside: u64,
    /// Quotes that open in the middle of a field, and bytes that should not follow a closing quote.
    misplaced: u64,
    /// The second of each doubled quote.
    doubled: u64,
}

impl Carry {
    /// Reads the next chunk, whose `stops` are its delimiters and line breaks.
    #[inline(always)]
    fn read(&mut self, quotes: u64, stops: u64) -> Quotes {
        let inside = prefix_xor(quotes) ^ self.inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let after_closing = closing << 1 | self.after_closing;
        let may_open = !(!stops << 1 | self.in_field) | after_closing;
        self.inside = (inside >> 63).wrapping_neg();
        (self.after_closing, self.in_field) = (closing >> 63, !stops >> 63);
        Quotes {
            inside,
            misplaced: (opening & !may_open) | (after_closing & !(stops | opening)),
            doubled: opening & after_closing,
        }
    }
}

impl Skimmer {
    pub(super) fn new(syntax: &Syntax, wanted: usize) -> Option<Self> {
        let delimiter = match syntax.delimiter {
            _ if syntax.endings == Endings::Nul => return None,
            Some(Delimiter::Char(character)) if character.is_ascii() => character as u8,
            Some(_) => return None,
            None => b'\n',
        };
        Some(Self {
            delimiter,
            quoting: syntax.quoting,
            comment_byte: syntax.comment.as_ref().map(Comment::first_byte),
            wanted,
            ends: Vec::new(),
        })
    }

    /// The row at the start of `text`, if it is one line, all its quotes enclose whole fields, and
    /// the last chunk of `text` is not needed.
    #[inline(always)]
    pub(super) fn skim(&mut self, text: &[u8]) -> Option<Skimmed> {
        if text.starts_with(UTF8_BOM) {
            return None;
        }
        self.ends.clear();
        let (mut field_count, mut has_escapes) = (1, false);
        let (mut carry, mut offset) = (Carry::default(), 0);
        loop {
            let chunk = Chunk::new(text[offset..].first_chunk()?);
            let breaks = chunk.find([b'\n', b'\r']);
            let before_break = !breaks & breaks.wrapping_sub(1);
            let mut delimiters = chunk.find([self.delimiter]) & before_break;
            let quotes = match self.quoting {
                Quoting::Off => 0,
                _ => chunk.find([b'"']) & before_break,
            };
            if (self.comment_byte).is_some_and(|byte| chunk.find([byte]) & before_break != 0) {
                return None;
            }

            if quotes | carry.inside | carry.after_closing != 0 {
                let quotes = carry.read(quotes, delimiters | breaks);
                let is_ambiguous =
                    self.quoting == Quoting::Unsure && delimiters & quotes.inside != 0;
                if is_ambiguous || (quotes.inside & !before_break) | quotes.misplaced != 0 {
                    return None;
                }
                delimiters &= !quotes.inside;
                has_escapes |= quotes.doubled != 0;
            }
            carry.in_field = !delimiters >> 63;

            field_count += delimiters.count_ones() as usize;
            while delimiters != 0 && self.ends.len() < self.wanted {
                self.ends
                    .push(offset + delimiters.trailing_zeros() as usize);
                delimiters &= delimiters - 1;
            }
            if breaks != 0 {
                let content_length = offset + breaks.trailing_zeros() as usize;
                let ending = match text[content_length..] {
                    [b'\n', ..] => 1,
                    [b'\r', b'\n', ..] => 2,
                    _ => return None,
                };
                self.ends.push(content_length);
                return Some(Skimmed {
                    content_length,
                    length: content_length + ending,
                    field_count,
                    has_escapes,
                });
            }
            offset += CHUNK_BYTES;
        }
    }

    /// The length of the whole rows in `lines`, if there are any and all the quotes enclose fields.
    pub(super) fn whole_rows(&self, lines: &[u8]) -> Option<usize> {
        // A quote in a comment encloses nothing.
        if self.comment_byte.is_some() {
            return None;
        }
        let (mut carry, mut misplaced, mut length) = (Carry::default(), 0, 0);
        chunk::for_each(
            lines,
            #[inline(always)]
            |offset, chunk| {
                let breaks = chunk.find([b'\n', b'\r']);
                let quotes = carry.read(chunk.find([b'"']), breaks | chunk.find([self.delimiter]));
                misplaced |= quotes.misplaced;
                let ends = breaks & !quotes.inside;
                let end = offset + CHUNK_BYTES - ends.leading_zeros() as usize;
                length = std::hint::select_unpredictable(ends == 0, length, end);
            },
        );
        (misplaced == 0 && length > 0).then_some(length)
    }

    pub(super) fn is_delimiter(&self, byte: u8) -> bool {
        byte == self.delimiter
    }

    /// A wanted field of the latest row, which is at the start of `text`, without its outer quotes.
    #[inline(always)]
    pub(super) fn field<'a>(&self, text: &'a [u8], index: usize) -> &'a [u8] {
        let start = index.checked_sub(1).map_or(0, |last| self.ends[last] + 1);
        match &text[start..self.ends[index]] {
            [b'"', inside @ .., b'"'] if self.quoting != Quoting::Off => inside,
            bare => bare,
        }
    }
}

/// Sets each bit to the parity of the bits up to and including it.
#[inline(always)]
fn prefix_xor(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}
