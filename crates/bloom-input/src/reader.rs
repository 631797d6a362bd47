//! From a stream to batches of keys.

use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::Path;

use bloom_core::KeyRules;

use crate::blocks::{Blocks, Endings};
use crate::comment::Comment;
use crate::decode::{self, Origin};
use crate::decompress::{self, Stream};
use crate::json::Json;
use crate::rows::{Index, Rows};
use crate::table::Table;
use crate::{Batch, Cause, Error, Options, binary, lines};

enum Parser {
    Lines(Option<Comment>),
    Table(Box<Table>),
    Json(Json),
}

/// Reads keys in batches. Its memory does not grow with the input, and it never waits for more
/// input while it holds a whole row of ordinary length.
pub struct Reader {
    name: String,
    options: Options,
    /// The input, until its first bytes have told how to decode it.
    unopened: Option<Stream>,
    origin: Origin,
    blocks: Blocks,
    parser: Parser,
    index: Index,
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
        let choice = &options.choice;
        let parser = if choice.is_table() {
            Parser::Table(Box::new(Table::new(choice)))
        } else if choice.json_fields.is_empty() {
            Parser::Lines(Comment::of(choice))
        } else {
            Parser::Json(Json::new(&choice.json_fields, Comment::of(choice)))
        };
        let endings = match &parser {
            _ if choice.zero_terminated => Endings::Nul,
            Parser::Table(table) if table.quotes_line_breaks() => Endings::Any,
            _ => Endings::LineFeed,
        };
        Self {
            name: name.into(),
            options: options.clone(),
            unopened: Some(Box::new(source)),
            origin: Origin::default(),
            blocks: Blocks::new(Box::new(io::empty()), endings),
            parser,
            index: Index::default(),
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
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>, Error> {
        let advanced = self.advance();
        let fail = |line, cause| Error {
            name: self.name.clone(),
            line: Some(line),
            cause,
        };
        if !advanced.map_err(|cause| fail(self.line, cause))? {
            return Ok(None);
        }
        if self.blocks.was_line_of_returns() {
            return Err(fail(1, Cause::BareReturns));
        }

        let (block, first_line) = (self.blocks.current(), self.line);
        let line_at = |offset| first_line + block.endings.count(&block.text[..=offset]) - 1;
        if let (1, Some(cause)) = (first_line, binary::other_format(block.text)) {
            return Err(fail(1, cause));
        }
        if block.endings != Endings::Nul
            && let Some((offset, cause)) = binary::find(block.text)
        {
            return Err(fail(line_at(offset), cause));
        }

        let mut rows = Rows::new(&self.options, &mut self.index);
        self.used = block.text.len();
        let mut head = None;
        match &mut self.parser {
            Parser::Lines(comment) => self.line += lines::read(&block, comment.as_ref(), &mut rows),
            Parser::Json(json) => json
                .read(&block, &mut rows, &mut self.line)
                .map_err(|cause| fail(self.line, cause))?,
            Parser::Table(table) => {
                let used = table.read(&block, &mut rows, &mut self.line);
                self.used = used.map_err(|cause| fail(self.line, cause))?;
                head = table.head(block.is_last);
            }
        }
        let (index, fields) = rows.finish();

        let options = &self.options;
        if options.integers || options.needs_utf8() && !block.text.is_ascii() {
            for (number, field) in fields.iter().enumerate() {
                let line = || line_at(index.place_of_field(number).start);
                options.check(field).map_err(|cause| fail(line(), cause))?;
            }
        }
        Ok(Some(Batch {
            name: &self.name,
            origin: self.origin,
            lacks_line_feeds: self.blocks.lacks_line_feeds(),
            text: block.text,
            index,
            fields,
            head,
        }))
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
            let file = decompress::open(file, &self.name)?;
            let (text, origin) = decode::open(file, self.options.choice.encoding)?;
            self.blocks = Blocks::new(text, self.blocks.current().endings);
            self.origin = origin;
        }
        self.blocks.advance(mem::take(&mut self.used))
    }
}
