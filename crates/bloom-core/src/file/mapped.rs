//! A filter that answers from a map of its file.
#![allow(unsafe_code)]

use std::path::Path;

use memmap2::Mmap;

use super::in_place::{FileFilter, InPlace};
use super::reader::Reader;
use super::source::Source;
use crate::filter::Filter;
use crate::format::FileError;
use crate::hash::HashStrategy;

/// A read-only filter of any kind that opens at once, whatever its size, and shares its memory with
/// every other process that maps the file.
///
/// | Method | Does |
/// |---|---|
/// | [`open(path, strategy)`](#method.open) | Maps a file. It is `unsafe`, since nothing may then write into the file |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys. They fail if the file is damaged |
/// | [`header()`](#method.header), [`stats()`](#method.stats) | Give the settings, and the state of the bits |
/// | [`verify()`](#method.verify) | Checks the whole file |
///
/// [`FileFilter`] is the safe way to open a large file. The two have the same methods, and `into()`
/// turns a mapped filter into the other type.
///
/// Each 64 KiB of the file is checked when a lookup first needs it, so lookups can fail. Once
/// [`verify`](Filter::verify) has passed, none does.
pub type MappedFilter<S> = Filter<S, InPlace<true>>;

impl<S: HashStrategy> MappedFilter<S> {
    /// Maps the file at `path`, and checks its header and its list of checksums.
    ///
    /// # Errors
    ///
    /// If the file cannot be mapped or is damaged, or was made with another strategy.
    ///
    /// # Safety
    ///
    /// Nothing may write into the file or shorten it while the filter lives, as `cp` onto it does.
    /// That gives wrong answers or ends the process. Saving to the path or renaming another file
    /// onto it is safe on a local file system, and leaves this on the old filter. From another NFS
    /// client it is not.
    pub unsafe fn open(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        // SAFETY: the caller makes the same promise.
        unsafe { Reader::open(path)?.map(strategy) }
    }
}

impl Reader {
    /// Maps the filter instead of loading it.
    ///
    /// # Errors
    ///
    /// As for [`MappedFilter::open`].
    ///
    /// # Safety
    ///
    /// As for `MappedFilter::open`.
    pub unsafe fn map<S: HashStrategy>(self, strategy: S) -> Result<MappedFilter<S>, FileError> {
        self.in_place(strategy, |file, header| {
            // SAFETY: the caller promises that the file does not change.
            Source::shared(unsafe { Mmap::map(&file) }?, header)
        })
    }
}

/// The filter goes on answering from its map.
impl<S> From<MappedFilter<S>> for FileFilter<S> {
    fn from(mapped: MappedFilter<S>) -> Self {
        let InPlace { source, path } = mapped.backend;
        Self {
            digester: mapped.digester,
            key_types: mapped.key_types,
            backend: InPlace { source, path },
        }
    }
}
