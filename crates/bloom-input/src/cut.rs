//! From whole lines to checked rows.

use std::sync::{Arc, OnceLock};

use crate::blocks::{Block, Endings};
use crate::decode::Decoded;
use crate::parser::Parser;
use crate::rows::{Index, Rows};
use crate::{Cause, Error, Options, binary};

self_cell::self_cell!(
    /// Lines, and the rows that borrow from them.
    pub(crate) struct Text {
        owner: Cut,
        #[covariant]
        dependent: Parsed,
    }
);

pub(crate) struct Parsed<'a> {
    pub(crate) index: Index,
    /// The fields of all the keys, in order.
    pub(crate) fields: Vec<&'a [u8]>,
    pub(crate) skipped: Vec<Error>,
}

/// What all the pieces of one input share.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) options: Options,
}

impl Input {
    pub(crate) fn error(&self, line: u64, cause: Cause) -> Error {
        Error {
            name: self.name.clone(),
            line: Some(line),
            cause,
        }
    }
}

/// Whole lines, with their place in the input.
pub(crate) struct Cut {
    pub(crate) input: Arc<Input>,
    pub(crate) decoded: Decoded,
    pub(crate) endings: Endings,
    pub(crate) lacks_line_feeds: bool,
    pub(crate) first_line: u64,
    /// The lines just before these that were skipped for their length.
    pub(crate) long_lines: u64,
    /// The fields that had to be unescaped, end to end, once the lines are parsed.
    pub(crate) copies: OnceLock<Vec<u8>>,
}

impl Cut {
    /// Returns the rows, and their length. Unless `is_last`, an unfinished row is left out.
    pub(crate) fn parse(self, parser: &mut Parser, is_last: bool) -> Result<(Text, usize), Error> {
        let mut length = 0;
        let text = Text::try_new(self, |cut| {
            let mut rows = cut.first_rows()?;
            let block = Block {
                text: &cut.decoded.text,
                endings: cut.endings,
                is_last,
            };
            let mut line = cut.first_line;
            let read = parser.read(&block, &mut rows, &mut line);
            length = read.map_err(|cause| cut.input.error(line, cause))?;
            cut.finish(rows)
        })?;
        Ok((text, length))
    }

    pub(crate) fn error_at(&self, (offset, cause): (usize, Cause)) -> Error {
        let lines_before = self.endings.count(&self.decoded.text[..offset]);
        self.input.error(self.first_line + lines_before, cause)
    }

    /// The offsets at which the lines are not text, in order, each with its cause.
    fn flaws(&self) -> Vec<(usize, Cause)> {
        let mut flaws = self.decoded.flaws();
        if self.endings != Endings::Nul {
            flaws.extend(binary::flaws(&self.decoded.text));
        }
        flaws.sort_by_key(|&(offset, _)| offset);
        flaws
    }

    /// An empty list of rows, unless the lines have a flaw that cannot be skipped.
    fn first_rows(&self) -> Result<Rows<'_>, Error> {
        if let (1, Some(cause)) = (self.first_line, binary::other_format(&self.decoded.text)) {
            return Err(self.input.error(1, cause));
        }
        let mut rows = Rows::new(&self.input.options);
        for flaw in self.flaws() {
            match self.input.options.skips(&flaw.1) {
                true => rows.flaws.push(flaw),
                false => return Err(self.error_at(flaw)),
            }
        }
        let long_lines = self.first_line - self.long_lines..self.first_line;
        rows.skipped = long_lines.map(|line| (line, Cause::LineTooLong)).collect();
        Ok(rows)
    }

    /// Checks the keys, and takes out the rows that have a flaw.
    fn finish<'a>(&'a self, mut rows: Rows<'a>) -> Result<Parsed<'a>, Error> {
        rows.settle_copies(&self.copies);
        let options = &self.input.options;
        if options.integers || options.needs_utf8() && !self.decoded.text.is_ascii() {
            for (number, field) in rows.fields.iter().enumerate() {
                let Err(cause) = options.check(field) else {
                    continue;
                };
                let flaw = (rows.index.place_of_field(number).start, cause);
                match options.skips(&flaw.1) {
                    true => rows.flaws.push(flaw),
                    false => return Err(self.error_at(flaw)),
                }
            }
        }
        let flawed = rows.remove_flawed().into_iter();
        let mut skipped: Vec<_> = flawed.map(|flaw| self.error_at(flaw)).collect();
        let unread = rows.skipped.into_iter();
        skipped.extend(unread.map(|(line, cause)| self.input.error(line, cause)));
        skipped.sort_by_key(|error| error.line);
        Ok(Parsed {
            index: rows.index,
            fields: rows.fields,
            skipped,
        })
    }
}
