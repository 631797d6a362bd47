//! The parts of a file that are checked one by one, and which of them lookups may read.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::vec::Vec;

use super::header::Header;
use super::view::View;
use crate::format::{Cause, Checksums, PART_BYTES};
use crate::storage::Bytes;

/// The parts of a file that a call needs.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// The parts that lookups of these digests can read.
    Digests(&'a [u64]),
    All,
}

/// The parts of a file. A part is *ready* once it has passed its check and lookups may read it.
pub(super) struct Parts {
    pub(super) header: Header,
    /// The checksums that ended the file when it was opened.
    pub(super) trailer: Vec<u8>,
    checksums: Checksums,
    /// Where each section lies in the file, and the number of its first part.
    sections: Vec<(Range<u64>, usize)>,
    /// Relaxed loads are enough: shared bytes never change, and a cache changes under its lock.
    ready: Vec<AtomicBool>,
    ready_count: AtomicUsize,
}

/// A part, by its section and its offset in the section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Part {
    pub(super) section: usize,
    pub(super) offset: u64,
}

impl Parts {
    pub(super) fn new(header: Header, trailer: Vec<u8>) -> Result<Self, Cause> {
        let (mut sections, mut count) = (Vec::new(), 0);
        for range in header.sections() {
            let parts = (range.end - range.start).div_ceil(PART_BYTES as u64);
            sections.push((range, count));
            count += parts as usize;
        }
        Ok(Self {
            checksums: Checksums::unseal(&header.bytes, &trailer)?,
            header,
            trailer,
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

    /// The wanted parts that are not ready, in file order. A static filter's directory leads to
    /// further parts once it is ready, so callers ask again until none is missing.
    #[inline]
    pub(super) fn missing(&self, view: &View<impl Bytes>, wanted: Wanted<'_>) -> Vec<Part> {
        let mut missing = Vec::new();
        match wanted {
            _ if self.ready_count() == self.ready.len() => {}
            Wanted::All => missing.extend(self.all().filter(|&part| !self.is_ready(part))),
            Wanted::Digests(digests) => {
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

    /// Marks every part as not ready. No other thread may be using the parts meanwhile.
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
