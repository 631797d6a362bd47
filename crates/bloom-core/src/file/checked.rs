//! A filter whose file is checked part by part, as lookups come to need it.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::vec::Vec;
use std::{fmt, fs::File};

use super::header::Header;
use super::reader::Reader;
use super::view::View;
use crate::cpu::Simd;
use crate::filter::{Contains, Filter, Lookup, assert_one_answer_each};
use crate::format::{Cause, Checksums, FileError, PART_BYTES};
use crate::hash::{Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, Stats};
use crate::storage::Bytes;

/// The digests whose parts are made ready together.
const BLOCK: usize = 4096;

/// A way to get at the bytes of a file.
pub trait Backing: Sized {
    /// Sets `answers` for `digests`, once the parts that they need have passed their checks.
    fn answer(
        &self,
        parts: &Parts,
        simd: Simd,
        digests: &[u64],
        answers: &mut [bool],
    ) -> Result<(), Cause>;

    fn verify(&self, parts: &Parts) -> Result<(), Cause>;

    fn stats(&self, parts: &Parts) -> Result<Stats, Cause>;
}

/// The backend of a filter that answers from its file.
pub struct Checked<B> {
    backing: B,
    parts: Parts,
    path: Option<PathBuf>,
}

/// The parts of a file, and which of them are ready for lookups.
pub struct Parts {
    pub(super) header: Header,
    checksums: Checksums,
    /// Where each section lies in the file, and the number of its first part.
    sections: Vec<(Range<u64>, usize)>,
    /// These publish no data: a map's bytes never change, and a cache's change under its lock.
    ready: Vec<AtomicBool>,
    ready_count: AtomicUsize,
}

/// A part, by its section and its offset in that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Part {
    pub(super) section: usize,
    pub(super) offset: u64,
}

impl Parts {
    pub(super) fn new(header: Header, trailer: &[u8]) -> Result<Self, Cause> {
        let (mut sections, mut count) = (Vec::new(), 0);
        for range in header.sections() {
            let parts = (range.end - range.start).div_ceil(PART_BYTES as u64);
            sections.push((range, count));
            count += parts as usize;
        }
        Ok(Self {
            checksums: Checksums::unseal(&header.bytes, trailer)?,
            header,
            sections,
            ready: (0..count).map(|_| AtomicBool::new(false)).collect(),
            ready_count: AtomicUsize::new(0),
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Part> {
        self.sections
            .iter()
            .enumerate()
            .flat_map(|(section, (range, _))| {
                let offsets = (0..range.end - range.start).step_by(PART_BYTES);
                offsets.map(move |offset| Part { section, offset })
            })
    }

    /// The parts that are not ready, of those that `view` can read for `digests`, in file order.
    /// Once they are ready they may lead to others, so ask again until there are none.
    #[inline]
    pub(super) fn missing(&self, view: &View<impl Bytes>, digests: &[u64]) -> Vec<Part> {
        let mut missing = Vec::new();
        if self.ready_count() < self.ready.len() {
            view.for_each_place(digests, |section, offset| {
                let offset = offset - offset % PART_BYTES as u64;
                let part = Part { section, offset };
                let is_ready = self.is_ready(part);
                missing.extend((!is_ready).then_some(part));
                is_ready
            });
            missing.sort_unstable();
            missing.dedup();
        }
        missing
    }

    /// Where `part` lies in the file.
    pub(super) fn range(&self, part: Part) -> Range<u64> {
        let section = &self.sections[part.section].0;
        let start = section.start + part.offset;
        start..section.end.min(start + PART_BYTES as u64)
    }

    pub(super) fn check(&self, part: Part, bytes: &[u8]) -> Result<(), Cause> {
        self.checksums.check_part(self.number(part), bytes)?;
        (self.header.outline).check_run(part.section, part.offset, bytes)
    }

    #[inline]
    pub(super) fn is_ready(&self, part: Part) -> bool {
        self.ready[self.number(part)].load(Relaxed)
    }

    #[inline]
    pub(super) fn ready_count(&self) -> usize {
        self.ready_count.load(Relaxed)
    }

    pub(super) fn set_ready(&self, part: Part) {
        // Two threads may check one part; only one counts it.
        if !self.ready[self.number(part)].swap(true, Relaxed) {
            self.ready_count.fetch_add(1, Relaxed);
        }
    }

    /// No other thread may be using the parts meanwhile.
    pub(super) fn forget(&self) {
        self.ready
            .iter()
            .for_each(|ready| ready.store(false, Relaxed));
        self.ready_count.store(0, Relaxed);
    }

    #[inline]
    fn number(&self, part: Part) -> usize {
        self.sections[part.section].1 + (part.offset / PART_BYTES as u64) as usize
    }
}

impl Reader {
    /// The filter that answers from this file through the backing that `open` makes.
    pub(super) fn checked<S: HashStrategy, B>(
        self,
        strategy: S,
        open: impl FnOnce(File, Header) -> Result<(B, Parts), Cause>,
    ) -> Result<Filter<S, Checked<B>>, FileError> {
        self.finish(|reader| {
            if !reader.is_measured {
                let reason = "only a regular file can be read in place";
                return Err(io::Error::new(ErrorKind::InvalidInput, reason).into());
            }
            reader.header.filter(strategy, || {
                let (backing, parts) = open(reader.source, reader.header.clone())?;
                Ok(Checked {
                    backing,
                    parts,
                    path: reader.path,
                })
            })
        })
    }
}

impl<S: HashStrategy, B: Backing> Filter<S, Checked<B>> {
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
        let buffer = &mut std::vec![0; keys.len().clamp(1, BLOCK)];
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
        self.named(self.backend.backing.verify(&self.backend.parts))
    }

    /// The filter's size and state. This checks and reads every bit.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify).
    pub fn stats(&self) -> Result<Stats, FileError> {
        self.named(self.backend.backing.stats(&self.backend.parts))
    }

    /// What the file says about its filter.
    pub fn header(&self) -> &Header {
        &self.backend.parts.header
    }

    /// Which types of key the filter holds.
    pub fn key_types(&self) -> KeyTypes {
        self.key_types
    }

    #[inline]
    fn answer(&self, digests: &[u64], answers: &mut [bool]) -> Result<(), FileError> {
        let Checked { backing, parts, .. } = &self.backend;
        self.named(backing.answer(parts, self.digester.simd, digests, answers))
    }

    #[inline]
    fn named<T>(&self, outcome: Result<T, Cause>) -> Result<T, FileError> {
        outcome.map_err(|cause| cause.at(self.backend.path.as_deref()))
    }
}

/// Looks `digests` up in a view whose parts are ready for them.
#[inline]
pub(super) fn look_up(view: &impl Lookup, simd: Simd, mut digests: &[u64], answers: &mut [bool]) {
    if digests.len() > view.short_batch() {
        return view.contains_many(simd, &mut digests, answers);
    }
    for (answer, &digest) in answers.iter_mut().zip(digests) {
        *answer = view.contains(simd, digest);
    }
}

impl<S: HashStrategy, B: Backing> Contains for Filter<S, Checked<B>> {
    type Error = FileError;

    #[inline]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, FileError> {
        Self::contains(self, key)
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), FileError> {
        Self::contains_many(self, keys, answers)
    }
}

impl<S: HashStrategy, B: Backing> From<&Filter<S, Checked<B>>> for Config {
    fn from(filter: &Filter<S, Checked<B>>) -> Self {
        filter.header().config()
    }
}

impl<S: HashStrategy, B: Backing> fmt::Debug for Filter<S, Checked<B>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter")
            .field("path", &self.backend.path)
            .field("header", self.header())
            .finish_non_exhaustive()
    }
}
