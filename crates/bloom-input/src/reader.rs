use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::ops::Range;
use std::path::Path;

use memchr::memchr;

use crate::blocks::{Blocks, Endings, without_ending};
use crate::table::Table;
use crate::{Cause, Error, Spacing, binary, lines, number};

/// Where the keys are in an input. By default each line is a key, trimmed.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Takes the keys from this CSV column. The header is the first row that has it as a field, in
    /// any case and with any spaces round it, under comma, semicolon or tab.
    pub column: Option<String>,
    /// What white space means.
    pub spacing: Spacing,
    /// Says that numbers are meant as integers, so that one spelled `42.0`, `1,234` or `1.2E+11` is
    /// refused: as text it would be another key.
    pub integers: bool,
}

impl Options {
    /// Trimmed keys from the CSV column `name`.
    pub fn column(name: impl Into<String>) -> Self {
        Self {
            column: Some(name.into()),
            ..Self::default()
        }
    }

    /// Refuses a key from elsewhere, such as an argument, that an input could not hold as a number.
    pub fn check_number(&self, key: &[u8]) -> Result<(), Cause> {
        if self.integers && number::is_respelled(self.spacing.apply(key)) {
            return Err(Cause::RespelledNumber);
        }
        Ok(())
    }
}

/// The keys that one read brought in, borrowed from the [`Reader`].
#[derive(Debug)]
pub struct Batch<'a> {
    name: &'a str,
    keys: Vec<&'a [u8]>,
    text: &'a [u8],
    lines: &'a [Range<usize>],
    header: Option<&'a [u8]>,
}

impl<'a> Batch<'a> {
    /// The input's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The keys, in the input's order. There is at least one.
    pub fn keys(&self) -> &[&'a [u8]] {
        &self.keys
    }

    /// For each key, its whole line or CSV row with the ending. A last line without one gains an LF.
    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        self.lines.iter().map(|line| &self.text[line.clone()])
    }

    /// The CSV header with its ending, if the keys come from a column.
    pub fn header(&self) -> Option<&'a [u8]> {
        self.header
    }
}

/// Reads keys in batches. Its memory does not grow with the input, and it never waits for more
/// input while it holds a whole line.
pub struct Reader {
    name: String,
    blocks: Blocks,
    spacing: Spacing,
    integers: bool,
    endings: Endings,
    table: Option<Table>,
    /// How much of the current block has been handed out.
    used: usize,
    /// The number of the first line that has not.
    line: u64,
    /// The place of each line or row in the current block.
    lines: Vec<Range<usize>>,
}

impl Reader {
    /// Reads `source`, which needs no buffer. `name` stands for it in errors. If that ends in `.gz`
    /// or `.zst`, a source without any bytes is an error.
    pub fn new(
        name: impl Into<String>,
        source: impl Read + Send + 'static,
        options: &Options,
    ) -> Self {
        let (name, spacing) = (name.into(), options.spacing);
        let is_named_packed = name.ends_with(".gz") || name.ends_with(".zst");
        let table = options.column.as_ref().map(|name| Table::new(name));
        let endings = table.as_ref().map_or(spacing.endings(), |_| Endings::Any);
        Self {
            name,
            blocks: Blocks::new(Box::new(source), is_named_packed, endings),
            spacing,
            integers: options.integers,
            endings,
            table,
            used: 0,
            line: 1,
            lines: Vec::new(),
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
            let (block, first_line) = (self.blocks.current(), self.line);
            self.lines.clear();
            if let Some(table) = &mut self.table {
                self.used = table.read(&block, &mut self.lines, &mut self.line)?;
            } else {
                lines::find(block.text, self.endings, &mut self.lines);
                self.used = block.text.len();
                self.line += self.lines.len() as u64;
            }
            if self.integers
                && let Some(line) = self.find_line(number::is_respelled)
            {
                self.line = first_line + self.endings.count(&block.text[..line.start]);
                return Err(Cause::RespelledNumber);
            }
            if self.find_line(|key| !self.spacing.skips(key)).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The place of the first line whose key is `wanted`.
    fn find_line(&self, wanted: impl Fn(&[u8]) -> bool) -> Option<&Range<usize>> {
        let text = self.blocks.current().text;
        let is_wanted =
            |line: &&Range<usize>| wanted(lines::key(&text[(*line).clone()], self.spacing));
        match &self.table {
            Some(table) => self.lines.get(
                table
                    .keys()
                    .position(|key| wanted(self.spacing.apply(key)))?,
            ),
            None => self.lines.iter().find(is_wanted),
        }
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
        let (text, spacing) = (self.blocks.current().text, self.spacing);
        let key_on = |line: &Range<usize>| lines::key(&text[line.clone()], spacing);
        let mut keys: Vec<_> = match &self.table {
            Some(table) => table.keys().map(|key| spacing.apply(key)).collect(),
            None => self.lines.iter().map(key_on).collect(),
        };
        if keys.iter().any(|key| spacing.skips(key)) {
            let mut kept = keys.iter().map(|key| !spacing.skips(key));
            self.lines.retain(|_| kept.next() == Some(true));
            keys.retain(|key| !spacing.skips(key));
        }
        Batch {
            name: &self.name,
            keys,
            text,
            lines: &self.lines,
            header: self.table.as_ref().and_then(Table::header),
        }
    }
}
