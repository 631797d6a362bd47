//! Takes the key from each row of a table whose syntax and columns are known.

use std::borrow::Cow;

use bloom_core::Simd;
use memchr::memchr;

use crate::rows::{Lack, Rows};
use crate::spacing::is_blank;
use crate::table::header::Header;
use crate::table::row::{Field, NULL, Quoting, Syntax};
use crate::table::skim::Skimmer;
use crate::{Cause, Delimiter};

#[derive(Clone)]
pub(super) struct Body {
    syntax: Syntax,
    skimmer: Option<Skimmer>,
    pub(super) header: Option<Header>,
    /// The places of the key's fields. If there are none, the key is all the fields.
    indices: Vec<usize>,
    /// How many fields a row needs, to have all of them.
    least_field_count: usize,
    /// How many fields past the header's the first row has, once there is a row.
    surplus: Option<usize>,
}

impl Body {
    pub(super) fn new(syntax: Syntax, indices: Vec<usize>, header: Option<Header>) -> Self {
        let last = indices.iter().max();
        Self {
            skimmer: Skimmer::new(&syntax, last.map_or(usize::MAX, |last| last + 1)),
            least_field_count: last.map_or(1, |last| last + 1),
            syntax,
            header,
            indices,
            surplus: None,
        }
    }

    pub(super) fn delimiter(&self) -> Option<Delimiter> {
        self.syntax.delimiter
    }

    pub(super) fn has_rows(&self) -> bool {
        self.surplus.is_some()
    }

    /// The length of the whole rows in `lines`, if it can be told without parsing them.
    pub(super) fn whole_rows(&self, lines: &[u8]) -> Option<usize> {
        match self.syntax.quoting == Quoting::Off || memchr(b'"', lines).is_none() {
            true => Some(lines.len()),
            false => self.skimmer.as_ref()?.whole_rows(lines),
        }
    }

    /// The length of the row at the start of `text`, or of its first line if its quotes are broken.
    pub(super) fn length_of_bad_row(&self, text: &[u8]) -> usize {
        let row = self.syntax.split(text, false, &mut Vec::new());
        row.map_or(self.syntax.endings.first_line(text), <[u8]>::len)
    }

    /// `row` with `new` in place of the one chosen field.
    pub(super) fn rewrite(&self, row: &[u8], new: &[u8]) -> Result<Vec<u8>, Cause> {
        self.syntax.rewrite(row, self.indices[0], new)
    }

    /// Adds the ordinary rows from offset `start` of `text`, each of which is one line, up to the
    /// first that is not. Returns the offset of that one.
    pub(super) fn skim_rows<'a>(
        &mut self,
        text: &'a [u8],
        start: usize,
        rows: &mut Rows<'a>,
    ) -> usize {
        let (Some(skimmer), Some(surplus)) = (&mut self.skimmer, self.surplus) else {
            return start;
        };
        let (header, indices) = (self.header.as_ref(), &self.indices[..]);
        let field_counts = match header.map(|header| header.width() + surplus) {
            Some(count) => count..=count,
            None => self.least_field_count..=usize::MAX,
        };
        Simd::detect().vectorize(
            #[inline(always)]
            || {
                let mut start = start;
                while let Some(row) = skimmer.skim(&text[start..])
                    && field_counts.contains(&row.field_count)
                {
                    let rest = &text[start..];
                    let field = |index| skimmer.field(rest, index);
                    let first = field(indices.first().copied().unwrap_or(0));
                    let is_unusual = is_blank(first)
                        || first == NULL
                        || indices.iter().skip(1).any(|&index| field(index) == NULL)
                        || header.is_some_and(|header| {
                            let spare = &rest[row.content_length - surplus..row.content_length];
                            !spare.iter().all(|&byte| skimmer.is_delimiter(byte))
                                || row.content_length == header.content_length
                                    && header.has_name(first)
                        });
                    if is_unusual {
                        break;
                    }
                    let mut push = |text: &'a [u8]| match row.has_escapes {
                        false => rows.push_field(text),
                        true => push_unescaped(rows, text, true),
                    };
                    match indices {
                        [_] => push(first),
                        [] => (0..row.field_count).for_each(|index| push(field(index))),
                        _ => indices.iter().for_each(|&index| push(field(index))),
                    }
                    rows.end_key(start..start + row.length);
                    start += row.length;
                }
                start
            },
        )
    }

    /// Adds the row at offset `start` of `text`, whatever it is like, and returns its length.
    pub(super) fn read_row<'a>(
        &mut self,
        text: &'a [u8],
        start: usize,
        may_grow: bool,
        fields: &mut Vec<Field<'a>>,
        rows: &mut Rows<'a>,
    ) -> Result<usize, Cause> {
        let row = self.syntax.split(&text[start..], may_grow, fields)?;
        let place = start..start + row.len();
        if self.is_ambiguous(fields) {
            return Err(Cause::AmbiguousQuote);
        }
        if fields.iter().all(Field::is_blank) {
            rows.push_keyless(place, self.lack_of_values(fields));
            return Ok(row.len());
        }
        if let Some(header) = &self.header {
            if header.is_repeated_in(row, self.syntax.endings) {
                return Ok(row.len());
            }
            self.check_fields(header, row, fields)?;
        }
        let width = self.header.as_ref().map_or(usize::MAX, Header::width);
        self.surplus
            .get_or_insert(fields.len().saturating_sub(width));

        let is_null = |&index: &usize| fields[index].is_null();
        if fields.len() >= self.least_field_count && !self.indices.iter().any(is_null) {
            let mut push = |field: &Field<'a>| push_unescaped(rows, field.text, field.is_quoted);
            match &self.indices[..] {
                [] => fields.iter().for_each(push),
                indices => indices.iter().for_each(|&index| push(&fields[index])),
            }
        }
        if !rows.end_key(place.clone()) {
            rows.push_keyless(place, Lack::EmptyKey);
        }
        Ok(row.len())
    }

    /// Tells a row whose `fields` are all empty from a blank line.
    fn lack_of_values(&mut self, fields: &[Field<'_>]) -> Lack {
        if matches!(fields, [only] if !only.is_quoted) {
            return Lack::BlankLine;
        }
        match &self.header {
            Some(header) if header.width() == 1 => self.surplus = Some(0),
            // A spreadsheet pads the blank line below a title with delimiters.
            Some(header) if header.is_lone && !self.has_rows() => return Lack::BlankLine,
            _ => {}
        }
        Lack::EmptyKey
    }

    /// Whether the row could as well be other rows or fields, with its quotes as text.
    fn is_ambiguous(&self, fields: &[Field<'_>]) -> bool {
        let fits_header = (self.header.as_ref()).is_some_and(|h| h.width() == fields.len());
        let is_ambiguous = |field: &Field<'_>| {
            let endings = [b'\n', b'\r', self.syntax.endings.terminator()];
            let spans_lines = field.text.iter().any(|byte| endings.contains(byte));
            match (spans_lines, self.syntax.is_delimiter_in(field)) {
                (false, false) => false,
                (true, true) => true,
                _ => !fits_header,
            }
        };
        self.syntax.quoting == Quoting::Unsure
            && (fields.iter()).any(|field| field.is_quoted && is_ambiguous(field))
    }

    /// Fails if the key of a row under `header` may be out of its place.
    fn check_fields(&self, header: &Header, row: &[u8], fields: &[Field<'_>]) -> Result<(), Cause> {
        if header.is_shuffled_in(self.syntax.endings.content(row), fields) {
            return Err(Cause::SecondHeader);
        }
        let (found, expected) = (fields.len(), header.width());
        // One field where there should be several is a footer, or a row with another delimiter.
        let is_stray = found == 1 && expected > 1;
        let spare = fields.get(expected..).unwrap_or_default();
        if is_stray || found < self.least_field_count || !spare.iter().all(Field::is_blank) {
            return Err(Cause::FieldCount { found, expected });
        }
        // Some programs end every row with a delimiter. In only some rows, it may as well be one in
        // an earlier value, which puts another value in the key's place.
        if self.least_field_count > 1 && self.surplus.is_some_and(|first| first != spare.len()) {
            return Err(Cause::UnevenRows);
        }
        Ok(())
    }
}

fn push_unescaped<'a>(rows: &mut Rows<'a>, text: &'a [u8], is_quoted: bool) {
    match (Field { text, is_quoted }).unescaped() {
        Cow::Borrowed(text) => rows.push_field(text),
        Cow::Owned(text) => rows.push_copy(&text),
    }
}
