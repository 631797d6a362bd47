//! A filter that answers from a map of its file.
#![allow(unsafe_code)]

use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;

use super::checked::{Backing, Checked, Part, Parts, look_up};
use super::parse::{Use, parse};
use super::reader::Reader;
use super::view::View;
use crate::cpu::Simd;
use crate::filter::{Filter, Lookup};
use crate::format::{Cause, FileError};
use crate::hash::HashStrategy;
use crate::sizing::Stats;

/// A read-only filter of any kind that opens at once, whatever its size, and shares its memory with
/// every other process that maps the file. [`FileFilter`](super::FileFilter) is the safe way to
/// open a large file.
///
/// Each 64 KiB of the file is checked when a lookup first needs it, so lookups can fail. Once
/// [`verify`](Filter::verify) has passed, none does.
pub type MappedFilter<S> = Filter<S, Checked<Map>>;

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
        self.checked(strategy, |file, header| {
            // SAFETY: the caller promises that the file does not change.
            let map = Arc::new(unsafe { Mmap::map(&file) }?);
            header.ensure_length(map.len() as u64)?;
            let sections = header
                .sections()
                .map(|range| Slice(Arc::clone(&map), range));
            let view = parse(&header.envelope, sections.collect(), Use::Lookups)?;
            let trailer = at(&map, &header.trailer());
            let parts = Parts::new(header, trailer)?;
            Ok((Map { map, view }, parts))
        })
    }
}

pub struct Map {
    map: Arc<Mmap>,
    /// Read only where its parts are ready.
    view: View<Slice>,
}

struct Slice(Arc<Mmap>, Range<u64>);

impl Deref for Slice {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        at(&self.0, &self.1)
    }
}

#[inline]
fn at<'a>(map: &'a Mmap, range: &Range<u64>) -> &'a [u8] {
    &map[range.start as usize..range.end as usize]
}

impl Map {
    fn check(&self, parts: &Parts, part: Part) -> Result<(), Cause> {
        parts.check(part, at(&self.map, &parts.range(part)))?;
        parts.set_ready(part);
        Ok(())
    }
}

impl Backing for Map {
    #[inline]
    fn answer(
        &self,
        parts: &Parts,
        simd: Simd,
        digests: &[u64],
        answers: &mut [bool],
    ) -> Result<(), Cause> {
        while let missing @ [_, ..] = &parts.missing(&self.view, digests)[..] {
            (missing.iter()).try_for_each(|&part| self.check(parts, part))?;
        }
        look_up(&self.view, simd, digests, answers);
        Ok(())
    }

    fn verify(&self, parts: &Parts) -> Result<(), Cause> {
        let mut unchecked = parts.all().filter(|&part| !parts.is_ready(part));
        unchecked.try_for_each(|part| self.check(parts, part))
    }

    fn stats(&self, parts: &Parts) -> Result<Stats, Cause> {
        self.verify(parts).map(|()| self.view.stats())
    }
}
