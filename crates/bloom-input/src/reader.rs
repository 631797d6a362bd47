use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::Path;

use memchr::memchr;

use crate::blocks::{Blocks, Endings, without_ending};
use crate::table::Table;
use crate::{Cause, Error, Spacing, binary, lines};

/// Where the keys are in an input. By default each line is a key, trimmed.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Takes the keys from this CSV column. The header is the first row that has it as a field, in
    /// any case and with any spaces round it, under comma, semicolon or tab.
    pub column: Option<String>,
    /// What white space means.
    pub spacing: Spacing,
}

impl Options {
    /// Trimmed keys from the CSV column `name`.
    pub fn column(name: impl Into<String>) -> Self {
        Self {
            column: Some(name.into()),
            ..Self::default()
        }
    }
}

/// The keys that one read brought in, borrowed from the [`Reader`].
#[derive(Debug)]
pub struct Batch<'a> {
    keys: Vec<&'a [u8]>,
    lines: Vec<&'a [u8]>,
}

impl<'a> Batch<'a> {
    /// The keys, in the input's order. There is at least one.
    pub fn keys(&self) -> &[&'a [u8]] {
        &self.keys
    }

    /// For each key, its whole line or CSV row with the ending. A last line without one gains an LF.
    pub fn lines(&self) -> &[&'a [u8]] {
        &self.lines
    }

    #[inline]
    pub(crate) fn push(&mut self, key: &'a [u8], line: &'a [u8]) {
        self.keys.push(key);
        self.lines.push(line);
    }
}

/// Reads keys in batches. Its memory does not grow with the input, and it never waits for more
/// input while it holds a whole line.
pub struct Reader {
    name: String,
    blocks: Blocks,
    spacing: Spacing,
    endings: Endings,
    table: Option<Table>,
    /// How much of the current block has been handed out.
    used: usize,
    /// The number of the first line that has not.
    line: u64,
    last_batch_len: usize,
}

impl Reader {
    /// Reads `source`, which needs no buffer. `name` stands for it in errors.
    pub fn new(
        name: impl Into<String>,
        source: impl Read + Send + 'static,
        options: &Options,
    ) -> Self {
        let spacing = options.spacing;
        let table = options.column.as_ref().map(|c| Table::new(c, spacing));
        let endings = table.as_ref().map_or(spacing.endings(), |_| Endings::Any);
        Self {
            name: name.into(),
            blocks: Blocks::new(Box::new(source), endings),
            spacing,
            endings,
            table,
            used: 0,
            line: 1,
            last_batch_len: 0,
        }
    }

    /// Reads the file at `path`, or standard input if that is `-`.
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

    /// The next keys, or `None` at the end of the input.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>, Error> {
        match self.advance_to_keys() {
            Ok(true) => Ok(Some(self.batch())),
            Ok(false) => Ok(None),
            Err(cause) => Err(Error {
                name: self.name.clone(),
                line: Some(self.line),
                cause,
            }),
        }
    }

    /// Copies out all the keys that are left.
    pub fn into_keys(mut self) -> Result<Vec<Vec<u8>>, Error> {
        let mut keys = Vec::new();
        while let Some(batch) = self.next_batch()? {
            keys.extend(batch.keys().iter().map(|key| key.to_vec()));
        }
        Ok(keys)
    }

    fn advance_to_keys(&mut self) -> Result<bool, Cause> {
        while self.blocks.advance(mem::take(&mut self.used))? {
            self.check_block()?;
            let block = self.blocks.current();
            if let Some(table) = &mut self.table {
                self.used = table.read(&block, &mut self.line)?;
                if table.keys(block.text).next().is_some() {
                    return Ok(true);
                }
            } else {
                self.used = block.text.len();
                if lines::has_key(block.text, self.spacing) {
                    return Ok(true);
                }
                self.line += self.endings.count(block.text);
            }
        }
        Ok(false)
    }

    fn check_block(&mut self) -> Result<(), Cause> {
        let block = self.blocks.current();
        if let Some((at, cause)) = binary::find(block.text) {
            self.line += self.endings.count(&block.text[..=at]) - 1;
            return Err(cause);
        }
        let is_only_line = self.endings == Endings::LineFeed && block.is_last && self.line == 1;
        if is_only_line && memchr(b'\r', without_ending(block.text)).is_some() {
            return Err(Cause::BareReturns);
        }
        Ok(())
    }

    fn batch(&mut self) -> Batch<'_> {
        let text = self.blocks.current().text;
        let capacity = self.last_batch_len + self.last_batch_len / 8;
        let mut batch = Batch {
            keys: Vec::with_capacity(capacity),
            lines: Vec::with_capacity(capacity),
        };
        match &self.table {
            Some(table) => table.keys(text).for_each(|(key, row)| batch.push(key, row)),
            None => self.line += lines::split(text, self.spacing, &mut batch),
        }
        self.last_batch_len = batch.keys.len();
        batch
    }
}
