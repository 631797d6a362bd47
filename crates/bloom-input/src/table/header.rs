//! Finds the header of a table, and with it the delimiter and the places of the named columns.

use crate::blocks::Endings;
use crate::spacing::trim;
use crate::table::row::{Field, Syntax};
use crate::{Cause, Delimiter};

/// A row that has every wanted name.
#[derive(Clone)]
pub(super) struct Header {
    /// With its ending.
    pub(super) row: Vec<u8>,
    pub(super) content_length: usize,
    /// The text of each field.
    names: Vec<Vec<u8>>,
    pub(super) delimiter: Option<Delimiter>,
    /// The place of each wanted column.
    pub(super) indices: Vec<usize>,
    /// It has only one name, so it may be a title.
    pub(super) is_lone: bool,
}

impl Header {
    pub(super) fn width(&self) -> usize {
        self.names.len()
    }

    /// Whether this may be a title, and `later` the real header, which puts the keys elsewhere.
    pub(super) fn gives_way_to(&self, later: &Self) -> bool {
        self.is_lone
            && !later.is_lone
            && (self.delimiter, self.width(), &self.indices)
                != (later.delimiter, later.width(), &later.indices)
    }

    pub(super) fn has_name(&self, text: &[u8]) -> bool {
        self.names.iter().any(|name| name == text)
    }

    /// Whether `row` is this header again, as in files joined by `cat`.
    pub(super) fn is_repeated_in(&self, row: &[u8], endings: Endings) -> bool {
        self.width() > 1 && endings.content(row) == endings.content(&self.row)
    }

    /// Whether the `fields` of a row are this header's names, with a key's column in another place.
    pub(super) fn is_shuffled_in(&self, content: &[u8], fields: &[Field<'_>]) -> bool {
        let has_moved = |&index: &usize| {
            self.names[index] != fields[index].text && self.has_name(fields[index].text)
        };
        let is_present = |name: &Vec<u8>| fields.iter().any(|field| field.text == name);
        content.len() == self.content_length
            && fields.len() == self.width()
            && self.indices.iter().any(has_moved)
            && self.names.iter().all(is_present)
    }
}

/// A line above the header, as it splits at one delimiter.
#[derive(Clone)]
struct LineAbove {
    number: u64,
    delimiter: Option<Delimiter>,
    field_count: usize,
    /// It has one value, which is not a number. A spreadsheet pads such a line with delimiters.
    is_title: bool,
    /// A space follows each delimiter, as in a sentence.
    is_prose: bool,
}

impl LineAbove {
    fn may_be_row_under(&self, header: &Header) -> bool {
        let Some(delimiter) = header.delimiter else {
            return true;
        };
        let has_key = header.indices.iter().all(|&index| index < self.field_count);
        let is_short_row = has_key && 2 * self.field_count > header.width() && !self.is_prose;
        self.delimiter == Some(delimiter)
            && !self.is_title
            && (self.field_count >= header.width() || is_short_row)
    }
}

/// The search for the first row that has every wanted name.
#[derive(Clone)]
pub(super) struct Search {
    /// Each name as it was given, and whether some line has had it.
    columns: Vec<(String, bool)>,
    above: Vec<LineAbove>,
}

impl Search {
    pub(super) fn new(columns: &[String]) -> Self {
        Self {
            columns: columns.iter().map(|name| (name.clone(), false)).collect(),
            above: Vec::new(),
        }
    }

    /// The row at the start of `text` as a header, if one of `syntaxes` gives it every name. Of
    /// several, the one with the most fields wins, and then the last.
    pub(super) fn examine(
        &mut self,
        text: &[u8],
        line: u64,
        may_grow: bool,
        syntaxes: &[Syntax],
    ) -> Result<Option<Header>, Cause> {
        let (mut best, mut above) = (None::<Header>, Vec::new());
        let mut fields = Vec::new();
        for syntax in syntaxes {
            let row = match syntax.split(text, may_grow, &mut fields) {
                Ok(row) => row,
                Err(Cause::UnclosedQuote) if may_grow => return Err(Cause::UnclosedQuote),
                Err(_) => continue,
            };
            let values: Vec<_> = fields.iter().filter(|field| !field.is_blank()).collect();
            match self.indices(&fields)? {
                Some(indices) if best.as_ref().is_none_or(|b| fields.len() >= b.width()) => {
                    best = Some(Header {
                        row: row.to_vec(),
                        content_length: syntax.endings.content(row).len(),
                        names: fields.iter().map(|field| field.text.to_vec()).collect(),
                        delimiter: syntax.delimiter.filter(|_| fields.len() > 1),
                        indices,
                        is_lone: values.len() == 1,
                    });
                }
                _ if values.is_empty() || row.starts_with(b"# ") => {}
                _ => above.push(LineAbove {
                    number: line,
                    delimiter: syntax.delimiter,
                    field_count: fields.len(),
                    is_title: matches!(values[..], [value] if !is_number(value.text)),
                    is_prose: fields[1..].iter().all(|field| field.text.starts_with(b" ")),
                }),
            }
        }
        if best.is_none() {
            self.above.append(&mut above);
        }
        Ok(best)
    }

    /// Fails if a line above `header` may be a row, as it would be lost.
    pub(super) fn ensure_first(&self, header: &Header) -> Result<(), Cause> {
        match self.above.iter().find(|line| line.may_be_row_under(header)) {
            Some(line) => Err(Cause::RowAboveHeader(line.number)),
            None => Ok(()),
        }
    }

    /// The error for a table in which no header was found.
    pub(super) fn failure(&self) -> Cause {
        let unseen = self.columns.iter().find(|(_, is_seen)| !is_seen);
        Cause::MissingColumn(unseen.unwrap_or(&self.columns[0]).0.clone())
    }

    /// The place of each column among `fields`, in any case and with any spaces round it.
    fn indices(&mut self, fields: &[Field<'_>]) -> Result<Option<Vec<usize>>, Cause> {
        let fold = |name: &[u8]| String::from_utf8_lossy(name).trim().to_lowercase();
        let names: Vec<_> = fields.iter().map(|f| fold(&f.unescaped())).collect();
        let mut indices = Vec::new();
        for (column, is_seen) in &mut self.columns {
            let wanted = fold(column.as_bytes());
            let mut matches = (0..names.len()).filter(|&index| names[index] == wanted);
            indices.extend(matches.next().inspect(|_| *is_seen = true));
            if matches.next().is_some() {
                return Err(Cause::RepeatedColumn(column.clone()));
            }
        }
        Ok((indices.len() == self.columns.len()).then_some(indices))
    }
}

fn is_number(text: &[u8]) -> bool {
    (trim(text).iter()).all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'))
}
