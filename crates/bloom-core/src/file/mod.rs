//! Filters in files, streams and slices: one checksummed format for every kind.
//!
//! Most programs need only each filter's own `save` and `load`:
//!
//! ```
//! use bloom_core::{BloomFilter, FileFilter};
//! use bloom_xxhash::Xxh3;
//! # let folder = tempfile::tempdir()?;
//! # let path = &folder.path().join("seen.bloom");
//!
//! let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
//! seen.insert("alice");
//! seen.save(path)?;
//!
//! assert!(BloomFilter::load(path, Xxh3::default())?.contains("alice"));
//! assert!(FileFilter::open(path, Xxh3::default())?.contains("alice")?);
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

mod borrowed;
#[cfg(all(feature = "std", any(unix, windows)))]
mod cache;
#[cfg(feature = "std")]
pub(crate) mod describe;
mod header;
#[cfg(all(feature = "std", any(unix, windows)))]
pub(crate) mod in_place;
#[cfg(all(feature = "std", any(unix, windows)))]
mod mapped;
mod parse;
#[cfg(all(feature = "std", any(unix, windows)))]
mod parts;
#[cfg(feature = "std")]
mod reader;
#[cfg(feature = "std")]
mod save;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(all(feature = "std", any(unix, windows)))]
mod shared;
#[cfg(all(feature = "std", any(unix, windows)))]
mod source;
pub(crate) mod view;

pub use borrowed::FilterView;
pub use header::Header;
#[cfg(feature = "std")]
pub use reader::{Load, Reader, verify};
#[cfg(all(feature = "std", any(unix, windows)))]
pub use {in_place::FileFilter, mapped::MappedFilter};

pub use crate::format::{Cause, FileError, Kind};
#[cfg(feature = "std")]
pub use crate::format::{Contents, Save};
#[cfg(feature = "std")]
pub use crate::fs::{FileId, Lock, LogOwner, if_found, sync_file, sync_folder};
