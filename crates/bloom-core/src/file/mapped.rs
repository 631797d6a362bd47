//! A filter that answers straight from its file.
#![allow(unsafe_code)]

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;

use super::parts::Parts;
use super::reader::Loaded;
use super::{Cause, FileError, Header, Kind, Reader};
use crate::filter::assert_one_answer_each;
use crate::memory::Lines;
use crate::pipeline::{SHORT_BATCH, Source};
use crate::scalable::Chain;
use crate::short_batch::key_by_key;
use crate::table::Table;
use crate::{Config, Digest, Digester, HashStrategy, Key, Stats};

/// A read-only plain or scalable filter that opens at once, whatever its size, and shares its
/// memory with every other process that maps the file.
///
/// Each 64 KiB of the file is checked when a lookup first needs it, so lookups can fail.
///
/// ```
/// # use bloom_core::{BloomFilter, MappedFilter};
/// # use bloom_xxhash::Xxh3;
/// # let folder = tempfile::tempdir()?;
/// # let path = &folder.path().join("leaked.bloom");
/// # BloomFilter::new(1_000, 0.01, Xxh3::default())?.save(path)?;
/// let leaked = MappedFilter::open(path, Xxh3::default())?;
/// assert!(!leaked.contains("correct horse")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Saving to the path, or renaming another file onto it, leaves this on the old filter. Nothing may
/// write *into* a mapped file, as `cp` onto it does: as with any map, that gives wrong answers or
/// ends the process.
pub struct MappedFilter<S> {
    digester: Digester<S>,
    /// Read only where `parts` has vouched for them.
    bits: Bits,
    parts: Parts,
    path: Option<PathBuf>,
}

enum Bits {
    Plain(Table),
    Scalable(Chain),
}

impl Reader {
    /// Maps the filter instead of loading it.
    pub fn map<S: HashStrategy>(self, strategy: S) -> Result<MappedFilter<S>, FileError> {
        self.finish(|reader| {
            let digester = reader.header.digester(strategy)?;
            let path = reader.path.clone();
            let (bits, parts) = reader.map_tables()?;
            Ok(MappedFilter {
                digester,
                bits,
                parts,
                path,
            })
        })
    }

    fn map_tables(self) -> Result<(Bits, Parts), Cause> {
        if !self.is_measured {
            let reason = "only a regular file can be mapped";
            return Err(io::Error::new(ErrorKind::InvalidInput, reason).into());
        }
        // SAFETY: saves replace a file and never write into it, and `MappedFilter` asks the same of
        // everything else.
        let map = Arc::new(unsafe { Mmap::map(&self.source) }?);
        let parts = Parts::new(self.header.clone(), Arc::clone(&map))?;
        // SAFETY: these end up in `MappedFilter::bits`, which is never borrowed mutably.
        let view = |bytes| unsafe { Lines::read_only(Arc::clone(&map), bytes) };
        let loaded = Loaded {
            lines: parts.table_ranges().map(view).collect(),
            header: self.header,
        };
        let bits = match loaded.header.kind {
            Kind::Plain => Bits::Plain(loaded.into_table()),
            Kind::Scalable => Bits::Scalable(loaded.into_chain()),
            kind => return Err(Cause::NotMappable(kind)),
        };
        Ok((bits, parts))
    }
}

impl<S: HashStrategy> MappedFilter<S> {
    /// Maps the file at `path`, and checks its header and its list of checksums.
    pub fn open(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.map(strategy)
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present, and an error
    /// if the part of the file that would tell is damaged.
    #[inline]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, FileError> {
        let digest = self.digester.digest(key);
        if !self.parts.all_verified() {
            self.named(self.parts.verify_for(&[digest.to_bits()]))?;
        }
        Ok(self.bits.contains(digest))
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains). After an error, no answer
    /// means anything.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), FileError> {
        assert_one_answer_each(keys, answers);
        if keys.len() <= SHORT_BATCH {
            return key_by_key(keys, answers, |key| self.contains(key));
        }
        let source = &mut self.digester.source(keys);
        self.named(self.bits.contains_many(&self.parts, source, answers))
    }

    /// Checks every part that is still unchecked. Once it has passed, no lookup fails.
    pub fn verify(&self) -> Result<(), FileError> {
        self.named(self.parts.verify_all())
    }

    /// The filter's size and state. This checks and reads every bit.
    pub fn stats(&self) -> Result<Stats, FileError> {
        self.verify()?;
        Ok(match &self.bits {
            Bits::Plain(table) => table.stats(),
            Bits::Scalable(chain) => chain.stats(),
        })
    }

    /// What the file says about its filter.
    pub fn header(&self) -> &Header {
        &self.parts.header
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    fn named(&self, outcome: Result<(), Cause>) -> Result<(), FileError> {
        outcome.map_err(|cause| cause.at(self.path.as_deref()))
    }
}

impl Bits {
    #[inline(always)]
    fn contains(&self, digest: Digest) -> bool {
        match self {
            Self::Plain(table) => table.contains(digest),
            Self::Scalable(chain) => chain.contains(digest),
        }
    }

    /// Digests pass on only once their parts are verified; a damaged part ends the batch.
    fn contains_many(
        &self,
        parts: &Parts,
        source: Source<'_>,
        answers: &mut [bool],
    ) -> Result<(), Cause> {
        let mut outcome = Ok(());
        let mut vouched = |digests: &mut [u64]| {
            let count = source(digests);
            if outcome.is_ok() && !parts.all_verified() {
                outcome = parts.verify_for(&digests[..count]);
            }
            if outcome.is_ok() { count } else { 0 }
        };
        match self {
            Self::Plain(table) => table.contains_many(&mut vouched, answers),
            Self::Scalable(chain) => chain.contains_many(&mut vouched, answers),
        }
        outcome
    }
}

impl<S: HashStrategy> From<&MappedFilter<S>> for Config {
    fn from(filter: &MappedFilter<S>) -> Self {
        filter.header().config()
    }
}

impl<S: HashStrategy> fmt::Debug for MappedFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MappedFilter")
            .field("path", &self.path)
            .field("header", self.header())
            .finish_non_exhaustive()
    }
}
