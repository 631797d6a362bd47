//! The three kinds of input: lists, tables and JSON Lines.

use crate::blocks::{Block, Endings};
use crate::comment::Comment;
use crate::json::Json;
use crate::rows::{Rows, place_in};
use crate::table::Table;
use crate::{Cause, KeyChoice, lines};

#[derive(Clone)]
pub(crate) enum Parser {
    Lines(Option<Comment>),
    Table(Box<Table>),
    Json(Json),
}

impl Parser {
    pub(crate) fn new(choice: &KeyChoice) -> Self {
        if choice.is_table() {
            Self::Table(Box::new(Table::new(choice)))
        } else if choice.json_fields.is_empty() {
            Self::Lines(Comment::of(choice))
        } else {
            Self::Json(Json::new(choice))
        }
    }

    pub(crate) fn endings(&self, choice: &KeyChoice) -> Endings {
        match self {
            _ if choice.zero_terminated => Endings::Nul,
            Self::Table(table) if table.quotes_line_breaks() => Endings::Any,
            _ => Endings::LineFeed,
        }
    }

    /// The length of the whole rows of `block`, which starts at `line`, if a copy of this parser can
    /// read them while this one goes on with the next block.
    pub(crate) fn independent_rows(&self, block: &Block<'_>, line: u64) -> Option<usize> {
        match self {
            Self::Table(table) => table.independent_rows(block, line),
            _ => Some(block.text.len()),
        }
    }

    /// Adds each whole row of `block` to `rows`, and returns the length of them all. After an error,
    /// `line` is the number of the line at fault.
    pub(crate) fn read<'a>(
        &mut self,
        block: &Block<'a>,
        rows: &mut Rows<'a>,
        line: &mut u64,
    ) -> Result<usize, Cause> {
        match self {
            Self::Lines(comment) => lines::read(block, comment.as_ref(), rows),
            Self::Json(json) => json.read(block, rows, line)?,
            Self::Table(table) => return table.read(block, rows, line),
        }
        Ok(block.text.len())
    }

    /// `row` with `new` in place of `key`, which is the text of its one chosen field.
    pub(crate) fn rewrite(
        &self,
        row: &[u8],
        endings: Endings,
        key: &[u8],
        new: &[u8],
    ) -> Result<Vec<u8>, Cause> {
        match self {
            Self::Table(table) => table.rewrite(row, new),
            Self::Json(json) => json.rewrite(row, endings, new),
            Self::Lines(_) if new.contains(&endings.terminator()) => {
                Err(Cause::Unchangeable("the new text has a line ending"))
            }
            Self::Lines(_) => {
                let place = if key.is_empty() {
                    0..0
                } else {
                    place_in(row, key)
                };
                Ok([&row[..place.start], new, &row[place.end..]].concat())
            }
        }
    }
}
