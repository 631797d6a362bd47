use std::{fmt, io};

use crate::{MAX_HEADER_LINE, MAX_LINE_BYTES};

/// Why an input could not be read, and where. It never quotes the input: keys may be passwords.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// The input's name.
    pub name: String,
    /// The line, counted from 1, unless the input could not be opened.
    pub line: Option<u64>,
    /// What went wrong.
    pub cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.name, self.cause),
            None => write!(f, "{}: {}", self.name, self.cause),
        }
    }
}

impl std::error::Error for Error {}

/// What was wrong with an input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// Reading, decompressing or decoding failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Text holds no NUL bytes.
    #[error("found a NUL byte: this is a binary file, or UTF-16 without a byte order mark")]
    Nul,
    /// The signature of the named format appeared where text was expected.
    #[error("found {0} data where text was expected: unpack it first")]
    Packed(&'static str),
    /// A line is longer than [`MAX_LINE_BYTES`].
    #[error("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LineTooLong,
    /// Under [`Spacing::Verbatim`](crate::Spacing::Verbatim), the input has CRs but no LF.
    #[error("the lines seem to end in a bare CR: convert them with tr '\\r' '\\n'")]
    BareReturns,
    /// Under [`Options::integers`](crate::Options::integers), a number is not a plain integer.
    #[error(
        "the key is a number, but not written as a plain integer: write 1234, not 1,234 or 1234.0"
    )]
    RespelledNumber,
    /// No row up to line [`MAX_HEADER_LINE`] has this column.
    #[error(
        "no column is named {0:?} (looked for a header in the first {MAX_HEADER_LINE} lines, \
         split at commas, semicolons or tabs)"
    )]
    MissingColumn(String),
    /// The header has this column twice.
    #[error("the header has more than one column named {0:?}")]
    RepeatedColumn(String),
    /// A later row reads as a header that has the column in another place.
    #[error(
        "this row looks like a second header, with other columns: remove the title above it, or \
         give each table a file of its own"
    )]
    SecondHeader,
    /// A row ends before the key's column or the first delimiter, or has values past the last column.
    #[error("the row has {found} field(s), but the header has {expected}")]
    FieldCount {
        /// Fields in the row.
        found: usize,
        /// Fields in the header.
        expected: usize,
    },
    /// Some rows have empty fields past the last column and others do not, so a key may be out of place.
    #[error(
        "this row and the first differ in length, and one is longer than the header: quote values \
         that hold the delimiter, and remove stray delimiters at the ends of rows"
    )]
    UnevenRows,
    /// A quoted field is still open at the end of the input or after [`MAX_LINE_BYTES`].
    #[error("a quote opens in this row and is not closed")]
    UnclosedQuote,
    /// A quoted field goes on after its closing quote.
    #[error(
        "a field in this row goes on after its closing quote; write a quote in a field as \"\""
    )]
    TextAfterQuote,
}
