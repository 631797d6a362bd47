//! Reads keys from lists and CSV files as people save them.
//!
//! A byte order mark, any kind of line ending, blank lines, spaces round a key, UTF-16 with a
//! byte order mark, gzip and zstd all give the same keys as a clean file. Bytes that are not UTF-8
//! are keys like any others. What is broken or ambiguous is an [`Error`] with the file, the line
//! and the cause.
//!
//! ```
//! use bloom_input::{Options, Reader};
//!
//! let file = "Customers\r\nid; Email\r\n1; ann@example.com\r\n".as_bytes();
//! let mut reader = Reader::new("customers.csv", file, &Options::column("email"));
//! while let Some(batch) = reader.next_batch()? {
//!     assert_eq!(batch.keys(), [b"ann@example.com"]);
//!     assert!(batch.lines().eq([b"1; ann@example.com\r\n"]));
//! }
//! # Ok::<(), bloom_input::Error>(())
//! ```

mod binary;
mod blocks;
mod decode;
mod error;
mod lines;
mod number;
mod reader;
mod row;
mod spacing;
mod table;

pub use error::{Cause, Error};
pub use reader::{Batch, Options, Reader};
pub use spacing::Spacing;

/// The longest line or CSV row that is read, in bytes and without its ending: 16 MiB.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// How many lines are searched for a CSV header.
pub const MAX_HEADER_LINE: u64 = 1000;
