//! The bytes of a file: a header, sections and their checksums. `docs/format.md` specifies them.
//!
//! What a kind of filter keeps in its parameters and sections is not known here.

mod checksum;
#[cfg(feature = "std")]
mod contents;
mod envelope;
mod error;
mod kind;

pub(crate) use checksum::Checksums;
#[cfg(all(feature = "std", any(unix, windows)))]
pub(crate) use checksum::PART_BYTES;
#[cfg(feature = "std")]
pub(crate) use checksum::{RUN_BYTES, checksum};
#[cfg(feature = "std")]
pub(crate) use contents::Section;
#[cfg(feature = "std")]
pub use contents::{Contents, Save};
pub(crate) use envelope::{Envelope, Prefix};
#[cfg(feature = "std")]
pub(crate) use error::naming;
pub use error::{Cause, FileError};
pub use kind::Kind;
