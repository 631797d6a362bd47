//! Reading a stored filter of any kind where it lies.

use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use super::header::Header;
use super::parse::{Use, parse};
use crate::cpu::Simd;
use crate::engine::PLANES;
use crate::error::{Error, ensure_same};
use crate::filter::{Counting, Filter, Lookup, Plain, Scalable, Static, Window};
use crate::format::{Cause, Checksums, FileError, Kind};
use crate::hash::{Digester, Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, LINE_WORDS, Shape, Stats};
use crate::storage::{Block, Bytes, Table};

/// A read-only filter of any kind over borrowed bytes, at any alignment and with no copy.
///
/// Lookups are as fast as an owned filter's if the bytes start at a multiple of 64.
///
/// ```
/// use bloom_core::{BloomFilter, FilterView};
/// use bloom_xxhash::Xxh3;
///
/// let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
/// seen.insert("alice");
/// let bytes = seen.to_bytes()?;
/// assert!(FilterView::new(&bytes, Xxh3::default())?.contains("alice"));
///
/// let bare = FilterView::from_bits(seen.bits(), seen.shape(), seen.digester().clone())?;
/// assert!(bare.contains("alice"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type FilterView<'a, S> = Filter<S, View<&'a [u8]>>;

impl<'a, S: HashStrategy> FilterView<'a, S> {
    /// Borrows the bytes of a filter's file, and checks every one.
    ///
    /// # Errors
    ///
    /// If they are not exactly one undamaged filter that was made with `strategy`.
    pub fn new(bytes: &'a [u8], strategy: S) -> Result<Self, FileError> {
        let header = Header::from_prefix(bytes)?;
        if header.log_id().is_some() {
            return Err(Cause::Logged.into());
        }
        Ok(header.filter(strategy, || View::checked(&header, bytes))?)
    }

    /// Borrows the bare [`bits`](Filter::bits) of a plain filter whose settings are kept elsewhere.
    /// Nothing checks them for damage, and the item count is 0.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they are not as many as `shape` has.
    pub fn from_bits(bits: &'a [u8], shape: Shape, digester: Digester<S>) -> Result<Self, Error> {
        ensure_same("length in bytes", shape.byte_count(), bits.len() as u64)?;
        let table = Table {
            shape,
            goal: None,
            item_count: 0,
            cells: bits,
        };
        Ok(Self {
            digester,
            key_types: KeyTypes::UNKNOWN,
            backend: View::Plain(Plain::new(table)),
        })
    }
}

/// A backend of the kind that a file names.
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

impl<'a> View<&'a [u8]> {
    fn checked(header: &Header, bytes: &'a [u8]) -> Result<Self, Cause> {
        header.ensure_length(bytes.len() as u64)?;
        let at = |range: Range<u64>| &bytes[range.start as usize..range.end as usize];
        let (sections, mut found): (Vec<_>, _) =
            (header.sections().map(at).collect(), Checksums::default());
        sections.iter().for_each(|section| found.add(section));
        Checksums::unseal(&header.bytes, at(header.trailer()))?.check_all(&found)?;
        for (index, section) in sections.iter().enumerate() {
            header.outline.check_run(index, 0, section)?;
        }
        parse(&header.envelope, sections, Use::Lookups)
    }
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

    /// Checks what no checksum can about `run`, which is whole parts from `offset` in `section`.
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

    fn inner(&self) -> &dyn Lookup {
        match self {
            Self::Plain(plain) => plain,
            Self::Scalable(chain) => chain,
            Self::Counting(counting) => counting,
            Self::Window(window) => window,
            Self::Static(ribbon) => ribbon,
        }
    }
}

impl<M: Bytes> Lookup for View<M> {
    fn kind(&self) -> Kind {
        self.inner().kind()
    }

    fn config(&self) -> Config {
        self.inner().config()
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        match self {
            Self::Plain(plain) => plain.contains(simd, digest),
            other => other.inner().contains(simd, digest),
        }
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        self.inner().contains_many(simd, digests, answers);
    }

    #[inline(always)]
    fn contains_keys<K: Key, S: HashStrategy>(
        &self,
        keys: &mut Keys<'_, K, S>,
        answers: &mut [bool],
    ) {
        match self {
            Self::Plain(plain) => plain.contains_keys(keys, answers),
            other => other.contains_many(keys.simd(), keys, answers),
        }
    }

    fn stats(&self) -> Stats {
        self.inner().stats()
    }

    fn item_count(&self) -> u64 {
        self.inner().item_count()
    }

    fn byte_count(&self) -> u64 {
        self.inner().byte_count()
    }

    fn room(&self, wanted: u64) -> u64 {
        self.inner().room(wanted)
    }

    fn is_empty(&self) -> bool {
        self.inner().is_empty()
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
