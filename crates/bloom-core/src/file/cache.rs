//! A file whose parts are copied into memory as lookups need them.

use std::fs::File;
use std::io;
use std::sync::{PoisonError, RwLock};
use std::vec;

use super::header::Header;
use super::parse::{Use, parse};
use super::parts::{Parts, Wanted};
use super::reader::read_exact;
use super::view::View;
use crate::filter::Lookup;
use crate::format::{Cause, PART_BYTES};
use crate::storage::Memory;

/// Once the cache holds this many parts (8 GiB), it drops them all and reads them again as needed.
const MAX_CACHED_PARTS: usize = 1 << 17;

/// Once lookups have needed one part in this many, they will probably need all parts. The cache
/// then starts again on huge pages, which fill faster and make lookups up to twice as fast.
const DENSE_SHARE: usize = 32;

pub(super) struct Cache {
    pub(super) file: File,
    copy: RwLock<PartialCopy>,
}

/// Memory for the whole filter, of which only the ready parts hold the file's bytes.
struct PartialCopy {
    view: View<Memory>,
    is_dense: bool,
}

impl PartialCopy {
    #[inline]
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
        // Keep the clock from when the file was opened, since the system's time may have jumped.
        if let (View::Window(window), View::Window(opened)) = (&mut view, &header.outline) {
            window.clock = opened.clock;
        }
        Ok(Self { view, is_dense })
    }
}

impl Cache {
    #[inline]
    pub(super) fn new(file: File, header: &Header) -> Result<Self, Cause> {
        let copy = RwLock::new(PartialCopy::new(header, false)?);
        Ok(Self { file, copy })
    }

    /// Calls `ask` with a filter in which the `wanted` parts are ready.
    #[inline]
    pub(super) fn consult<T>(
        &self,
        parts: &Parts,
        wanted: Wanted<'_>,
        ask: impl FnOnce(&dyn Lookup) -> T,
    ) -> Result<T, Cause> {
        let copy = self.copy.read().unwrap_or_else(PoisonError::into_inner);
        if parts.missing(&copy.view, wanted).is_empty() {
            return Ok(ask(&copy.view));
        }
        drop(copy);
        let mut copy = self.copy.write().unwrap_or_else(PoisonError::into_inner);
        self.fill(&mut copy, parts, wanted)?;
        Ok(ask(&copy.view))
    }

    #[inline]
    fn fill(&self, copy: &mut PartialCopy, parts: &Parts, wanted: Wanted<'_>) -> Result<(), Cause> {
        let total = parts.header.envelope.part_count() as usize;
        let count = parts.ready_count() + parts.missing(&copy.view, wanted).len();
        let is_dense = total <= MAX_CACHED_PARTS && count > total / DENSE_SHARE + DENSE_SHARE;
        if count > MAX_CACHED_PARTS || is_dense && !copy.is_dense {
            *copy = PartialCopy::new(&parts.header, is_dense)?;
            parts.forget();
        }
        while let missing @ [_, ..] = &parts.missing(&copy.view, wanted)[..] {
            for &part in missing {
                let range = parts.range(part);
                let place = match copy.view.section_mut(part.section) {
                    Some(section) => &mut section[part.offset as usize..],
                    // Lookups do not read this section, so it is only checked.
                    None => &mut vec![0; PART_BYTES][..],
                };
                let bytes = &mut place[..(range.end - range.start) as usize];
                read_exact(&mut ReadAt(&self.file, range.start), bytes)?;
                parts.check(part, bytes)?;
                parts.set_ready(part);
            }
        }
        Ok(())
    }
}

/// Reads a file from an offset of its own, since forked processes share the file's offset.
pub(super) struct ReadAt<'a>(pub(super) &'a File, pub(super) u64);

impl io::Read for ReadAt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.0, buffer, self.1)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.0, buffer, self.1)?;
        self.1 += count as u64;
        Ok(count)
    }
}
