//! Splits one row of a table into fields.
//!
//! The `csv` crate accepts any quoting, so one stray quote would swallow the rows after it, keys
//! and all. It also takes the quotes in `a, "b"` for text.

use std::borrow::Cow;

use memchr::memchr;

use crate::blocks::{Endings, without_bom};
use crate::comment::Comment;
use crate::rows::place_in;
use crate::spacing::{is_blank, is_space_or_tab};
use crate::{Cause, Delimiter, MAX_LINE_BYTES};

/// What PostgreSQL, MySQL and Hive export for a null.
pub(super) const NULL: &[u8] = br"\N";

/// What double quotes round a field mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// They enclose it, and must be well formed.
    Strict,
    /// They enclose it if they are well formed. Spreadsheets quote between tabs and pipes, but
    /// databases do not.
    Unsure,
    /// They are text.
    Off,
}

impl Quoting {
    pub(super) fn new(chosen: Option<bool>, delimiter: Option<Delimiter>) -> Self {
        match (chosen, delimiter) {
            (Some(true), _) | (None, None | Some(Delimiter::Char(',' | ';'))) => Self::Strict,
            (None, Some(Delimiter::Char('\t' | '|'))) => Self::Unsure,
            _ => Self::Off,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// Without the outer quotes; inner ones are still doubled.
    pub(super) text: &'a [u8],
    pub(super) is_quoted: bool,
}

impl<'a> Field<'a> {
    pub(super) fn unescaped(self) -> Cow<'a, [u8]> {
        let (mut out, mut rest) = (Vec::new(), self.text);
        while self.is_quoted
            && let Some(quote) = memchr(b'"', rest)
        {
            out.extend_from_slice(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        if out.is_empty() {
            return Cow::Borrowed(rest);
        }
        out.extend_from_slice(rest);
        Cow::Owned(out)
    }

    pub(super) fn is_null(&self) -> bool {
        !self.is_quoted && self.text == NULL
    }

    pub(super) fn is_blank(&self) -> bool {
        is_blank(self.text)
    }
}

/// How the rows of one table are written.
#[derive(Clone)]
pub(super) struct Syntax {
    /// A table of one column has none.
    pub(super) delimiter: Option<Delimiter>,
    /// The bytes of a delimiter that is one character.
    separator: Vec<u8>,
    pub(super) quoting: Quoting,
    pub(super) comment: Option<Comment>,
    pub(super) endings: Endings,
    /// The bytes at which a field without quotes may end.
    stops: [bool; 256],
}

/// What follows a field.
enum Boundary {
    /// Another field, at this offset.
    Field(usize),
    /// A comment, or the line's ending.
    End,
}

impl Syntax {
    pub(super) fn new(
        delimiter: Option<Delimiter>,
        quoting: Quoting,
        comment: Option<Comment>,
        endings: Endings,
    ) -> Self {
        let separator = match delimiter {
            Some(Delimiter::Char(character)) => character.to_string().into_bytes(),
            _ => Vec::new(),
        };
        let mut stops = [false; 256];
        let firsts = [
            separator.first().copied(),
            comment.as_ref().map(Comment::first_byte),
            (delimiter == Some(Delimiter::Blanks)).then_some(b' '),
            (delimiter == Some(Delimiter::Blanks)).then_some(b'\t'),
            (endings == Endings::Any).then_some(b'\r'),
            Some(endings.terminator()),
        ];
        for byte in firsts.into_iter().flatten() {
            stops[usize::from(byte)] = true;
        }
        Self {
            delimiter,
            separator,
            quoting,
            comment,
            endings,
            stops,
        }
    }

    /// Fills `fields` from the row at the start of `text`, and returns the row with its ending.
    /// `may_grow` says that more text may follow, and close a quote that is open at its end.
    pub(super) fn split<'a>(
        &self,
        text: &'a [u8],
        may_grow: bool,
        fields: &mut Vec<Field<'a>>,
    ) -> Result<&'a [u8], Cause> {
        fields.clear();
        let row = without_bom(text);
        let mut start = match self.delimiter {
            Some(Delimiter::Blanks) => self.skip_padding(row, 0),
            _ => 0,
        };
        loop {
            let (field, end, boundary) = match self.quoted(row, start) {
                Ok(Some(quoted)) => quoted,
                Ok(None) => self.bare(row, start),
                Err(Cause::UnclosedQuote) if may_grow => return Err(Cause::UnclosedQuote),
                Err(_) if self.quoting == Quoting::Unsure => self.bare(row, start),
                Err(cause) => return Err(cause),
            };
            fields.push(field);
            match boundary {
                Boundary::Field(next) => start = next,
                Boundary::End => {
                    let length =
                        text.len() - row.len() + end + self.endings.first_line(&row[end..]);
                    return match end > MAX_LINE_BYTES {
                        true => Err(Cause::LineTooLong),
                        false => Ok(&text[..length]),
                    };
                }
            }
        }
    }

    /// `row` with `new` in place of its field at `index`, in quotes if it had them or needs them.
    pub(super) fn rewrite(&self, row: &[u8], index: usize, new: &[u8]) -> Result<Vec<u8>, Cause> {
        let mut fields = Vec::new();
        self.split(row, false, &mut fields)?;
        let (old, place) = (fields[index], place_in(row, fields[index].text));
        let has_quotes = self.quoting != Quoting::Off;
        let is_special = |&byte: &u8| self.stops[usize::from(byte)] || has_quotes && byte == b'"';
        let needs_quotes = !old.is_quoted && new.iter().any(is_special);
        if needs_quotes && !has_quotes {
            return Err(Cause::Unchangeable("the new text would need quotes"));
        }
        let quote: &[u8] = if needs_quotes { b"\"" } else { b"" };
        let parts: Vec<_> = new.split(|&byte| has_quotes && byte == b'"').collect();
        let escaped = parts.join(&b"\"\""[..]);
        Ok([
            &row[..place.start],
            quote,
            &escaped,
            quote,
            &row[place.end..],
        ]
        .concat())
    }

    /// Whether `field` holds the delimiter.
    pub(super) fn is_delimiter_in(&self, field: &Field<'_>) -> bool {
        !self.separator.is_empty() && memchr::memmem::find(field.text, &self.separator).is_some()
    }

    /// The boundary at offset `at` of `row`, if there is one.
    #[inline]
    fn boundary(&self, row: &[u8], at: usize) -> Option<Boundary> {
        if self.ends_row(row, at) {
            Some(Boundary::End)
        } else if self.delimiter == Some(Delimiter::Blanks) {
            let next = self.skip_padding(row, at);
            let is_end = self.ends_row(row, next) || row[next..].starts_with(b"\r\n");
            (next > at).then_some(if is_end {
                Boundary::End
            } else {
                Boundary::Field(next)
            })
        } else {
            let separator = &self.separator[..];
            let is_here = match separator {
                [] => false,
                [byte] => row[at] == *byte,
                _ => row[at..].starts_with(separator),
            };
            is_here.then_some(Boundary::Field(at + separator.len()))
        }
    }

    #[inline]
    fn ends_row(&self, row: &[u8], at: usize) -> bool {
        row.get(at).is_none_or(|&byte| {
            byte == self.endings.terminator()
                || byte == b'\r' && self.endings == Endings::Any
                || self.starts_comment(row, at)
        })
    }

    fn starts_comment(&self, row: &[u8], at: usize) -> bool {
        (self.comment.as_ref()).is_some_and(|comment| comment.begins(row, at))
    }

    #[inline]
    fn bare<'a>(&self, row: &'a [u8], start: usize) -> (Field<'a>, usize, Boundary) {
        let mut end = start;
        let boundary = loop {
            let is_plain = |&&byte: &&u8| !self.stops[usize::from(byte)];
            end += row[end..].iter().take_while(is_plain).count();
            match self.boundary(row, end) {
                Some(boundary) => break boundary,
                None => end += 1,
            }
        };
        let mut text = &row[start..end];
        if self.starts_comment(row, end) {
            text = text.trim_ascii_end();
        }
        while let ([rest @ .., b'\r'], Boundary::End, Endings::LineFeed) =
            (text, &boundary, self.endings)
        {
            text = rest;
        }
        let is_quoted = false;
        (Field { text, is_quoted }, end, boundary)
    }

    /// The field at `start`, if it begins with a quote.
    #[inline]
    fn quoted<'a>(
        &self,
        row: &'a [u8],
        start: usize,
    ) -> Result<Option<(Field<'a>, usize, Boundary)>, Cause> {
        let opening = self.skip_padding(row, start);
        if self.quoting == Quoting::Off || row.get(opening) != Some(&b'"') {
            return Ok(None);
        }
        let mut closing = opening + 1;
        loop {
            closing += memchr(b'"', &row[closing..]).ok_or(Cause::UnclosedQuote)?;
            if row.get(closing + 1) != Some(&b'"') {
                break;
            }
            closing += 2;
        }
        let end = match self.delimiter {
            Some(Delimiter::Blanks) => closing + 1,
            _ => self.skip_padding(row, closing + 1),
        };
        let boundary = self.boundary(row, end).ok_or(Cause::TextAfterQuote)?;
        let (text, is_quoted) = (&row[opening + 1..closing], true);
        Ok(Some((Field { text, is_quoted }, end, boundary)))
    }

    /// The offset of the first byte from `at` that is not a blank, or that is the delimiter.
    #[inline]
    fn skip_padding(&self, row: &[u8], at: usize) -> usize {
        let is_padding = |&&byte: &&u8| is_space_or_tab(byte) && self.separator != [byte];
        at + row[at..].iter().take_while(is_padding).count()
    }
}
