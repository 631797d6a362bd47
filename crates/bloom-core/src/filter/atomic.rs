//! The filter that threads share.

use core::convert::Infallible;
use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use super::backend::{Create, Lookup, Update, assert_one_answer_each, drive};
use super::generic::Filter;
use super::insert::in_blocks;
use super::plain::{BloomFilter, Plain, is_gathered};
use super::traits::{Insert, Merge};
use crate::cpu::Simd;
use crate::engine::{SHORT_BATCH, SetShared, TestShared, visit_many, visit_one};
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, LINE_WORDS, Shape, Stats};
use crate::storage::{Block, Shared, Table};

/// A [`BloomFilter`] that many threads use at once through `&self`, with no locks.
///
/// | Method | Does |
/// |---|---|
/// | [`new(capacity, rate, strategy)`](#method.new), [`with_config(config, strategy)`](#method.with_config) | Make an empty filter |
/// | [`insert(&key)`](#method.insert), [`insert_many(&keys)`](#method.insert_many) | Add keys, from any thread |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`merge(&other)`](#method.merge) | Adds the keys of a filter with the same settings |
/// | [`is_full()`](#method.is_full), [`stats()`](#method.stats) | Tell whether it still keeps its rate |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
/// | [`snapshot()`](#method.snapshot) | Copies it into a plain filter |
///
/// It has the same bits and memory ([`Config::shape`]), and [`From`] turns each into the other
/// without a copy. A finished insert is seen by every later lookup. It does not order any other
/// memory: finding a key is no proof that what its inserter wrote elsewhere is visible.
///
/// A shared counter would slow every insert, so its item count is the distinct estimate, or the
/// count of the plain filter that it came from if that is higher.
///
/// ```
/// use bloom_core::AtomicFilter;
/// use bloom_xxhash::Xxh3;
///
/// let seen = AtomicFilter::new(1_000, 0.01, Xxh3::default())?;
/// std::thread::scope(|threads| {
///     threads.spawn(|| seen.insert("alice"));
///     threads.spawn(|| seen.insert("bob"));
/// });
/// assert!(seen.contains("alice") && seen.contains("bob"));
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type AtomicFilter<S> = Filter<S, Atomic>;

/// The backend of an [`AtomicFilter`]: one table of atomic words.
pub struct Atomic {
    pub(crate) table: Table<Shared>,
    /// The item count that came with a plain filter. Inserts leave it alone.
    counted_items: AtomicU64,
    key_types: AtomicU8,
}

impl<S: HashStrategy> AtomicFilter<S> {
    /// Adds `key`. Returns `true` if one of its bits was still clear, `false` if it probably was there.
    ///
    /// Of inserts that race with one new key, **at least one returns `true`, and several may**.
    /// All return `false` only for a false positive, where other keys had set every bit. An insert
    /// that starts after one of them has finished returns `false`.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.backend.note(KeyTypes::of(&[key]));
        self.backend.insert(self.digester.simd, self.digest(key))
    }

    /// Adds every key, faster than a loop of [`insert`](Self::insert). Other threads see them
    /// arrive in no particular order. For an iterator, use [`Extend`], which `&AtomicFilter` has too.
    ///
    /// A batch of about a sixth of the capacity or more is many times faster still: it is gathered
    /// in a private filter of the same size, and then merged. That is done only if the filter is no
    /// larger than the slice `keys`, or than 4 MiB.
    pub fn insert_many<K: Key>(&self, keys: &[K]) {
        if is_gathered(&self.shape(), keys.len(), size_of_val(keys), 1)
            && let Ok(mut private) = Plain::create(&self.backend.config())
        {
            self.backend.note(KeyTypes::of(keys));
            let keys = &mut Keys::new(&self.digester, keys);
            let Ok(()) = private.insert_many::<false>(keys.simd(), keys, &mut []);
            let words = private.table.cells.as_chunks().0.iter();
            return (self.backend).add_words(words.map(|&word| u64::from_ne_bytes(word)));
        }
        self.insert_slice(keys, &mut []);
    }

    /// Adds every key, and sets `was_new[i]` as [`insert(&keys[i])`](Self::insert) would answer.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[track_caller]
    pub fn insert_many_new<K: Key>(&self, keys: &[K], was_new: &mut [bool]) {
        assert_one_answer_each(keys, was_new);
        self.insert_slice(keys, was_new);
    }

    /// Removes every key. One that is inserted meanwhile may be removed or may stay.
    pub fn clear(&self) {
        (self.backend.table.cells.iter()).for_each(|word| word.store(0, Relaxed));
        self.backend.counted_items.store(0, Relaxed);
    }

    /// Adds the keys of `other`, while both stay in use.
    ///
    /// # Errors
    ///
    /// Unless the two have the same shape, strategy and key rules. Nothing is then changed.
    pub fn merge(&self, other: &AtomicFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        self.shape().ensure_same(&other.shape())?;
        self.backend.note(other.key_types());
        self.backend.add_words(other.backend.words());
        Ok(())
    }

    /// A plain copy with every key whose insert has finished, made while this one stays in use.
    ///
    /// # Errors
    ///
    /// If the memory is refused.
    pub fn snapshot(&self) -> Result<BloomFilter<S>, Error>
    where
        S: Clone,
    {
        self.plain_copy(|bits| _ = Shared::copy(&self.backend.table.cells, bits))
    }

    /// The filter's size and layout.
    pub fn shape(&self) -> Shape {
        self.backend.table.shape
    }

    fn insert_slice<K: Key>(&self, keys: &[K], was_new: &mut [bool]) {
        self.backend.note(KeyTypes::of(keys));
        let Ok(()) = drive::<_, _, _, Infallible>(
            (&self.digester, &self.backend, SHORT_BATCH),
            (keys, was_new),
            |backend, simd, digest| Ok(backend.insert(simd, digest)),
            |backend, keys, was_new| {
                backend.insert_many(keys.simd(), keys, was_new);
                Ok(())
            },
        );
    }
}

impl Atomic {
    pub(crate) fn new(table: Table) -> Self {
        Self {
            counted_items: AtomicU64::new(table.item_count),
            key_types: AtomicU8::new(0),
            table: table.map_cells(Shared::new),
        }
    }

    #[inline(always)]
    fn insert(&self, simd: Simd, digest: u64) -> bool {
        visit_one(
            simd,
            &self.table.shape,
            SetShared(&self.table.cells),
            digest,
        )
    }

    #[inline]
    fn insert_many(&self, simd: Simd, digests: &mut dyn Digests, was_new: &mut [bool]) {
        let Table { shape, cells, .. } = &self.table;
        visit_many(simd, shape, SetShared(cells), digests, was_new);
    }

    /// Records the `types` of inserted keys. It writes only if one is new, since each write takes
    /// the cache line away from the other threads.
    #[inline(always)]
    fn note(&self, types: KeyTypes) {
        if types.to_bits() & !self.key_types.load(Relaxed) != 0 {
            self.key_types.fetch_or(types.to_bits(), Relaxed);
        }
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.table.cells.iter().map(|word| word.load(Relaxed))
    }

    fn add_words(&self, words: impl Iterator<Item = u64>) {
        for (shared, word) in self.table.cells.iter().zip(words) {
            if word & !shared.load(Relaxed) != 0 {
                shared.fetch_or(word, Relaxed);
            }
        }
    }
}

impl Create for Atomic {
    fn create(config: &Config) -> Result<Self, Error> {
        Plain::create(config).map(|plain| Self::new(plain.table))
    }
}

impl Lookup for Atomic {
    fn kind(&self) -> Kind {
        Kind::Plain
    }

    fn config(&self) -> Config {
        self.table.config()
    }

    #[inline(always)]
    fn contains(&self, simd: Simd, digest: u64) -> bool {
        visit_one(
            simd,
            &self.table.shape,
            TestShared(&self.table.cells),
            digest,
        )
    }

    #[inline]
    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        let Table { shape, cells, .. } = &self.table;
        visit_many(simd, shape, TestShared(cells), digests, answers);
    }

    fn stats(&self) -> Stats {
        let (lines, _) = self.table.cells.as_chunks::<LINE_WORDS>();
        let line = |line: usize| {
            lines[line]
                .each_ref()
                .map(|word| word.load(Relaxed).to_ne_bytes())
        };
        let fill = self.table.fill_of(|index| Block(line(index)));
        let distinct = libm::round(fill.stats(0).estimated_distinct) as u64;
        fill.stats(distinct.max(self.counted_items.load(Relaxed)))
    }

    fn item_count(&self) -> u64 {
        self.stats().item_count
    }

    fn byte_count(&self) -> u64 {
        self.table.shape.byte_count()
    }

    fn room(&self, _: u64) -> u64 {
        self.stats().room().unwrap_or(u64::MAX)
    }

    fn is_empty(&self) -> bool {
        self.words().all(|word| word == 0)
    }

    fn key_types(&self) -> KeyTypes {
        KeyTypes::from_bits(self.key_types.load(Relaxed))
    }
}

impl Clone for Atomic {
    fn clone(&self) -> Self {
        let mut copy = Plain::create(&self.config()).unwrap_or_else(|error| panic!("{error}"));
        Shared::copy(&self.table.cells, &mut copy.table.cells);
        copy.table.item_count = self.counted_items.load(Relaxed);
        let copy = Self::new(copy.table);
        copy.note(self.key_types());
        copy
    }
}

impl PartialEq for Atomic {
    fn eq(&self, other: &Self) -> bool {
        self.table.shape == other.table.shape && self.words().eq(other.words())
    }
}

impl<S> From<BloomFilter<S>> for AtomicFilter<S> {
    fn from(filter: BloomFilter<S>) -> Self {
        Self {
            digester: filter.digester,
            key_types: filter.key_types,
            backend: Atomic::new(filter.backend.table),
        }
    }
}

impl<S: HashStrategy> From<AtomicFilter<S>> for BloomFilter<S> {
    fn from(mut filter: AtomicFilter<S>) -> Self {
        filter.backend.table.item_count = filter.item_count();
        Self {
            key_types: filter.key_types(),
            digester: filter.digester,
            backend: Plain::new(filter.backend.table.map_cells(Shared::into_inner)),
        }
    }
}

impl<S: HashStrategy> Insert for AtomicFilter<S> {
    type Error = Infallible;

    #[inline(always)]
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Infallible> {
        Ok(Self::insert(self, key))
    }

    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Infallible> {
        Self::insert_many(self, keys);
        Ok(())
    }

    fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Infallible> {
        Self::insert_many_new(self, keys, was_new);
        Ok(())
    }
}

impl<S: HashStrategy, T: HashStrategy> Merge<AtomicFilter<T>> for AtomicFilter<S> {
    type Error = Error;

    fn merge(&mut self, other: &AtomicFilter<T>) -> Result<(), Error> {
        Self::merge(self, other)
    }
}

/// Inserts each key before it draws the next, so other threads see it even if the iterator then
/// waits, as a channel does. [`AtomicFilter::insert_many`] is faster.
impl<S: HashStrategy, K: Key> Extend<K> for &AtomicFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for key in keys {
            AtomicFilter::insert(self, &key);
        }
    }
}

/// No other thread can look meanwhile, so this inserts in batches.
impl<S: HashStrategy, K: Key> Extend<K> for AtomicFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| Self::insert_many(self, block));
    }
}
