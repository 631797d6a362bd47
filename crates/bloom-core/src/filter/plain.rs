//! The plain filter.

use core::convert::Infallible;
use core::slice;

use super::backend::{Combine, Create, Lookup, Update};
use super::generic::Filter;
use crate::cpu::Simd;
use crate::engine::{Set, Test, find_many, is_searched, short_batch, visit_inlined, visit_one};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Buffered, Digests, HashStrategy};
use crate::key::KeyTypes;
use crate::sizing::{Config, Headroom, LINE_BYTES, Shape, Stats};
use crate::storage::{Bytes, Memory, Table};

/// A set that may wrongly say that it has a key, but never wrongly that it has not.
///
/// | Method | Does |
/// |---|---|
/// | [`new(capacity, rate, strategy)`](#method.new), [`with_config(config, strategy)`](#method.with_config) | Make an empty filter |
/// | [`from_keys(keys, rate, strategy)`](#method.from_keys) | Makes one that is sized for these keys |
/// | [`insert(&key)`](#method.insert), [`insert_many(&keys)`](#method.insert_many) | Add keys |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`merge(&other)`](#method.merge) | Adds the keys of a filter with the same settings |
/// | [`is_full()`](#method.is_full), [`stats()`](#method.stats) | Tell whether it still keeps its rate |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
///
/// ```
/// use bloom_core::BloomFilter;
/// use bloom_xxhash::Xxh3;
///
/// let mut seen = BloomFilter::new(1_000_000, 0.01, Xxh3::default())?;
/// assert!(seen.insert("alice"));
/// seen.insert_many(&[1u64, 2, 3]);
/// assert_eq!(seen.contains_each(&["alice", "bob"]), [true, false]);
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type BloomFilter<S> = Filter<S, Plain>;

/// The backend of a [`BloomFilter`]: one table of bits.
#[derive(Clone)]
pub struct Plain<M = Memory> {
    pub(crate) table: Table<M>,
    headroom: Headroom,
}

impl<S: HashStrategy> BloomFilter<S> {
    /// A filter whose [`bits`](Self::bits) come from elsewhere, with no second copy: `fill` writes
    /// them over zeros, in any order.
    ///
    /// They must come from a filter with these settings. For stored bits, take `config` from a
    /// stored [`Header`](crate::file::Header), since [`Config::new`] may choose another layout in
    /// another release.
    ///
    /// # Errors
    ///
    /// Those of `fill` and of [`with_config`](Self::with_config).
    pub fn from_bits<E: From<Error>>(
        config: Config,
        strategy: S,
        item_count: u64,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut filter = Self::with_config(config, strategy)?;
        let table = &mut filter.backend.table;
        fill(&mut table.cells)?;
        let last_line = table.cells.len() - LINE_BYTES as usize;
        for bit in table.shape.padding() {
            table.cells[last_line + bit / 8] &= !(1 << (bit % 8));
        }
        table.item_count = item_count;
        filter.key_types = KeyTypes::UNKNOWN;
        Ok(filter)
    }

    /// Keeps the bits that `other` has too, so every key of both stays present. The rate is then at
    /// most that of either, and the distinct estimate may be too high. The item count becomes the
    /// smaller of the two.
    ///
    /// # Errors
    ///
    /// As for [`merge`](Self::merge).
    pub fn intersect(&mut self, other: &BloomFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        let (ours, theirs) = (&mut self.backend, &other.backend.table);
        combine(self.digester.simd, &mut ours.table, theirs, |a, b| a & b)?;
        ours.table.item_count = ours.table.item_count.min(theirs.item_count);
        ours.headroom.reset();
        Ok(())
    }

    /// The filter's size and layout.
    pub fn shape(&self) -> Shape {
        self.backend.table.shape
    }

    /// The bits: bit `i` is bit `i % 8` of byte `i / 8`, counting from the least significant.
    /// Clear bits pad them to a multiple of 64 bytes.
    pub fn bits(&self) -> &[u8] {
        &self.backend.table.cells
    }
}

impl<S: HashStrategy + Clone, B: Lookup> Filter<S, B> {
    /// The plain copy of a filter of another kind, whose bits `fill` writes.
    pub(super) fn plain_copy(&self, fill: impl FnOnce(&mut [u8])) -> Result<BloomFilter<S>, Error> {
        let mut backend = Plain::create(&self.backend.config())?;
        fill(&mut backend.table.cells);
        backend.table.item_count = self.item_count();
        Ok(Filter {
            digester: self.digester.clone(),
            key_types: self.key_types(),
            backend,
        })
    }
}

impl<M> Plain<M> {
    pub(crate) fn new(table: Table<M>) -> Self {
        let headroom = table.headroom();
        Self { table, headroom }
    }
}

impl Create for Plain {
    fn create(config: &Config) -> Result<Self, Error> {
        Table::new(config.shape()?, config.goal(), 1).map(Self::new)
    }
}

impl<M: Bytes> Lookup for Plain<M> {
    fn kind(&self) -> Kind {
        Kind::Plain
    }

    fn config(&self) -> Config {
        self.table.config()
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        visit_one(simd, &self.table.shape, Test(&self.table.cells), digest)
    }

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        self.contains_inlined(simd, &mut Buffered::new(digests), answers);
    }

    #[inline(always)]
    fn contains_inlined(&self, simd: Simd, digests: &mut impl Digests, answers: &mut [bool]) {
        let Table { shape, cells, .. } = &self.table;
        if is_searched(shape) {
            find_many(simd, slice::from_ref(&self.table), digests, answers);
        } else {
            visit_inlined(simd, shape, Test(cells), digests, answers);
        }
    }

    #[inline(always)]
    fn short_batch(&self) -> usize {
        short_batch(&self.table.shape)
    }

    fn stats(&self) -> Stats {
        self.table.stats()
    }

    fn item_count(&self) -> u64 {
        self.table.item_count
    }

    fn byte_count(&self) -> u64 {
        self.table.shape.byte_count()
    }

    #[inline]
    fn room(&self, wanted: u64) -> u64 {
        (self.headroom).room(wanted, self.table.item_count, || self.stats())
    }

    fn is_empty(&self) -> bool {
        self.table.is_clear()
    }
}

impl Update for Plain {
    type Error = Infallible;

    #[inline(always)]
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Infallible> {
        self.table.count_one();
        let Table { shape, cells, .. } = &mut self.table;
        Ok(visit_one(simd, shape, Set::<true>(cells), digest))
    }

    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Infallible> {
        self.table.count(digests.count() as u64);
        let Table { shape, cells, .. } = &mut self.table;
        visit_inlined(simd, shape, Set::<ANSWERS>(cells), digests, was_new);
        Ok(())
    }

    fn clear(&mut self) {
        self.table.clear();
        self.headroom.reset();
    }
}

impl Combine for Plain {
    fn merge(&mut self, simd: Simd, other: &Self) -> Result<(), Error> {
        combine(simd, &mut self.table, &other.table, |a, b| a | b)?;
        self.table.count(other.table.item_count);
        self.headroom.reset();
        Ok(())
    }
}

impl<M: Bytes> PartialEq for Plain<M> {
    fn eq(&self, other: &Self) -> bool {
        self.table == other.table
    }
}

/// Applies `operation` to the bits of two tables of one shape.
pub(super) fn combine(
    simd: Simd,
    ours: &mut Table,
    theirs: &Table,
    operation: impl Fn(u8, u8) -> u8,
) -> Result<(), Error> {
    ours.shape.ensure_same(&theirs.shape)?;
    let (ours, theirs) = (&mut *ours.cells, &*theirs.cells);
    simd.vectorize(
        #[inline(always)]
        || {
            for (ours, &theirs) in ours.iter_mut().zip(theirs) {
                *ours = operation(*ours, theirs);
            }
        },
    );
    Ok(())
}

/// Whether to insert into `tables` private copies of the table, and then merge them. Each copy must
/// get enough `keys` to repay its merge, and the copies together must be small beside the caller's
/// `key_bytes`.
#[cfg(any(target_has_atomic = "64", feature = "rayon"))]
pub(super) fn is_gathered(shape: &Shape, keys: usize, key_bytes: usize, tables: usize) -> bool {
    /// The probes that each block of a copy must get to repay zeroing and merging it.
    const PROBES_PER_BLOCK: u64 = 4;
    /// Memory that a batch may take for a moment, however few its keys.
    const SCRATCH_BYTES: usize = 4 << 20;

    let probes = (keys as u64).saturating_mul(shape.probes.into());
    keys > crate::engine::SHORT_BATCH
        && probes / PROBES_PER_BLOCK >= shape.lines * shape.layout.blocks_per_line()
        && shape.byte_count().saturating_mul(tables as u64) <= key_bytes.max(SCRATCH_BYTES) as u64
}

#[cfg(all(test, target_has_atomic = "64"))]
mod tests {
    use super::*;

    #[test]
    fn a_batch_takes_no_more_memory_than_its_keys_or_a_few_megabytes() {
        let gathers = |capacity, keys: usize, key_size| {
            let shape = Config::new(capacity, 0.01).shape().unwrap();
            is_gathered(&shape, keys, keys * key_size, 1)
        };
        assert!(gathers(100_000_000, 17_000_000, 8));
        assert!(!gathers(100_000_000, 10_000_000, 8));
        assert!(!gathers(100_000_000, 30_000_000, 4));
        assert!(gathers(3_000_000, 500_000, 4));
        assert!(!gathers(3_000_000, 30_000, 4));
    }
}
