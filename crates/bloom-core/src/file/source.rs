//! A source of checked bytes: a file behind a cache, or memory such as a map of the file.
//!
//! The functions are marked `#[inline]` so that only programs that read in place compile them.

use std::boxed::Box;
use std::fs::File;
use std::io::Read;
use std::vec;
use std::vec::Vec;

use super::cache::{Cache, ReadAt};
use super::header::Header;
use super::parse::{Use, parse};
use super::parts::{Part, Parts, Wanted};
use super::reader::read_exact;
use super::shared::SharedBytes;
use super::view::View;
use crate::filter::{Lookup, Tally};
use crate::format::{Cause, PART_BYTES};
use crate::sizing::Stats;

/// The bytes of a filter's file. It lets no part be read before that part has passed its check.
pub(super) struct Source {
    parts: Parts,
    storage: Storage,
}

enum Storage {
    Cached(Cache),
    /// The whole file, and the filter whose sections are slices of it.
    Shared(SharedBytes, View<SharedBytes>),
}

impl Source {
    #[inline]
    pub(super) fn cached(file: File, header: Header) -> Result<Self, Cause> {
        let cache = Cache::new(file, &header)?;
        let mut trailer = vec![0; header.envelope.trailer_bytes() as usize];
        read_exact(
            &mut ReadAt(&cache.file, header.trailer().start),
            &mut trailer,
        )?;
        Ok(Self {
            parts: Parts::new(header, trailer)?,
            storage: Storage::Cached(cache),
        })
    }

    pub(super) fn shared(
        owner: impl AsRef<[u8]> + Send + Sync + 'static,
        header: Header,
    ) -> Result<Self, Cause> {
        let bytes = SharedBytes::new(owner);
        header.ensure_length(bytes.len() as u64)?;
        let sections = header.sections().map(|range| bytes.slice(range));
        let view = parse(&header.envelope, sections.collect(), Use::Lookups)?;
        let trailer = bytes.at(header.trailer()).to_vec();
        Ok(Self {
            parts: Parts::new(header, trailer)?,
            storage: Storage::Shared(bytes, view),
        })
    }

    #[inline]
    pub(super) fn header(&self) -> &Header {
        &self.parts.header
    }

    /// Calls `ask` with a filter in which the `wanted` parts have passed their checks.
    #[inline]
    pub(super) fn consult<T>(
        &self,
        wanted: Wanted<'_>,
        ask: impl FnOnce(&dyn Lookup) -> T,
    ) -> Result<T, Cause> {
        match &self.storage {
            Storage::Cached(cache) => cache.consult(&self.parts, wanted, ask),
            Storage::Shared(_, view) => {
                while let missing @ [_, ..] = &self.parts.missing(view, wanted)[..] {
                    (missing.iter()).try_for_each(|&part| self.read(part, &mut []).map(drop))?;
                }
                Ok(ask(view))
            }
        }
    }

    #[inline]
    pub(super) fn verify(&self) -> Result<(), Cause> {
        self.for_each_part(|_, _| {})
    }

    /// Reads a part at a time where the kind allows, so that a large file need not fit in memory.
    #[inline]
    pub(super) fn stats(&self) -> Result<Stats, Cause> {
        match &self.header().outline {
            View::Plain(_) => Ok(self.table_stats()?[0]),
            View::Scalable(chain) => Ok(chain.stats_from(self.table_stats()?.into_iter())),
            View::Static(ribbon) => {
                let mut tally = Tally::default();
                self.for_each_part(|section, bytes| tally.add(section, bytes))?;
                Ok(tally.stats(ribbon.goal))
            }
            View::Counting(_) | View::Window(_) => self.consult(Wanted::All, |view| view.stats()),
        }
    }

    /// The whole file, with the header and checksums that it had when it was opened.
    #[inline]
    pub(super) fn stream(&self) -> impl Read {
        let (header, trailer) = (self.header(), &self.parts.trailer[..]);
        let (start, end) = (header.bytes.len() as u64, header.trailer().start);
        let sections: Box<dyn Read> = match &self.storage {
            Storage::Cached(cache) => Box::new(ReadAt(&cache.file, start).take(end - start)),
            Storage::Shared(bytes, _) => Box::new(bytes.at(start..end)),
        };
        header.bytes.chain(sections).chain(trailer)
    }

    /// The statistics of each table of bits.
    #[inline]
    fn table_stats(&self) -> Result<Vec<Stats>, Cause> {
        let tables = self.header().outline.tables();
        let mut fills: Vec<_> = tables.iter().map(|table| table.fill()).collect();
        self.for_each_part(|section, bytes| fills[section].add(bytes))?;
        let pairs = fills.iter().zip(tables);
        Ok(pairs
            .map(|(fill, table)| fill.stats(table.item_count))
            .collect())
    }

    /// Gives `visit` the section and the checked bytes of each part in turn.
    fn for_each_part(&self, mut visit: impl FnMut(usize, &[u8])) -> Result<(), Cause> {
        let buffer = &mut vec![0; PART_BYTES];
        for part in self.parts.all() {
            visit(part.section, self.read(part, buffer)?);
        }
        Ok(())
    }

    /// The checked bytes of `part`. A cached file reads them into `buffer`, and does not keep them.
    #[inline]
    fn read<'a>(&'a self, part: Part, buffer: &'a mut [u8]) -> Result<&'a [u8], Cause> {
        let (parts, range) = (&self.parts, self.parts.range(part));
        match &self.storage {
            Storage::Cached(cache) => {
                let bytes = &mut buffer[..(range.end - range.start) as usize];
                read_exact(&mut ReadAt(&cache.file, range.start), bytes)?;
                parts.check(part, bytes).map(|()| &*bytes)
            }
            Storage::Shared(file, _) => {
                let bytes = file.at(range);
                if !parts.is_ready(part) {
                    parts.check(part, bytes)?;
                    parts.set_ready(part);
                }
                Ok(bytes)
            }
        }
    }
}
