//! Filters in files and streams: one checksummed format for every kind.
//!
//! Most programs need only each filter's own `save` and `load`:
//!
//! ```
//! use bloom_core::{BloomFilter, MappedFilter};
//! use bloom_xxhash::Xxh3;
//! # let folder = tempfile::tempdir()?;
//! # let path = &folder.path().join("seen.bloom");
//!
//! let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
//! seen.insert("alice");
//! seen.save(path)?;
//!
//! assert!(BloomFilter::load(path, Xxh3::default())?.contains("alice"));
//! assert!(MappedFilter::open(path, Xxh3::default())?.contains("alice")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | describe a file without reading its bits | [`Header::read`] |
//! | check every byte without loading it | [`verify`] |
//! | choose the kind or strategy from the header | [`Reader`] |
//! | change a file that others change too | [`Lock`] |
//! | keep a log of newer keys beside a file | [`LogOwner`] |
//!
//! `docs/format.md` specifies the bytes.

mod checksum;
mod codec;
mod contents;
mod error;
mod header;
mod kinds;
mod lock;
#[cfg(any(unix, windows))]
mod mapped;
#[cfg(any(unix, windows))]
mod parts;
mod reader;
mod replace;
#[cfg(feature = "serde")]
pub mod serde;

pub use contents::{Contents, Save};
pub use error::{Cause, FileError};
pub use header::{Header, Kind};
pub use lock::{Lock, LogOwner};
#[cfg(any(unix, windows))]
pub use mapped::MappedFilter;
pub use reader::{Load, Reader, verify};
