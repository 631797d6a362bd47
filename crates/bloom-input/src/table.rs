//! Keys from one column of a CSV file.

use std::ops::Range;

use memchr::memmem;

use crate::blocks::{Block, Endings};
use crate::lines::content;
use crate::row::{self, Field};
use crate::spacing::trim;
use crate::{Cause, MAX_HEADER_LINE, MAX_LINE_BYTES};

/// In rising order of preference, for a header that reads equally well under several.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

struct Header {
    /// With its ending.
    row: Vec<u8>,
    delimiter: u8,
    width: usize,
    key_index: usize,
    /// The column is the only name in it, so it may be a title.
    is_lone: bool,
}

impl Header {
    /// Whether this may be a title, and `later` the real header, which puts the keys elsewhere.
    fn gives_way_to(&self, later: &Self) -> bool {
        let layout = |header: &Self| (header.delimiter, header.width, header.key_index);
        self.is_lone && !later.is_lone && layout(self) != layout(later)
    }

    /// Whether the `fields` of `row` are this header's names, with the column in another place.
    fn is_shuffled_in(&self, row: &[u8], fields: &[Field<'_>]) -> bool {
        let mut names = Vec::new();
        let has = |name: &Field<'_>| fields.iter().any(|field| field.text == name.text);
        // The first three tests spare nearly every row the rest.
        content(row).len() == content(&self.row).len()
            && fields.len() == self.width
            && memmem::find(&self.row, fields[self.key_index].text).is_some()
            && row::split(&self.row, self.delimiter, &mut names).is_ok()
            && names[self.key_index].text != fields[self.key_index].text
            && names.iter().all(has)
    }
}

pub(crate) struct Table {
    column: String,
    header: Option<Header>,
    /// How many fields past the header's the first row has, once there is a row.
    surplus: Option<usize>,
    /// The current block's keys, unescaped and end to end.
    keys: Vec<u8>,
    key_places: Vec<Range<usize>>,
}

impl Table {
    pub(crate) fn new(column: &str) -> Self {
        Self {
            column: column.to_owned(),
            header: None,
            surplus: None,
            keys: Vec::new(),
            key_places: Vec::new(),
        }
    }

    /// Adds the place of each whole row of `block`, counts its lines in `line`, and returns the
    /// length of them all.
    pub(crate) fn read(
        &mut self,
        block: &Block<'_>,
        rows: &mut Vec<Range<usize>>,
        line: &mut u64,
    ) -> Result<usize, Cause> {
        self.keys.clear();
        self.key_places.clear();
        let mut fields = Vec::new();
        let mut used = 0;
        while used < block.text.len() {
            let rest = &block.text[used..];
            let may_grow = !block.is_last && rest.len() <= MAX_LINE_BYTES;
            let row = match self.read_row(rest, *line, may_grow, &mut fields) {
                Err(Cause::UnclosedQuote) if may_grow => break,
                row => row?,
            };
            if rows.len() < self.key_places.len() {
                rows.push(used..used + row.len());
            }
            used += row.len();
            *line += Endings::Any.count(row);
            if self.header.is_none() && *line > MAX_HEADER_LINE {
                break;
            }
        }
        if self.header.is_none() && *line > 1 && (block.is_last || *line > MAX_HEADER_LINE) {
            *line = 1;
            return Err(Cause::MissingColumn(self.column.clone()));
        }
        Ok(used)
    }

    pub(crate) fn header(&self) -> Option<&[u8]> {
        self.header.as_ref().map(|header| &header.row[..])
    }

    /// The key of each row that `read` found.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.key_places
            .iter()
            .map(|place| &self.keys[place.clone()])
    }

    fn read_row<'a>(
        &mut self,
        text: &'a [u8],
        line: u64,
        may_grow: bool,
        fields: &mut Vec<Field<'a>>,
    ) -> Result<&'a [u8], Cause> {
        let current = self.header.as_ref();
        if line <= MAX_HEADER_LINE
            && current.is_none_or(|current| current.is_lone)
            && let Some((header, row)) =
                self.find_header(text, may_grow && self.surplus.is_none())?
            && current.is_none_or(|current| current.gives_way_to(&header))
        {
            if self.surplus.is_some() {
                return Err(Cause::SecondHeader);
            }
            self.header = Some(header);
            return Ok(row);
        }
        let Some(header) = &self.header else {
            return Ok(&text[..Endings::Any.first_line(text)]);
        };

        let row = row::split(text, header.delimiter, fields)?;
        if header.width > 1 && content(row) == content(&header.row) {
            return Ok(row); // The header again, in files joined by `cat`.
        }
        if header.is_shuffled_in(row, fields) {
            return Err(Cause::SecondHeader);
        }
        let is_blank = |fields: &[Field<'_>]| fields.iter().all(|f| trim(f.text).is_empty());
        let start = self.keys.len();
        // One field where there should be several is a footer, or a row with another delimiter.
        let is_stray = fields.len() == 1 && header.width > 1;
        match fields.get(header.key_index).filter(|_| !is_stray) {
            Some(key) if is_blank(fields.get(header.width..).unwrap_or_default()) => {
                key.unescape_into(&mut self.keys);
            }
            None if is_blank(fields) => {}
            _ => {
                let (found, expected) = (fields.len(), header.width);
                return Err(Cause::FieldCount { found, expected });
            }
        }
        if !is_blank(fields) {
            // Some programs end every row with a delimiter. In only some rows, it may as well be
            // one in an earlier value, which puts another value in the key's place.
            let surplus = fields.len().saturating_sub(header.width);
            if *self.surplus.get_or_insert(surplus) != surplus && header.key_index > 0 {
                return Err(Cause::UnevenRows);
            }
        }
        self.key_places.push(start..self.keys.len());
        Ok(row)
    }

    /// The row at the start of `text` as a header, if some delimiter makes the column a field of it.
    fn find_header<'a>(
        &self,
        text: &'a [u8],
        may_grow: bool,
    ) -> Result<Option<(Header, &'a [u8])>, Cause> {
        let mut best: Option<(Header, &[u8])> = None;
        let mut fields = Vec::new();
        for delimiter in DELIMITERS {
            let row = match row::split(text, delimiter, &mut fields) {
                Ok(row) => row,
                Err(Cause::UnclosedQuote) if may_grow => return Err(Cause::UnclosedQuote),
                Err(_) => continue,
            };
            let mut matches = (0..fields.len()).filter(|&at| self.is_column(fields[at]));
            let Some(key_index) = matches.next() else {
                continue;
            };
            if matches.next().is_some() {
                return Err(Cause::RepeatedColumn(self.column.clone()));
            }
            let width = fields.len();
            if best.as_ref().is_none_or(|(best, _)| width >= best.width) {
                let header = Header {
                    row: row.to_vec(),
                    delimiter,
                    width,
                    key_index,
                    is_lone: fields.iter().filter(|f| !trim(f.text).is_empty()).count() == 1,
                };
                best = Some((header, row));
            }
        }
        Ok(best)
    }

    fn is_column(&self, field: Field<'_>) -> bool {
        let mut name = Vec::new();
        field.unescape_into(&mut name);
        String::from_utf8_lossy(&name).trim().to_lowercase() == self.column.trim().to_lowercase()
    }
}
