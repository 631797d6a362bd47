//! Cuts a stream into blocks of whole lines.

use std::io::{self, Cursor, ErrorKind, Read};
use std::mem;

use memchr::{memchr, memchr_iter, memchr2, memrchr, memrchr2};

use crate::chunk::{self, CHUNK_BYTES};
use crate::decode::UTF8_BOM;
use crate::decompress::Stream;
use crate::{Cause, MAX_LINE_BYTES, binary};

/// Large enough to make system calls rare, small enough to stay in the L2 cache.
const READ_BYTES: usize = 128 << 10;

/// What ends a line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Endings {
    /// LF, CRLF or a bare CR.
    Any,
    /// LF or CRLF. A bare CR is part of its line, as it is in logs and passwords. An input that
    /// turns out to have no LF is read with `Any`.
    LineFeed,
    /// A NUL byte.
    Nul,
}

impl Endings {
    /// The byte that ends a line, or the last of two.
    pub(crate) fn terminator(self) -> u8 {
        if self == Self::Nul { 0 } else { b'\n' }
    }

    /// The length of the first line with its ending, or of all of `text` if it has none.
    pub(crate) fn first_line(self, text: &[u8]) -> usize {
        let ending = match self {
            Self::Any => memchr2(b'\n', b'\r', text),
            Self::LineFeed | Self::Nul => memchr(self.terminator(), text),
        };
        ending.map_or(text.len(), |at| {
            at + 1 + usize::from(text[at..].starts_with(b"\r\n"))
        })
    }

    /// The length of the lines that are surely whole: a CR at the very end may be half a CRLF.
    fn whole_lines(self, text: &[u8]) -> Option<usize> {
        let ending = match self {
            Self::Any => memrchr2(b'\n', b'\r', text.strip_suffix(b"\r").unwrap_or(text)),
            Self::LineFeed | Self::Nul => memrchr(self.terminator(), text),
        };
        ending.map(|at| at + 1)
    }

    /// Gives `visit` the offset of each 64 bytes of `text`, and a mask of those that end a line.
    #[inline(always)]
    pub(crate) fn find(self, text: &[u8], mut visit: impl FnMut(usize, u64)) {
        chunk::for_each(
            text,
            #[inline(always)]
            |offset, chunk| {
                let mut ends = chunk.find([self.terminator()]);
                if self == Self::Any {
                    let next_is_feed = u64::from(text.get(offset + CHUNK_BYTES) == Some(&b'\n'));
                    ends |= chunk.find([b'\r']) & !(ends >> 1 | next_is_feed << 63);
                }
                visit(offset, ends);
            },
        );
    }

    /// How many lines end in `text`.
    pub(crate) fn count(self, text: &[u8]) -> u64 {
        if self != Self::Any {
            return memchr_iter(self.terminator(), text).count() as u64;
        }
        let mut count = 0;
        self.find(text, |_, ends| count += u64::from(ends.count_ones()));
        count
    }

    /// A line without its ending, and without the byte order mark that `cat` leaves between files.
    #[inline]
    pub(crate) fn content(self, line: &[u8]) -> &[u8] {
        let mut line = line.strip_suffix(&[self.terminator()]).unwrap_or(line);
        // Text that was converted to CRLF twice has two CRs.
        while let ([rest @ .., b'\r'], Self::Any | Self::LineFeed) = (line, self) {
            line = rest;
        }
        without_bom(line)
    }
}

pub(crate) fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line)
}

/// Whole lines, each with its ending.
pub(crate) struct Block<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) endings: Endings,
    pub(crate) is_last: bool,
}

pub(crate) struct Blocks {
    stream: Stream,
    endings: Endings,
    has_found_ending: bool,
    /// An input that was to have LFs turned out to have none.
    lacks_line_feeds: bool,
    /// The input so far is one line with several CRs in it.
    is_line_of_returns: bool,
    skips_long_lines: bool,
    /// How many lines were dropped just before the current block.
    long_lines: u64,
    buffer: Vec<u8>,
    /// `buffer[..whole]` is the current block, and `buffer[whole..filled]` the start of a line.
    whole: usize,
    filled: usize,
    at_end: bool,
}

impl Blocks {
    pub(crate) fn new(endings: Endings, skips_long_lines: bool) -> Self {
        Self {
            stream: Box::new(io::empty()),
            endings,
            has_found_ending: false,
            lacks_line_feeds: false,
            is_line_of_returns: false,
            skips_long_lines,
            long_lines: 0,
            buffer: Vec::new(),
            whole: 0,
            filled: 0,
            at_end: false,
        }
    }

    pub(crate) fn read_from(&mut self, stream: Stream) {
        self.stream = stream;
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
        // What is left is an unfinished row, which will be parsed again from its start. Doubling a
        // long one each time keeps the total work linear.
        let least = match self.whole {
            unfinished @ ..READ_BYTES => unfinished + 1,
            unfinished => (2 * unfinished).min(MAX_LINE_BYTES.max(unfinished) + 1),
        };
        while self.whole < least && !self.at_end {
            let may_skip = self.skips_long_lines && self.whole == 0;
            match self.read_more() {
                Err(Cause::LineTooLong) if may_skip => self.drop_first_line()?,
                outcome => outcome?,
            }
        }
        Ok(true)
    }

    pub(crate) fn current(&self) -> Block<'_> {
        Block {
            text: &self.buffer[..self.whole],
            endings: self.endings,
            is_last: self.at_end,
        }
    }

    pub(crate) fn take_long_lines(&mut self) -> u64 {
        mem::take(&mut self.long_lines)
    }

    /// Whether a bare CR ends a line only because the input has no LF.
    pub(crate) fn lacks_line_feeds(&self) -> bool {
        self.lacks_line_feeds
    }

    /// Whether the input has ended, and was most likely many lines with one stray LF at the end.
    pub(crate) fn was_line_of_returns(&self) -> bool {
        self.at_end && self.is_line_of_returns
    }

    fn read_more(&mut self) -> Result<(), Cause> {
        let line_start = self.whole;
        let mut unsearched = self.filled.saturating_sub(1).max(line_start);
        self.read()?;
        let is_undecided = self.endings == Endings::LineFeed && !self.has_found_ending;
        if is_undecided
            && (self.at_end || self.filled > MAX_LINE_BYTES + 1)
            && memchr(b'\n', &self.buffer[unsearched..self.filled]).is_none()
        {
            (self.endings, unsearched) = (Endings::Any, 0);
            self.lacks_line_feeds = true;
        }
        if self.at_end && self.filled > self.whole {
            self.buffer[self.filled] = self.endings.terminator();
            self.filled += 1;
        }
        let fresh = &self.buffer[unsearched..self.filled];
        if let Some(length) = self.endings.whole_lines(fresh) {
            (self.whole, self.has_found_ending) = (unsearched + length, true);
            let text = &self.buffer[..self.whole];
            self.is_line_of_returns = is_undecided
                && self.endings == Endings::LineFeed
                && self.endings.first_line(text) == text.len()
                && memchr_iter(b'\r', self.endings.content(text)).count() > 1;
        }
        self.check_length(line_start)
    }

    /// Reads past the line at the start of the buffer, and puts back what follows it.
    fn drop_first_line(&mut self) -> io::Result<()> {
        // The line's length was all that suggested an input without LFs.
        if self.lacks_line_feeds && !self.has_found_ending {
            (self.endings, self.lacks_line_feeds) = (Endings::LineFeed, false);
        }
        while self
            .endings
            .whole_lines(&self.buffer[..self.filled])
            .is_none()
            && !self.at_end
        {
            // The last byte may be half of a CRLF.
            (self.buffer[0], self.filled) = (self.buffer[self.filled - 1], 1);
            self.read()?;
        }
        let text = &self.buffer[..self.filled];
        let rest = Cursor::new(text[self.endings.first_line(text)..].to_vec());
        let stream = mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(rest.chain(stream));
        (self.whole, self.filled, self.at_end) = (0, 0, false);
        (self.has_found_ending, self.is_line_of_returns) = (true, false);
        self.long_lines += 1;
        Ok(())
    }

    /// Only the first new line can be too long, as the others came in one read.
    fn check_length(&self, line_start: usize) -> Result<(), Cause> {
        let text = &self.buffer[line_start..self.filled];
        let first_line = || &text[..self.endings.first_line(text)];
        if text.len() > MAX_LINE_BYTES + 1
            && self.endings.content(first_line()).len() > MAX_LINE_BYTES
        {
            let flaws = binary::flaws(text).into_iter();
            let flaws =
                flaws.filter(|(_, cause)| !(self.skips_long_lines && cause.is_of_one_row()));
            let first = flaws.min_by_key(|&(offset, _)| offset);
            return Err(first.map_or(Cause::LineTooLong, |(_, cause)| cause));
        }
        Ok(())
    }

    /// Reads once.
    fn read(&mut self) -> io::Result<()> {
        let limit = self.filled + READ_BYTES;
        if self.buffer.len() < limit {
            self.buffer.resize(limit, 0);
        }
        match self.stream.read(&mut self.buffer[self.filled..limit]) {
            Ok(0) => self.at_end = true,
            Ok(length) => self.filled += length,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
