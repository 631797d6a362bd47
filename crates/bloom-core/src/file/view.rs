//! A backend of whichever kind a file names, over any memory.

use core::slice;

use crate::cpu::Simd;
use crate::engine::PLANES;
use crate::filter::{Counting, Lookup, Plain, Scalable, Static, Window};
use crate::format::{Cause, Kind};
use crate::hash::Digests;
use crate::sizing::{Config, LINE_WORDS, Stats};
use crate::storage::{Block, Bytes, Table};

/// The backend of a [`FilterView`](crate::FilterView): one of the kind that the file names.
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant holds the backend of its name")]
#[derive(Clone)]
#[allow(
    clippy::large_enum_variant,
    reason = "a box would cost each lookup a load"
)]
pub enum View<M> {
    Plain(Plain<M>),
    Scalable(Scalable<M>),
    Counting(Counting<M>),
    Window(Window<M>),
    Static(Static<M>),
}

/// Evaluates one expression on whichever backend is inside. A `dyn Lookup` would link every loop of
/// every kind into a program that only reads a header.
macro_rules! inside {
    ($view:expr, $backend:ident => $call:expr) => {
        match $view {
            View::Plain($backend) => $call,
            View::Scalable($backend) => $call,
            View::Counting($backend) => $call,
            View::Window($backend) => $call,
            View::Static($backend) => $call,
        }
    };
}

impl<M: Bytes> View<M> {
    /// The tables, which are the first sections of the file.
    pub(super) fn tables(&self) -> &[Table<M>] {
        match self {
            Self::Plain(plain) => slice::from_ref(&plain.table),
            Self::Scalable(chain) => &chain.stages,
            Self::Counting(counting) => slice::from_ref(&counting.table),
            Self::Window(window) => &window.tables,
            Self::Static(_) => &[],
        }
    }

    /// The memory of a section, if lookups read it.
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(super) fn section_mut(&mut self, section: usize) -> Option<&mut M> {
        let tables = match self {
            Self::Plain(plain) => slice::from_mut(&mut plain.table),
            Self::Scalable(chain) => &mut chain.stages[..],
            Self::Counting(counting) => slice::from_mut(&mut counting.table),
            Self::Window(window) => &mut window.tables[..],
            Self::Static(ribbon) => return ribbon.section_mut(section),
        };
        tables.get_mut(section).map(|table| &mut table.cells)
    }

    /// Calls `visit` with the section and offset of each place that a lookup of `digests` can read.
    ///
    /// `visit` says whether the place is ready. A place that is found through another is visited
    /// only once that one is.
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(super) fn for_each_place(
        &self,
        digests: &[u64],
        mut visit: impl FnMut(usize, u64) -> bool,
    ) {
        if let Self::Static(ribbon) = self {
            (digests.iter()).for_each(|&digest| ribbon.for_each_place(digest, &mut visit));
        }
        for (section, Table { shape, .. }) in self.tables().iter().enumerate() {
            let block_bytes = shape.layout.block_bits() / 8 * self.cell_bits();
            for &digest in digests {
                for probe in shape.probes(digest) {
                    visit(section, probe.block * block_bytes);
                }
            }
        }
    }

    /// Checks that `run` holds values that a filter can have, which a checksum does not prove. The
    /// run is whole parts, and starts at `offset` in `section`.
    pub(super) fn check_run(&self, section: usize, offset: u64, run: &[u8]) -> Result<(), Cause> {
        if let Self::Static(ribbon) = self
            && !ribbon.is_sound(section, run)
        {
            return Err(Cause::damaged("its directory has an impossible shard"));
        }
        let Some(Table { shape, .. }) = self.tables().get(section) else {
            return Ok(());
        };
        let is_last = offset + run.len() as u64 == shape.byte_count() * self.cell_bits();
        let lines = Block::<LINE_WORDS>::all(run).iter().rev();
        let mut last_lines = lines.take(self.cell_bits() as usize);
        if is_last && last_lines.any(|line| shape.padding().any(|bit| line.has_bit(bit))) {
            return Err(Cause::damaged("a bit past its last one is set"));
        }
        Ok(())
    }

    fn cell_bits(&self) -> u64 {
        match self {
            Self::Counting(_) => PLANES,
            _ => 1,
        }
    }

    /// A lookup in a filter of any kind. It is not inlined, so that a caller's loop holds only the
    /// code for a plain filter.
    #[inline(never)]
    fn contains_in_any(&self, simd: Simd, digest: u64) -> bool {
        inside!(self, backend => backend.contains(simd, digest))
    }
}

impl<M: Bytes> Lookup for View<M> {
    fn kind(&self) -> Kind {
        inside!(self, backend => backend.kind())
    }

    fn config(&self) -> Config {
        inside!(self, backend => backend.config())
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        match self {
            Self::Plain(plain) => plain.contains(simd, digest),
            other => other.contains_in_any(simd, digest),
        }
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        inside!(self, backend => backend.contains_many(simd, digests, answers));
    }

    #[inline(always)]
    fn contains_inlined(&self, simd: Simd, digests: &mut impl Digests, answers: &mut [bool]) {
        inside!(self, backend => backend.contains_inlined(simd, digests, answers));
    }

    fn stats(&self) -> Stats {
        inside!(self, backend => backend.stats())
    }

    fn item_count(&self) -> u64 {
        inside!(self, backend => backend.item_count())
    }

    fn byte_count(&self) -> u64 {
        inside!(self, backend => backend.byte_count())
    }

    fn room(&self, wanted: u64) -> u64 {
        inside!(self, backend => backend.room(wanted))
    }

    fn is_empty(&self) -> bool {
        inside!(self, backend => backend.is_empty())
    }
}

impl<M: Bytes> PartialEq for View<M> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Window(ours), Self::Window(theirs)) => ours == theirs,
            (Self::Static(ours), Self::Static(theirs)) => ours == theirs,
            _ => self.kind() == other.kind() && self.tables() == other.tables(),
        }
    }
}
