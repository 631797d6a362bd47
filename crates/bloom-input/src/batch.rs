//! The rows that one read brought in.

use std::ops::Range;

use crate::blocks::Endings;
use crate::decode::{Origin, UTF8_BOM};
use crate::rows::{Index, Lack};
use crate::{Cause, Error, Keys, Record};

/// The rows that one read brought in, borrowed from the [`Reader`](crate::Reader). There may be none.
#[derive(Debug)]
pub struct Batch<'a> {
    pub(crate) name: &'a str,
    pub(crate) origin: Origin,
    pub(crate) lacks_line_feeds: bool,
    pub(crate) text: &'a [u8],
    pub(crate) index: &'a Index,
    pub(crate) fields: Vec<&'a [u8]>,
    pub(crate) head: Option<Head<'a>>,
}

/// What stands above the rows of a table, and is needed to read them. Either line may be empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head<'a> {
    /// The `sep=;` that tells Excel the delimiter.
    pub(crate) separator_line: &'a [u8],
    pub(crate) header: &'a [u8],
}

impl<'a> Batch<'a> {
    /// The input's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The keys of the rows that have one.
    pub fn keys(&self) -> Keys<'_> {
        let Some(ends) = &self.index.record_ends else {
            return Keys::Texts(&self.fields);
        };
        let mut start = 0;
        let record = |&end| Record(&self.fields[std::mem::replace(&mut start, end)..end]);
        Keys::Records(ends.iter().map(record).collect())
    }

    /// How many rows have a key.
    pub fn key_count(&self) -> usize {
        self.index.places.len()
    }

    /// How many rows have no key, comments and kept blank lines among them.
    pub fn keyless_count(&self) -> usize {
        self.index.keyless.len()
    }

    /// How many of those are rows of data, whose key is empty or missing.
    pub fn empty_key_count(&self) -> usize {
        let keyless = self.index.keyless.iter();
        keyless.filter(|row| row.lack == Lack::EmptyKey).count()
    }

    /// A table's header with its ending, once its rows can begin. It is empty if the table has none.
    pub fn header(&self) -> Option<&'a [u8]> {
        self.head.map(|head| head.header)
    }

    /// Appends the [`header`](Self::header), after the byte order mark and the `sep=` line if the
    /// table has them.
    ///
    /// # Errors
    ///
    /// If it cannot be written in the input's encoding.
    pub fn append_header(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        if let Some(head) = self.head {
            let bom = if self.origin.has_bom { UTF8_BOM } else { b"" };
            out.extend([bom, head.separator_line, head.header].concat());
        }
        self.encode(out, start)
    }

    /// Appends the rows whose keys are `chosen`, and those without a key too if `with_keyless`, in
    /// order and as they came. A last line without an ending gains one, and UTF-16 becomes UTF-8.
    /// The lines of a list that end in a bare CR come to end in LF.
    ///
    /// # Errors
    ///
    /// If a row cannot be written in the input's encoding.
    ///
    /// # Panics
    ///
    /// If there is not one choice for each key.
    pub fn append_rows(
        &self,
        chosen: &[bool],
        with_keyless: bool,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (places, start) = (&self.index.places, out.len());
        assert_eq!(chosen.len(), places.len(), "one choice for each key");
        let mut done = 0;
        for row in self.index.keyless.iter().take_while(|_| with_keyless) {
            let before = done..row.keys_before;
            append_chosen(self.text, &places[before.clone()], &chosen[before], out);
            out.extend_from_slice(&self.text[row.place.clone()]);
            done = row.keys_before;
        }
        append_chosen(self.text, &places[done..], &chosen[done..], out);
        self.encode(out, start)
    }

    fn encode(&self, out: &mut Vec<u8>, start: usize) -> Result<(), Error> {
        if self.lacks_line_feeds {
            end_with_line_feeds(out, start);
        }
        self.origin
            .encode(out, start)
            .map_err(|cause: Cause| Error {
                name: self.name.into(),
                line: None,
                cause,
            })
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

/// Gathers the rows without a branch for each, which would be mispredicted half of the time.
fn append_chosen(text: &[u8], places: &[Range<usize>], chosen: &[bool], out: &mut Vec<u8>) {
    const GROUP: usize = 256;
    for (places, chosen) in places.chunks(GROUP).zip(chosen.chunks(GROUP)) {
        let (mut gathered, mut count) = ([0u8; GROUP], 0);
        for (number, &is_chosen) in chosen.iter().enumerate() {
            gathered[count] = number as u8;
            count += usize::from(is_chosen);
        }
        for &number in &gathered[..count] {
            out.extend_from_slice(&text[places[usize::from(number)].clone()]);
        }
    }
}
