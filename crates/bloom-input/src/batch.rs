//! The rows that one read brought in.

use std::ops::Range;

use crate::blocks::Endings;
use crate::cut::{Cut, Text};
use crate::decode::UTF8_BOM;
use crate::parser::Parser;
use crate::rows::{Index, Lack};
use crate::{Cause, Error, Keys, Record};

/// The rows that one read brought in. There may be none.
pub struct Batch {
    text: Text,
    parser: Parser,
    head: Option<Head>,
}

/// What stands above the rows of a table, and is needed to read them. Either line may be empty.
#[derive(Clone, Default)]
pub(crate) struct Head {
    pub(crate) has_bom: bool,
    /// The `sep=;` that tells Excel the delimiter.
    pub(crate) separator_line: Vec<u8>,
    pub(crate) header: Vec<u8>,
}

/// What becomes of the rows of a batch that have a key.
#[derive(Clone, Debug, Default)]
pub struct Verdicts {
    /// Whether each key's row is kept.
    pub keeps: Vec<bool>,
    /// New texts for the keys of some kept rows, each with its key's index, in rising order. The
    /// text is escaped as its field needs, and the rest of the row stays as it came.
    pub rewrites: Vec<(usize, Vec<u8>)>,
}

impl From<Vec<bool>> for Verdicts {
    fn from(keeps: Vec<bool>) -> Self {
        Self {
            keeps,
            ..Self::default()
        }
    }
}

impl Batch {
    pub(crate) fn new(text: Text, parser: Parser, head: Option<Head>) -> Self {
        Self { text, parser, head }
    }

    /// The input's name.
    pub fn name(&self) -> &str {
        &self.cut().input.name
    }

    /// The keys of the rows that have one.
    pub fn keys(&self) -> Keys<'_> {
        let fields = &self.text.borrow_dependent().fields;
        let Some(ends) = &self.index().record_ends else {
            return Keys::Texts(fields);
        };
        let mut start = 0;
        let record = |&end| Record(&fields[std::mem::replace(&mut start, end)..end]);
        Keys::Records(ends.iter().map(record).collect())
    }

    /// How many rows have a key.
    pub fn key_count(&self) -> usize {
        self.index().places.len()
    }

    /// How many rows have no key, comments and kept blank lines among them.
    pub fn keyless_count(&self) -> usize {
        self.index().keyless.len()
    }

    /// How many of those are rows of data, whose key is empty or missing.
    pub fn empty_key_count(&self) -> usize {
        let keyless = self.index().keyless.iter();
        keyless.filter(|row| row.lack == Lack::EmptyKey).count()
    }

    /// Why each row was left out that [`Options::skips_bad_rows`](crate::Options) let go.
    pub fn skipped(&self) -> &[Error] {
        &self.text.borrow_dependent().skipped
    }

    /// A table's header with its ending, once its rows can begin. It is empty if the table has none.
    pub fn header(&self) -> Option<&[u8]> {
        self.head.as_ref().map(|head| &head.header[..])
    }

    /// Appends the [`header`](Self::header), after the byte order mark and the `sep=` line if the
    /// table has them.
    pub fn append_header(&self, out: &mut Vec<u8>) {
        let start = out.len();
        if let Some(head) = &self.head {
            let bom = if head.has_bom { UTF8_BOM } else { b"" };
            out.extend([bom, &head.separator_line, &head.header].concat());
        }
        if self.cut().lacks_line_feeds {
            end_with_line_feeds(out, start);
        }
    }

    /// Appends the rows that `verdicts` keep, and those without a key too if `with_keyless`, in
    /// order and as they came. A last line without an ending gains one, and UTF-16 becomes UTF-8.
    /// The lines of a list that end in a bare CR come to end in LF.
    ///
    /// # Errors
    ///
    /// If a row cannot hold the new text of its key.
    ///
    /// # Panics
    ///
    /// If there is not one verdict for each key.
    pub fn append_rows(
        &self,
        verdicts: &Verdicts,
        with_keyless: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (Verdicts { keeps, rewrites }, start) = (verdicts, out.len());
        assert_eq!(keeps.len(), self.key_count(), "one verdict for each key");
        let mut rewrites = rewrites.iter().filter(|(key, _)| keeps[*key]).peekable();
        let mut done = 0;
        let mut append_keys_before = |end: usize, out: &mut Vec<u8>| {
            while let Some((key, new)) = rewrites.next_if(|(key, _)| *key < end) {
                self.append_kept(done..*key, keeps, out);
                out.extend(self.rewritten(*key, new)?);
                done = key + 1;
            }
            self.append_kept(std::mem::replace(&mut done, end)..end, keeps, out);
            Ok(())
        };
        for row in self.index().keyless.iter().take_while(|_| with_keyless) {
            append_keys_before(row.keys_before, out)?;
            out.extend_from_slice(self.cut().decoded.as_it_came(row.place.clone()));
        }
        append_keys_before(keeps.len(), out)?;
        if self.cut().lacks_line_feeds {
            end_with_line_feeds(out, start);
        }
        Ok(())
    }

    fn cut(&self) -> &Cut {
        self.text.borrow_owner()
    }

    fn index(&self) -> &Index {
        &self.text.borrow_dependent().index
    }

    /// Gathers the rows without a branch for each, which would be mispredicted half of the time.
    fn append_kept(&self, keys: Range<usize>, keeps: &[bool], out: &mut Vec<u8>) {
        const GROUP: usize = 256;
        let (decoded, places) = (&self.cut().decoded, &self.index().places[keys.clone()]);
        for (places, keeps) in places.chunks(GROUP).zip(keeps[keys].chunks(GROUP)) {
            let (mut gathered, mut count) = ([0u8; GROUP], 0);
            for (number, &is_kept) in keeps.iter().enumerate() {
                gathered[count] = number as u8;
                count += usize::from(is_kept);
            }
            for &number in &gathered[..count] {
                out.extend_from_slice(decoded.as_it_came(places[usize::from(number)].clone()));
            }
        }
    }

    fn rewritten(&self, key: usize, new: &[u8]) -> Result<Vec<u8>, Error> {
        let (cut, place) = (self.cut(), self.index().places[key].clone());
        let row = &cut.decoded.text[place.clone()];
        match &self.index().record_ends {
            Some(_) => Err(Cause::Unchangeable("the key has several fields")),
            None => {
                let old = self.text.borrow_dependent().fields[key];
                self.parser.rewrite(row, cut.endings, old, new)
            }
        }
        .and_then(|row| cut.decoded.encode(place.clone(), row))
        .map_err(|cause| cut.error_at((place.start, cause)))
    }
}

/// Rewrites the endings from offset `start`. Beside any line with an LF, lines that end in a bare
/// CR would be read back as one.
fn end_with_line_feeds(out: &mut Vec<u8>, start: usize) {
    let text = out.split_off(start);
    let mut rest = &text[..];
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_at(Endings::Any.first_line(rest));
        out.extend(line.iter().filter(|byte| !matches!(byte, b'\r' | b'\n')));
        out.push(b'\n');
    }
}
