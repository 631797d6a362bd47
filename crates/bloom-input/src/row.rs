//! Splits one CSV row into fields.
//!
//! The `csv` crate accepts any quoting, so one stray quote would swallow the rows after it, keys
//! and all. It also takes the quotes in `a, "b"` for text.

use memchr::{memchr, memchr3};

use crate::Cause;
use crate::blocks::Endings;
use crate::lines::without_bom;

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    /// Without the outer quotes; inner ones are still doubled.
    pub(crate) text: &'a [u8],
    is_quoted: bool,
}

impl Field<'_> {
    pub(crate) fn unescape_into(self, out: &mut Vec<u8>) {
        let mut rest = self.text;
        while self.is_quoted
            && let Some(quote) = memchr(b'"', rest)
        {
            out.extend_from_slice(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        out.extend_from_slice(rest);
    }
}

/// Fills `fields` from the row at the start of `text`, and returns the row with its ending.
pub(crate) fn split<'a>(
    text: &'a [u8],
    delimiter: u8,
    fields: &mut Vec<Field<'a>>,
) -> Result<&'a [u8], Cause> {
    fields.clear();
    let mut rest = without_bom(text);
    loop {
        let (field, after) = match skip_padding(rest, delimiter) {
            [b'"', inside @ ..] => quoted(inside, delimiter)?,
            _ => bare(rest, delimiter),
        };
        fields.push(field);
        match after {
            [next, more @ ..] if *next == delimiter => rest = more,
            [] | [b'\r' | b'\n', ..] => {
                return Ok(&text[..text.len() - after.len() + Endings::Any.first_line(after)]);
            }
            _ => return Err(Cause::TextAfterQuote),
        }
    }
}

fn bare(text: &[u8], delimiter: u8) -> (Field<'_>, &[u8]) {
    let end = memchr3(delimiter, b'\n', b'\r', text).unwrap_or(text.len());
    let (text, after) = text.split_at(end);
    let is_quoted = false;
    (Field { text, is_quoted }, after)
}

fn quoted(inside: &[u8], delimiter: u8) -> Result<(Field<'_>, &[u8]), Cause> {
    let mut end = 0;
    loop {
        end += memchr(b'"', &inside[end..]).ok_or(Cause::UnclosedQuote)?;
        if inside.get(end + 1) != Some(&b'"') {
            let (text, is_quoted) = (&inside[..end], true);
            let after = skip_padding(&inside[end + 1..], delimiter);
            return Ok((Field { text, is_quoted }, after));
        }
        end += 2;
    }
}

fn skip_padding(text: &[u8], delimiter: u8) -> &[u8] {
    let is_padding = |&&byte: &&u8| matches!(byte, b' ' | b'\t') && byte != delimiter;
    &text[text.iter().take_while(is_padding).count()..]
}
