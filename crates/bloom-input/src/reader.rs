//! From a stream to pieces and batches.

use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bloom_core::KeyRules;

use crate::batch::Head;
use crate::blocks::{Block, Blocks};
use crate::cut::{Cut, Input, Text};
use crate::decode::{self, Origin};
use crate::decompress::{self, Stream};
use crate::parser::Parser;
use crate::piece::Stage;
use crate::{Batch, Cause, Error, Options, Piece};

/// Reads keys in batches. Its memory does not grow with the input, and it never waits for more
/// input while it holds a whole row of ordinary length.
pub struct Reader {
    input: Arc<Input>,
    /// The input, until its first bytes have told how to decode it.
    unopened: Option<Stream>,
    origin: Origin,
    blocks: Blocks,
    parser: Parser,
    head: Head,
    /// How much of the current block has been handed out.
    used: usize,
    /// The number of the first line that has not.
    line: u64,
}

impl Reader {
    /// Reads `source`, which needs no buffer. `name` stands for it in errors. If that ends as a
    /// compressed file's does, a source without any bytes is an error.
    pub fn new(
        name: impl Into<String>,
        source: impl Read + Send + 'static,
        options: &Options,
    ) -> Self {
        let parser = Parser::new(&options.choice);
        let endings = parser.endings(&options.choice);
        Self {
            input: Arc::new(Input {
                name: name.into(),
                options: options.clone(),
            }),
            unopened: Some(Box::new(source)),
            origin: Origin::default(),
            blocks: Blocks::new(endings, options.skips_bad_rows),
            parser,
            head: Head::default(),
            used: 0,
            line: 1,
        }
    }

    /// Reads the file at `path`, or standard input if that is `-`.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Self::new("standard input", io::stdin(), options));
        }
        let name = path.display().to_string();
        match File::open(path) {
            Ok(file) => Ok(Self::new(name, file, options)),
            Err(error) => Err(Error {
                name,
                line: None,
                cause: error.into(),
            }),
        }
    }

    /// The next rows, or `None` at the end of the input.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, or is broken or ambiguous.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        self.next_piece()?.map(Piece::parse).transpose()
    }

    /// Like [`next_batch`](Self::next_batch), but leaves the parsing to any thread.
    ///
    /// # Errors
    ///
    /// If the input cannot be read. A broken row is an error here or in [`Piece::parse`].
    pub fn next_piece(&mut self) -> Result<Option<Piece>, Error> {
        let advanced = self.advance();
        let long_lines = self.blocks.take_long_lines();
        self.line += long_lines;
        if !advanced.map_err(|cause| self.input.error(self.line, cause))? {
            return Ok(None);
        }
        if self.blocks.was_line_of_returns() {
            return Err(self.input.error(1, Cause::BareReturns));
        }
        let block = self.blocks.current();
        let (endings, is_last) = (block.endings, block.is_last);
        let decoded = self.origin.decode(block.text);
        let mut cut = Cut {
            input: Arc::clone(&self.input),
            decoded: decoded.map_err(|cause| self.input.error(self.line, cause))?,
            endings,
            lacks_line_feeds: self.blocks.lacks_line_feeds(),
            first_line: self.line,
            long_lines,
            copies: OnceLock::new(),
        };
        let text = &cut.decoded.text;
        let text_bytes = cut.decoded.byte_count();
        let stage = match (self.parser).independent_rows(&Block { text, ..block }, self.line) {
            Some(length) => {
                self.used = cut.decoded.as_it_came(0..length).len();
                cut.decoded.text.truncate(length);
                Stage::Cut(cut, self.parser.clone(), self.head(is_last))
            }
            None => {
                let (text, length) = cut.parse(&mut self.parser, is_last)?;
                self.used = text.borrow_owner().decoded.as_it_came(0..length).len();
                self.note_head(&text);
                Stage::Parsed(Batch::new(text, self.parser.clone(), self.head(is_last)))
            }
        };
        let line_count = endings.count(&self.blocks.current().text[..self.used]);
        self.line += line_count;
        Ok(Some(Piece::new(stage, text_bytes, line_count)))
    }

    /// The line of a row that has been held back, because one of its quotes has not closed yet.
    pub fn open_quote_line(&self) -> Option<u64> {
        (self.used < self.blocks.current().text.len()).then_some(self.line)
    }

    /// Copies out all the keys that are left. A record comes as the bytes that are hashed for it.
    ///
    /// # Errors
    ///
    /// As for [`next_batch`](Self::next_batch).
    pub fn into_keys(mut self) -> Result<Vec<Vec<u8>>, Error> {
        let mut copies = Vec::new();
        while let Some(batch) = self.next_batch()? {
            let keys = batch.keys();
            for index in 0..keys.len() {
                keys.with_bytes(index, KeyRules::default(), |key| copies.push(key.to_vec()));
            }
        }
        Ok(copies)
    }

    fn advance(&mut self) -> Result<bool, Cause> {
        if let Some(file) = self.unopened.take() {
            let file = decompress::open(file, &self.input.name)?;
            let (text, origin) = decode::open(file, self.input.options.choice.encoding)?;
            self.blocks.read_from(text);
            (self.origin, self.head.has_bom) = (origin, origin.has_bom);
        }
        self.blocks.advance(mem::take(&mut self.used))
    }

    /// What stands above a table's rows, once that is certain.
    fn head(&self, is_at_end: bool) -> Option<Head> {
        matches!(&self.parser, Parser::Table(table) if table.has_head(is_at_end))
            .then(|| self.head.clone())
    }

    fn note_head(&mut self, text: &Text) {
        let (decoded, index) = (&text.borrow_owner().decoded, &text.borrow_dependent().index);
        if let Some(place) = index.separator_line.clone() {
            self.head.separator_line = decoded.as_it_came(place).into();
        }
        if let Some(place) = index.header.clone() {
            self.head.header = decoded.as_it_came(place).into();
        }
    }
}
