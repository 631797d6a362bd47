//! A filter that answers from its file, which it checks part by part as lookups need it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::vec::Vec;
use std::{fmt, vec};

use super::header::Header;
use super::parts::Wanted;
use super::reader::Reader;
use super::source::Source;
use crate::filter::{Contains, Filter, assert_one_answer_each};
use crate::format::{Cause, FileError};
use crate::hash::{Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, Stats};

/// A batch loads and checks the file's parts for this many digests at a time.
const BLOCK: usize = 4096;

/// A read-only filter of any kind that opens at once, whatever its size.
///
/// | Method | Does |
/// |---|---|
/// | [`open(path, strategy)`](#method.open) | Opens a file, and reads only its header and checksums |
/// | [`contains(&key)`](#method.contains), [`contains_many(&keys, &mut answers)`](#method.contains_many) | Ask for keys. They fail if the file is damaged |
/// | [`header()`](#method.header), [`stats()`](#method.stats) | Give the settings, and the state of the bits |
/// | [`verify()`](#method.verify) | Checks the whole file |
///
/// Each 64 KiB of the file is read and checked when a lookup first needs it, and up to 8 GiB are
/// kept. Whatever happens to the file meanwhile, a lookup gives the answer of the filter that was
/// opened, or an error. Threads can share it.
///
/// It reserves address space for the whole file, which Windows counts against the page file. The
/// `stats` of a counting or window filter read all of it into memory.
///
/// ```
/// # use bloom_core::{BloomFilter, FileFilter};
/// # use bloom_xxhash::Xxh3;
/// # let folder = tempfile::tempdir()?;
/// # let path = &folder.path().join("leaked.bloom");
/// # BloomFilter::new(1_000, 0.01, Xxh3::default())?.save(path)?;
/// let leaked = FileFilter::open(path, Xxh3::default())?;
/// assert!(!leaked.contains("correct horse")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type FileFilter<S> = Filter<S, InPlace>;

/// The backend of a [`FileFilter`], and with `MAPPED` of a [`MappedFilter`](crate::MappedFilter).
pub struct InPlace<const MAPPED: bool = false> {
    pub(super) source: Source,
    pub(super) path: Option<PathBuf>,
}

impl<S: HashStrategy> FileFilter<S> {
    /// Opens the file at `path`, and checks its header and its list of checksums.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or was made with another strategy.
    pub fn open(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.on_demand(strategy)
    }

    /// Answers from the bytes of a file that `owner` holds, such as a `Vec` or another language's
    /// buffer, with no copy. It checks every byte now. To borrow the bytes instead, use a
    /// [`FilterView`](crate::FilterView).
    ///
    /// # Errors
    ///
    /// If the bytes are not exactly one undamaged filter that was made with `strategy`.
    pub fn from_bytes(
        owner: impl AsRef<[u8]> + Send + Sync + 'static,
        strategy: S,
    ) -> Result<Self, FileError> {
        let header = Header::from_prefix(owner.as_ref())?;
        if header.log_id().is_some() {
            return Err(Cause::Logged.into());
        }
        let filter = header.filter(strategy, || {
            let source = Source::shared(owner, header.clone())?;
            Ok(InPlace { source, path: None })
        })?;
        filter.verify().map(|()| filter)
    }
}

impl Reader {
    /// Reads the filter's parts as lookups need them, instead of loading it.
    ///
    /// # Errors
    ///
    /// As for [`FileFilter::open`].
    pub fn on_demand<S: HashStrategy>(self, strategy: S) -> Result<FileFilter<S>, FileError> {
        self.in_place(strategy, Source::cached)
    }

    /// The filter's size and state, for which its strategy is not needed. This checks every bit.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or a log belongs to it.
    #[inline]
    pub fn stats(self) -> Result<Stats, FileError> {
        self.finish(|reader| Source::cached(reader.source, reader.header)?.stats())
    }

    /// The filter that answers from the source that `open` makes of this file.
    pub(super) fn in_place<S: HashStrategy, const MAPPED: bool>(
        self,
        strategy: S,
        open: impl FnOnce(File, Header) -> Result<Source, Cause>,
    ) -> Result<Filter<S, InPlace<MAPPED>>, FileError> {
        self.finish(|reader| {
            if !reader.is_measured {
                let reason = "only a regular file can be read in place";
                return Err(io::Error::new(ErrorKind::InvalidInput, reason).into());
            }
            reader.header.filter(strategy, || {
                let source = open(reader.source, reader.header.clone())?;
                let path = reader.path;
                Ok(InPlace { source, path })
            })
        })
    }
}

impl<S: HashStrategy, const MAPPED: bool> Filter<S, InPlace<MAPPED>> {
    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    ///
    /// # Errors
    ///
    /// If the part of the file that would tell is damaged or cannot be read.
    #[inline]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, FileError> {
        let mut answer = [false];
        self.answer(&[self.digest(key)], &mut answer)?;
        Ok(answer[0])
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Errors
    ///
    /// As for `contains`. No answer then means anything.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), FileError> {
        assert_one_answer_each(keys, answers);
        let buffer = &mut vec![0; keys.len().clamp(1, BLOCK)];
        Keys::new(&self.digester, keys).for_each_block(buffer, |place, digests| {
            self.answer(digests, &mut answers[place])
        })
    }

    /// The answers of [`contains_many`](Self::contains_many), in a new vector.
    ///
    /// # Errors
    ///
    /// As for [`contains`](Self::contains).
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Result<Vec<bool>, FileError> {
        Contains::contains_each(self, keys)
    }

    /// Checks the whole file.
    ///
    /// # Errors
    ///
    /// If a part is damaged or cannot be read.
    pub fn verify(&self) -> Result<(), FileError> {
        self.named(self.backend.source.verify())
    }

    /// The filter's size and state. This checks and reads every bit.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn stats(&self) -> Result<Stats, FileError> {
        self.named(self.backend.source.stats())
    }

    /// What the file says about its filter.
    pub fn header(&self) -> &Header {
        self.backend.source.header()
    }

    /// Which types of key the filter holds.
    pub fn key_types(&self) -> KeyTypes {
        self.key_types
    }

    /// Starts to read the file again, to [load](Reader::load) the filter that was opened even if
    /// its path has been saved to since. If the bytes were changed in place, the load fails.
    ///
    /// # Errors
    ///
    /// Those of [`Reader::new`].
    pub fn reader(&self) -> Result<Reader<impl Read>, FileError> {
        let mut reader = Reader::new(self.backend.source.stream())?.accept_log();
        (reader.path, reader.is_measured) = (self.backend.path.clone(), true);
        Ok(reader)
    }

    #[inline]
    fn answer(&self, mut digests: &[u64], answers: &mut [bool]) -> Result<(), FileError> {
        let (source, simd) = (&self.backend.source, self.digester.simd);
        self.named(
            source.consult(Wanted::Digests(digests), |view| match (digests, answers) {
                (&[digest], [answer]) => *answer = view.contains(simd, digest),
                (_, answers) => view.contains_many(simd, &mut digests, answers),
            }),
        )
    }

    #[inline]
    fn named<T>(&self, outcome: Result<T, Cause>) -> Result<T, FileError> {
        outcome.map_err(|cause| cause.at(self.backend.path.as_deref()))
    }
}

impl<S: HashStrategy, const MAPPED: bool> Contains for Filter<S, InPlace<MAPPED>> {
    type Error = FileError;

    #[inline]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, FileError> {
        Self::contains(self, key)
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), FileError> {
        Self::contains_many(self, keys, answers)
    }
}

impl<S: HashStrategy, const MAPPED: bool> From<&Filter<S, InPlace<MAPPED>>> for Config {
    fn from(filter: &Filter<S, InPlace<MAPPED>>) -> Self {
        filter.header().config()
    }
}

impl<S: HashStrategy, const MAPPED: bool> fmt::Debug for Filter<S, InPlace<MAPPED>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter")
            .field("path", &self.backend.path)
            .field("header", self.header())
            .finish_non_exhaustive()
    }
}
