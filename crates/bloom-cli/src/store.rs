//! The one place where a FILTER argument is opened and saved.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bloom_core::file::{self, Header, Kind, Lock, Reader};
use bloom_core::{Key, MappedFilter, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::capacity::ensure_not_full;

/// A smaller filter loads in well under a millisecond, and then all of it has been verified.
const LEAST_BYTES_TO_MAP: u64 = 1 << 20;

/// Where a filter is kept.
#[derive(Clone)]
pub(crate) struct Location(PathBuf);

impl From<OsString> for Location {
    fn from(argument: OsString) -> Self {
        Self(argument.into())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl Location {
    /// The path, if there is a regular file.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.0.is_file().then_some(&self.0)
    }

    /// The filter's settings, without its bits.
    pub(crate) fn settings(&self) -> Result<(Header, AnyStrategy)> {
        let reader = Reader::open(&self.0)?;
        Ok((reader.header().clone(), AnyStrategy::of_file(&reader)?))
    }

    /// Opens the filter for questions, reading no more of it than they need.
    pub(crate) fn open(&self) -> Result<Opened> {
        let reader = Reader::open(&self.0)?;
        let header = reader.header().clone();
        let is_mappable = self.0.is_file() && matches!(header.kind(), Kind::Plain | Kind::Scalable);
        let bits = if is_mappable && header.byte_count() >= LEAST_BYTES_TO_MAP {
            let strategy = AnyStrategy::of_file(&reader)?;
            Bits::Mapped(reader.map(strategy)?)
        } else {
            Bits::Loaded(AnyFilter::from_reader(reader)?)
        };
        Ok(Opened { header, bits })
    }

    pub(crate) fn load(&self) -> Result<AnyFilter> {
        Ok(AnyFilter::load(&self.0)?)
    }

    pub(crate) fn verify(&self) -> Result<Header> {
        Ok(file::verify(&self.0)?)
    }

    /// Waits for the filter's other writers, to change it.
    pub(crate) fn update(&self) -> Result<Writer> {
        self.writer(true)
    }

    /// Waits for the filter's other writers, to make a new one.
    pub(crate) fn create(&self, force: bool) -> Result<Writer> {
        let writer = self.writer(force)?;
        ensure!(
            force || !writer.exists(),
            "{self} exists already; --force replaces it"
        );
        Ok(writer)
    }

    fn writer(&self, may_replace: bool) -> Result<Writer> {
        ensure!(
            self.0 != Path::new("-"),
            "a filter must be a file, not standard output"
        );
        let lock = match Lock::try_acquire(&self.0)? {
            Some(lock) => lock,
            None => {
                if io::stderr().is_terminal() {
                    eprintln!("bloom: waiting for another writer of {self}");
                }
                Lock::acquire(&self.0)?
            }
        };
        Ok(Writer {
            location: self.clone(),
            lock,
            may_replace,
        })
    }
}

/// A filter that is open for questions.
pub(crate) struct Opened {
    header: Header,
    bits: Bits,
}

enum Bits {
    Mapped(MappedFilter<AnyStrategy>),
    Loaded(AnyFilter),
}

impl Opened {
    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn contains_many(&self, keys: &[impl Key], answers: &mut [bool]) -> Result<()> {
        match &self.bits {
            Bits::Mapped(filter) => filter.contains_many(keys, answers)?,
            Bits::Loaded(filter) => filter.contains_many(keys, answers),
        }
        Ok(())
    }

    pub(crate) fn stats(&self) -> Result<Stats> {
        Ok(match &self.bits {
            Bits::Mapped(filter) => filter.stats()?,
            Bits::Loaded(filter) => filter.stats(),
        })
    }
}

/// The sole right to save to a location. Load after taking it, and no other writer's keys are lost.
pub(crate) struct Writer {
    location: Location,
    lock: Lock,
    may_replace: bool,
}

impl Writer {
    pub(crate) fn exists(&self) -> bool {
        self.lock.exists()
    }

    /// Saves `filter`, unless it is full.
    pub(crate) fn save(&self, filter: &AnyFilter) -> Result<()> {
        if filter.is_full() {
            ensure_not_full(&self.location, &filter.stats())?;
        }
        Ok(match self.may_replace {
            true => self.lock.save(filter),
            false => self.lock.save_new(filter),
        }?)
    }
}
