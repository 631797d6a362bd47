//! Cuts a stream into blocks of whole lines.

use std::io::{self, ErrorKind, Read};
use std::mem;

use memchr::{memchr, memchr2, memrchr, memrchr2};

use crate::decode::{self, Stream};
use crate::{Cause, MAX_LINE_BYTES};

/// Large enough to make system calls rare, small enough to stay in the L2 cache.
const READ_BYTES: usize = 128 << 10;

/// What ends a line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Endings {
    /// LF, CRLF or a bare CR.
    Any,
    /// LF or CRLF.
    LineFeed,
}

impl Endings {
    /// The length of the first line with its ending, or of all of `text` if it has none.
    pub(crate) fn first_line(self, text: &[u8]) -> usize {
        let ending = match self {
            Self::Any => memchr2(b'\n', b'\r', text),
            Self::LineFeed => memchr(b'\n', text),
        };
        ending.map_or(text.len(), |at| {
            at + 1 + usize::from(text[at..].starts_with(b"\r\n"))
        })
    }

    /// The length of the lines that are surely whole: a CR at the very end may be half a CRLF.
    fn whole_lines(self, text: &[u8]) -> Option<usize> {
        let ending = match self {
            Self::Any => memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)),
            Self::LineFeed => memrchr(b'\n', text),
        };
        ending.map(|at| at + 1)
    }

    pub(crate) fn count(self, mut text: &[u8]) -> u64 {
        let mut count = 0;
        while !text.is_empty() {
            text = &text[self.first_line(text)..];
            count += 1;
        }
        count
    }
}

pub(crate) fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Whole lines, each with its ending.
pub(crate) struct Block<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) is_last: bool,
}

pub(crate) struct Blocks {
    stream: Stream,
    is_named_packed: bool,
    is_decoded: bool,
    endings: Endings,
    buffer: Vec<u8>,
    /// `buffer[..whole]` is the current block, and `buffer[whole..filled]` the start of a line.
    whole: usize,
    filled: usize,
    at_end: bool,
}

impl Blocks {
    pub(crate) fn new(stream: Stream, is_named_packed: bool, endings: Endings) -> Self {
        Self {
            stream,
            is_named_packed,
            is_decoded: false,
            endings,
            buffer: Vec::new(),
            whole: 0,
            filled: 0,
            at_end: false,
        }
    }

    /// Drops the first `used` bytes of the block, and reads until another line is whole.
    /// Returns `false` once the last block has been handed out.
    pub(crate) fn advance(&mut self, used: usize) -> Result<bool, Cause> {
        if self.at_end {
            return Ok(false);
        }
        self.buffer.copy_within(used..self.filled, 0);
        self.filled -= used;
        self.whole -= used;
        let line_start = self.whole;
        while self.whole == line_start && !self.at_end {
            let unsearched = self.filled.saturating_sub(1).max(line_start);
            self.read()?;
            if let Some(length) = self
                .endings
                .whole_lines(&self.buffer[unsearched..self.filled])
            {
                self.whole = unsearched + length;
            }
            self.check_length(line_start)?;
        }
        Ok(true)
    }

    pub(crate) fn current(&self) -> Block<'_> {
        Block {
            text: &self.buffer[..self.whole],
            is_last: self.at_end,
        }
    }

    /// Only the first new line can be too long, as the others came in one read.
    fn check_length(&self, line_start: usize) -> Result<(), Cause> {
        let text = &self.buffer[line_start..self.filled];
        if text.len() > MAX_LINE_BYTES
            && without_ending(&text[..self.endings.first_line(text)]).len() > MAX_LINE_BYTES
        {
            let binary = crate::binary::find(text);
            return Err(binary.map_or(Cause::LineTooLong, |(_, cause)| cause));
        }
        Ok(())
    }

    /// Reads once. At the end of the stream, gives the last line an ending if it has none.
    fn read(&mut self) -> io::Result<()> {
        if !mem::replace(&mut self.is_decoded, true) {
            let file = mem::replace(&mut self.stream, Box::new(io::empty()));
            self.stream = decode::text(file, self.is_named_packed)?;
        }
        let limit = self.filled + READ_BYTES;
        if self.buffer.len() < limit {
            self.buffer.resize(limit, 0);
        }
        match self.stream.read(&mut self.buffer[self.filled..limit]) {
            Ok(0) => {
                self.at_end = true;
                if self.filled > self.whole {
                    self.buffer[self.filled] = b'\n';
                    self.filled += 1;
                }
            }
            Ok(length) => self.filled += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
