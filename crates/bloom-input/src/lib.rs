//! Reads keys from lists, tables and JSON Lines as people save them.
//!
//! A byte order mark, any kind of line ending, blank lines, spaces round a key, UTF-16, gzip, zstd,
//! xz and bzip2 all give the same keys as a clean file. A [`KeyChoice`] says which part of a row is
//! its key. What is broken or ambiguous is an [`Error`] with the file, the line and the cause.
//!
//! ```
//! use bloom_input::{Keys, Options, Reader};
//!
//! let file = "Customers\r\nid; Email\r\n1; ann@example.com\r\n".as_bytes();
//! let mut reader = Reader::new("customers.csv", file, &Options::column("email"));
//! let batch = reader.next_batch()?.unwrap();
//! assert!(matches!(batch.keys(), Keys::Texts([b"ann@example.com"])));
//!
//! let mut printed = Vec::new();
//! batch.append_rows(&vec![true].into(), false, &mut printed)?;
//! assert_eq!(printed, b"1; ann@example.com\r\n");
//! # Ok::<(), bloom_input::Error>(())
//! ```

mod batch;
mod binary;
mod blocks;
mod choice;
mod chunk;
mod comment;
mod compress;
mod cut;
mod decode;
mod decompress;
mod error;
mod json;
mod keys;
mod lines;
mod number;
mod options;
mod parser;
mod piece;
mod reader;
mod rows;
mod spacing;
mod table;

pub use batch::{Batch, Verdicts};
pub use choice::{Delimiter, Encoding, KeyChoice};
pub use compress::{Compressed, Compression, Joiner};
pub use error::{Cause, Error};
pub use keys::{Keys, Record};
pub use options::Options;
pub use piece::Piece;
pub use reader::Reader;

/// The longest line or CSV row that is read, in bytes and without its ending: 16 MiB.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// How deep the arrays and objects of a JSON key may nest.
pub const MAX_JSON_DEPTH: usize = 128;

/// How many lines are searched for a CSV header.
pub const MAX_HEADER_LINE: u64 = 1000;
