use std::{fmt, io};

use crate::{MAX_HEADER_LINE, MAX_JSON_DEPTH, MAX_LINE_BYTES};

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
    #[error(
        "found a NUL byte: this is a binary file, UTF-16 without a byte order mark (give \
         --encoding utf-16le), or a list from `find -print0` (give -z)"
    )]
    Nul,
    /// The signature of the named format appeared where text was expected.
    #[error("found {0} data where text was expected: unpack it first")]
    Packed(&'static str),
    /// The input is in the named format, which is not read.
    #[error("this is {0}, which cannot be read: save it as UTF-8 text or CSV")]
    OtherFormat(&'static str),
    /// A key of a table, or one whose case is to be ignored, is not UTF-8.
    #[error(
        "the key is not UTF-8: name its encoding, as in --encoding windows-1252, or take keys as \
         they are with --encoding bytes"
    )]
    NotUtf8,
    /// Some bytes stand for no character in the named encoding.
    #[error("the {0} text is cut off or damaged")]
    Undecodable(&'static str),
    /// A row cannot take the new text of its key, for this reason.
    #[error("the row cannot be changed: {0}")]
    Unchangeable(&'static str),
    /// A changed row has a character that can be read in the named encoding, but not written.
    #[error("a row cannot be written back as {0}: convert the input to UTF-8 first")]
    Unwritable(&'static str),
    /// A line is longer than [`MAX_LINE_BYTES`].
    #[error("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    LineTooLong,
    /// The input has several CRs, and only one LF, at its end.
    #[error(
        "the lines seem to end in a bare CR, but the last in LF: convert them with tr '\\r' '\\n'"
    )]
    BareReturns,
    /// Under [`Options::integers`](crate::Options::integers), a number is not a plain integer.
    #[error(
        "the key is a number, but not written as a plain integer: write 1234, not 1,234 or 1234.0"
    )]
    RespelledNumber,
    /// No row up to line [`MAX_HEADER_LINE`] has this column, together with the others.
    #[error(
        "no column is named {0:?} (looked in the first {MAX_HEADER_LINE} lines for a header with \
         every name). --delimiter and --encoding say how a table is written; --field takes one \
         with no header"
    )]
    MissingColumn(String),
    /// The header has this column twice.
    #[error("the header has more than one column named {0:?}")]
    RepeatedColumn(String),
    /// The first row with the column's name is below this line, which may be a row of the table.
    #[error(
        "this row has the column's name, but is not surely the header, as line {0} above it may \
         be part of the table. Check the name, choose the key by number with --field, or remove \
         the lines above the header"
    )]
    RowAboveHeader(u64),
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
    #[error("a quote opens in this row and is not closed; --no-quotes reads quotes as text")]
    UnclosedQuote,
    /// A quoted field goes on after its closing quote.
    #[error(
        "a field in this row goes on after its closing quote; write a quote in a field as \"\", \
         or read quotes as text with --no-quotes"
    )]
    TextAfterQuote,
    /// Between tabs or pipes, quotes may be text or may enclose a field, and the rows would differ.
    #[error(
        "a quote in this row is ambiguous: give --no-quotes if it is text, or --quotes if it \
         encloses a field"
    )]
    AmbiguousQuote,
    /// A line of JSON Lines is not one JSON value.
    #[error("the line is not valid JSON (at byte {0}): each line must hold one whole value")]
    BadJson(usize),
    /// A line of JSON Lines is not UTF-8.
    #[error("the line is not UTF-8, as JSON must be: name its encoding with --encoding")]
    JsonNotUtf8,
    /// A line of JSON Lines is an array where an object was expected.
    #[error("the line is a JSON array, not an object: each item needs a line of its own")]
    JsonArray,
    /// A key has more than [`MAX_JSON_DEPTH`] arrays and objects inside each other.
    #[error("the key has arrays and objects nested deeper than the limit of {MAX_JSON_DEPTH}")]
    DeepJson,
}

impl Cause {
    /// Whether the rows after the faulty one can still be read.
    pub fn is_of_one_row(&self) -> bool {
        matches!(
            self,
            Self::Nul
                | Self::NotUtf8
                | Self::Undecodable(_)
                | Self::LineTooLong
                | Self::RespelledNumber
                | Self::FieldCount { .. }
                | Self::UnevenRows
                | Self::UnclosedQuote
                | Self::TextAfterQuote
                | Self::BadJson(_)
                | Self::JsonNotUtf8
                | Self::JsonArray
                | Self::DeepJson
        )
    }
}
