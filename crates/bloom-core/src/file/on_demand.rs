//! A filter that reads the parts of its file as it needs them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};
use std::vec;
use std::vec::Vec;

use super::checked::{Backing, Checked, Part, Parts, look_up};
use super::header::Header;
use super::parse::{Use, parse};
use super::reader::{Reader, read_exact};
use super::view::View;
use crate::cpu::Simd;
use crate::filter::{Filter, Lookup, Tally};
use crate::format::{Cause, FileError, PART_BYTES};
use crate::hash::HashStrategy;
use crate::sizing::Stats;
use crate::storage::Memory;

/// Past this many parts, which are 8 GiB, all are dropped and read again as they are needed.
const MAX_CACHED_PARTS: usize = 1 << 17;

/// Once one part in this many has been wanted, the rest probably will be. The cache then starts
/// again on huge pages, which fill faster and make lookups up to twice as fast.
const DENSE_SHARE: usize = 32;

/// A read-only filter of any kind that opens at once, whatever its size.
///
/// Each 64 KiB of the file is read and checked when a lookup first needs it, and up to 8 GiB are
/// kept. Whatever happens to the file meanwhile, a lookup gives the answer of the filter that was
/// opened, or an error. Threads can share it.
///
/// It reserves address space for the whole file, which Windows counts against the page file. The
/// `stats` of a counting, window or static filter read all of it into memory.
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
pub type FileFilter<S> = Filter<S, Checked<OnDemand>>;

impl<S: HashStrategy> FileFilter<S> {
    /// Opens the file at `path`, and checks its header and its list of checksums.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or was made with another strategy.
    pub fn open(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.on_demand(strategy)
    }
}

impl Reader {
    /// Reads the filter's parts as lookups need them, instead of loading it.
    ///
    /// # Errors
    ///
    /// As for [`FileFilter::open`].
    pub fn on_demand<S: HashStrategy>(self, strategy: S) -> Result<FileFilter<S>, FileError> {
        self.checked(strategy, OnDemand::open)
    }

    /// The filter's size and state, for which its strategy is not needed. This checks every bit.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, or a log belongs to it.
    pub fn stats(self) -> Result<Stats, FileError> {
        self.finish(|reader| {
            let (backing, parts) = OnDemand::open(reader.source, reader.header)?;
            backing.stats(&parts)
        })
    }
}

pub struct OnDemand {
    file: File,
    cache: RwLock<Cache>,
}

/// Reads from an offset of its own, since forked processes share the file's.
struct ReadAt<'a>(&'a File, u64);

impl Read for ReadAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.0, buffer, self.1)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.0, buffer, self.1)?;
        self.1 += count as u64;
        Ok(count)
    }
}

struct Cache {
    /// Read only where its parts are ready.
    view: View<Memory>,
    is_dense: bool,
}

impl Cache {
    fn new(header: &Header, is_dense: bool) -> Result<Self, Cause> {
        let allocate = if is_dense {
            Memory::zeroed
        } else {
            Memory::sparse
        };
        let sections = header.envelope.sections.iter().copied().map(allocate);
        let mut view = parse(
            &header.envelope,
            sections.collect::<Result<_, _>>()?,
            Use::Lookups,
        )?;
        // A new cache must not read the system's time anew, which may have jumped.
        if let (View::Window(window), View::Window(opened)) = (&mut view, &header.outline) {
            window.clock = opened.clock;
        }
        Ok(Self { view, is_dense })
    }
}

impl OnDemand {
    fn open(file: File, header: Header) -> Result<(Self, Parts), Cause> {
        let backing = Self {
            file,
            cache: RwLock::new(Cache::new(&header, false)?),
        };
        let mut trailer = vec![0; header.envelope.trailer_bytes() as usize];
        backing.read_at(header.trailer().start, &mut trailer)?;
        Ok((backing, Parts::new(header, &trailer)?))
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<(), Cause> {
        read_exact(&mut ReadAt(&self.file, start), buffer)
    }

    /// Reads `part` into the start of `buffer`, and checks it.
    fn read<'a>(&self, parts: &Parts, part: Part, buffer: &'a mut [u8]) -> Result<&'a [u8], Cause> {
        let range = parts.range(part);
        let bytes = &mut buffer[..(range.end - range.start) as usize];
        self.read_at(range.start, bytes)?;
        parts.check(part, bytes).map(|()| &*bytes)
    }

    /// The cache, with the parts in it that `missing` asks for.
    fn fill(
        &self,
        parts: &Parts,
        missing: impl Fn(&View<Memory>) -> Vec<Part>,
    ) -> Result<RwLockWriteGuard<'_, Cache>, Cause> {
        let mut cache = self.cache.write().unwrap_or_else(PoisonError::into_inner);
        let total = parts.header.envelope.part_count() as usize;
        let wanted = parts.ready_count() + missing(&cache.view).len();
        let is_dense = total <= MAX_CACHED_PARTS && wanted > total / DENSE_SHARE + DENSE_SHARE;
        if wanted > MAX_CACHED_PARTS || is_dense && !cache.is_dense {
            *cache = Cache::new(&parts.header, is_dense)?;
            parts.forget();
        }
        while let wanted @ [_, ..] = &missing(&cache.view)[..] {
            for &part in wanted {
                match cache.view.section_mut(part.section) {
                    Some(section) => self
                        .read(parts, part, &mut section[part.offset as usize..])
                        .map(drop)?,
                    None => self.read(parts, part, &mut vec![0; PART_BYTES]).map(drop)?,
                }
                parts.set_ready(part);
            }
        }
        Ok(cache)
    }

    /// The statistics of each table of bits, read a part at a time.
    fn table_stats(&self, parts: &Parts) -> Result<Vec<Stats>, Cause> {
        let tables = parts.header.outline.tables();
        let mut fills: Vec<_> = tables.iter().map(|table| table.fill()).collect();
        let mut buffer = vec![0; PART_BYTES];
        for part in parts.all() {
            fills[part.section].add(self.read(parts, part, &mut buffer)?);
        }
        let pairs = fills.iter().zip(tables);
        Ok(pairs
            .map(|(fill, table)| fill.stats(table.item_count))
            .collect())
    }
}

impl Backing for OnDemand {
    fn answer(
        &self,
        parts: &Parts,
        simd: Simd,
        digests: &[u64],
        answers: &mut [bool],
    ) -> Result<(), Cause> {
        let cache = self.cache.read().unwrap_or_else(PoisonError::into_inner);
        if parts.missing(&cache.view, digests).is_empty() {
            look_up(&cache.view, simd, digests, answers);
        } else {
            drop(cache);
            let cache = self.fill(parts, |view| parts.missing(view, digests))?;
            look_up(&cache.view, simd, digests, answers);
        }
        Ok(())
    }

    fn verify(&self, parts: &Parts) -> Result<(), Cause> {
        let mut buffer = vec![0; PART_BYTES];
        (parts.all()).try_for_each(|part| self.read(parts, part, &mut buffer).map(drop))
    }

    fn stats(&self, parts: &Parts) -> Result<Stats, Cause> {
        match &parts.header.outline {
            View::Plain(_) => Ok(self.table_stats(parts)?[0]),
            View::Scalable(chain) => Ok(chain.stats_from(self.table_stats(parts)?.into_iter())),
            View::Static(ribbon) => {
                let (mut tally, mut buffer) = (Tally::default(), vec![0; PART_BYTES]);
                for part in parts.all() {
                    tally.add(part.section, self.read(parts, part, &mut buffer)?);
                }
                Ok(tally.stats(ribbon.goal))
            }
            _ => {
                let missing = |_: &_| parts.all().filter(|&part| !parts.is_ready(part)).collect();
                Ok(self.fill(parts, missing)?.view.stats())
            }
        }
    }
}
