//! Rows that have been cut from an input, and can be parsed on any thread.

use crate::Error;
use crate::batch::{Batch, Head};
use crate::cut::Cut;
use crate::parser::Parser;

/// The memory that a row takes beside its text, roughly.
const BYTES_PER_ROW: usize = 48;

/// Some whole rows of an input, which can be [parsed](Self::parse) on any thread.
pub struct Piece {
    stage: Stage,
    byte_count: usize,
}

pub(crate) enum Stage {
    Cut(Cut, Parser, Option<Head>),
    /// Only parsing could tell where these rows of a table end.
    Parsed(Batch),
}

impl Piece {
    pub(crate) fn new(stage: Stage, text_bytes: usize, line_count: u64) -> Self {
        let byte_count = text_bytes + BYTES_PER_ROW * line_count as usize;
        Self { stage, byte_count }
    }

    /// About how much memory its batch takes.
    pub fn byte_count(&self) -> usize {
        self.byte_count
    }

    /// Finds the rows and their keys.
    ///
    /// # Errors
    ///
    /// If a row is broken or ambiguous.
    pub fn parse(self) -> Result<Batch, Error> {
        match self.stage {
            Stage::Parsed(batch) => Ok(batch),
            Stage::Cut(cut, mut parser, head) => {
                let (text, _) = cut.parse(&mut parser, true)?;
                Ok(Batch::new(text, parser, head))
            }
        }
    }
}
