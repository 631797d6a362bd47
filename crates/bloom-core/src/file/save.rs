//! Each kind's own `save` and `load`.

use std::io::{Read, Write};
use std::path::Path;
use std::vec::Vec;

use super::describe::Stored;
use super::reader::Reader;
use crate::filter::Filter;
use crate::format::{FileError, Save};
use crate::hash::HashStrategy;

impl<S: HashStrategy, B: Stored> Filter<S, B> {
    /// Replaces the file at `path`, atomically and durably. See [`Lock::save`](super::Lock::save).
    ///
    /// Other threads may go on inserting into an atomic filter. Its file has every key whose insert
    /// finished before this call.
    ///
    /// # Errors
    ///
    /// Those of [`Contents::save`](super::Contents::save).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Reads a saved filter and checks every byte. `strategy` must be the one that made it.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or holds another kind or strategy.
    pub fn load(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.load(strategy)
    }

    /// Writes the bytes that [`save`](Self::save) puts in a file.
    ///
    /// # Errors
    ///
    /// Those of [`Contents::write_to`](super::Contents::write_to).
    pub fn write_to(&self, writer: impl Write) -> Result<(), FileError> {
        self.contents().write_to(writer)
    }

    /// The bytes that [`save`](Self::save) puts in a file.
    ///
    /// # Errors
    ///
    /// Those of [`Contents::to_bytes`](super::Contents::to_bytes).
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        self.contents().to_bytes()
    }

    /// Like [`load`](Self::load), from a stream that ends where the filter does. For one that goes
    /// on, see [`Reader::allow_trailing_bytes`].
    ///
    /// # Errors
    ///
    /// As for `load`.
    pub fn read_from(reader: impl Read, strategy: S) -> Result<Self, FileError> {
        Reader::new(reader)?.load(strategy)
    }
}
