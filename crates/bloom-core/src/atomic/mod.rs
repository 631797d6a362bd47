//! The filter that threads share.

mod shared;

use core::fmt;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use shared::SharedLine;
use shared::SharedLines;

use crate::error::ensure_same;
use crate::kernel::{Cache, Kernel};
use crate::memory::Line;
use crate::model::Goal;
use crate::pipeline::{SHORT_BATCH, Visit};
use crate::probe::Probe;
use crate::table::Table;
use crate::walk::in_blocks;
use crate::{BloomFilter, Config, Digester, Error, Fill, HashStrategy, Key, Shape, Simd, Stats};

/// Merging a line takes as many locked instructions as one probe does, and its page must be zeroed.
const BULK_PROBES_PER_LINE: u64 = 4;

/// Memory that a batch may take for a moment, however few its keys.
const SCRATCH_BYTES: usize = 4 << 20;

/// A [`BloomFilter`] that many threads use at once through `&self`, with no locks.
///
/// It has the same bits and memory ([`Config::shape`]), and [`From`] turns each into the other
/// without a copy. A finished insert is seen by every later lookup. It does not order any other
/// memory: finding a key is no proof that what its inserter wrote elsewhere is visible.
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
pub struct AtomicFilter<S> {
    pub(crate) digester: Digester<S>,
    pub(crate) shape: Shape,
    pub(crate) goal: Option<Goal>,
    pub(crate) lines: SharedLines,
    /// The item count that came with a plain filter. Inserts leave it alone.
    counted_items: AtomicU64,
}

impl<S: HashStrategy> AtomicFilter<S> {
    /// An empty filter for `capacity` distinct keys, with `rate` as a ceiling on false positives.
    pub fn new(capacity: u64, rate: f64, strategy: S) -> Result<Self, Error> {
        Self::with_config(Config::new(capacity, rate), strategy)
    }

    /// An empty filter as `config` describes it.
    pub fn with_config(config: Config, strategy: S) -> Result<Self, Error> {
        BloomFilter::with_config(config, strategy).map(Self::from)
    }

    /// Adds `key`. Returns `true` if one of its bits was still clear, `false` if it probably was there.
    ///
    /// Of inserts that race with one new key, **at least one returns `true`, and several may**.
    /// All return `false` only for a false positive, where other keys had set every bit. An insert
    /// that starts after one of them has finished returns `false`.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        !self
            .digester
            .walk(&self.shape, Set::<true>(&self.lines), key)
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    #[inline(always)]
    #[must_use]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.digester.walk(&self.shape, Test(&self.lines), key)
    }

    /// Adds every key, faster than a loop of [`insert`](Self::insert). Other threads see them
    /// arrive in no particular order. For an iterator, use [`Extend`], which `&AtomicFilter` has too.
    ///
    /// A batch of about a sixth of the capacity or more is many times faster still: it is gathered
    /// in a private filter of the same size, and then merged. That is done only if the filter is no
    /// larger than the slice `keys`, or than 4 MiB.
    pub fn insert_many<K: Key>(&self, keys: &[K]) {
        if is_gathered(&self.shape, keys.len(), size_of_val(keys))
            && let Ok(mut private) = Table::new(self.shape, None)
        {
            private.simd = self.digester.simd;
            private.insert_many(&mut self.digester.source(keys));
            return self.add_lines(private.lines.iter().copied());
        }
        let set = Set::<false>(&self.lines);
        self.digester.walk_many(&self.shape, set, keys, &mut []);
    }

    /// Adds every key, and sets `was_new[i]` as [`insert(&keys[i])`](Self::insert) would answer.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(&self, keys: &[K], was_new: &mut [bool]) {
        let set = Set::<true>(&self.lines);
        self.digester.walk_many_new(&self.shape, set, keys, was_new);
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        let test = Test(&self.lines);
        self.digester.walk_many(&self.shape, test, keys, answers);
    }

    /// Removes every key. One that is inserted meanwhile may be removed or may stay.
    pub fn clear(&self) {
        self.lines.iter().for_each(SharedLine::clear);
        self.counted_items.store(0, Relaxed);
    }

    /// Adds the keys of `other`, while both stay in use. Fails, and changes nothing, where
    /// [`BloomFilter::merge`] would.
    pub fn merge(&self, other: &AtomicFilter<impl HashStrategy>) -> Result<(), Error> {
        self.digester.ensure_same(&other.digester)?;
        ensure_same("size", self.shape, other.shape)?;
        self.add_lines(other.lines.iter().map(SharedLine::load));
        Ok(())
    }

    /// The filter's size and state. This reads every bit.
    ///
    /// A shared counter would slow every insert, so the item count is the distinct estimate, or
    /// the count of the plain filter that this one came from if that is higher.
    pub fn stats(&self) -> Stats {
        let mut fill = Fill::of(self.shape, self.goal);
        fill.add_lines(self.lines.iter().map(SharedLine::load));
        let distinct = libm::round(fill.stats(0).estimated_distinct) as u64;
        fill.stats(distinct.max(self.counted_items.load(Relaxed)))
    }

    /// [`Stats::is_full`]. Unlike a plain filter's, this reads every bit.
    pub fn is_full(&self) -> bool {
        self.stats().is_full
    }

    /// The item count of [`stats`](Self::stats). Unlike a plain filter's, this reads every bit.
    pub fn item_count(&self) -> u64 {
        self.stats().item_count
    }

    /// A plain copy with every key whose insert has finished, made while this one stays in use.
    pub fn snapshot(&self) -> Result<BloomFilter<S>, Error>
    where
        S: Clone,
    {
        let lines = self.lines.iter().map(SharedLine::load);
        BloomFilter::from_lines(self.into(), &self.digester, lines, self.item_count())
    }

    /// The filter's size and layout.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Uses another level of vector instructions than the detected one, for tests and benchmarks.
    pub fn set_simd(&mut self, simd: Simd) {
        self.digester.simd = simd;
    }

    fn add_lines(&self, lines: impl Iterator<Item = Line>) {
        for (shared, line) in self.lines.iter().zip(lines) {
            shared.set(&(line & !shared.load()));
        }
    }
}

/// Whether a private filter is faster for this batch, and small beside what the caller holds.
fn is_gathered(shape: &Shape, keys: usize, key_bytes: usize) -> bool {
    let probes = (keys as u64).saturating_mul(shape.probes.into());
    keys > SHORT_BATCH
        && probes / BULK_PROBES_PER_LINE >= shape.lines
        && shape.byte_count() <= key_bytes.max(SCRATCH_BYTES) as u64
}

struct Test<'a>(&'a [SharedLine]);

impl Visit for Test<'_> {
    const READS_ONLY: bool = true;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        into.prefetch(self.0.as_ptr().wrapping_add(line as usize));
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let shared = &self.0[probe.line as usize];
        #[cfg(not(loom))]
        let line = kernel.load_shared(shared);
        #[cfg(loom)]
        let line = shared.load();
        kernel.test(&line, probe.pattern)
    }
}

/// Writes only if a bit is missing, so a repeated key takes no line away from another core.
struct Set<'a, const ANSWERS: bool>(&'a [SharedLine]);

impl<const ANSWERS: bool> Visit for Set<'_, ANSWERS> {
    const READS_ONLY: bool = false;
    const ANSWERS: bool = ANSWERS;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.0).prefetch(line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let hit = Test(self.0).visit(kernel, probe);
        if !hit {
            self.0[probe.line as usize].set(&Line::of(kernel, probe.pattern));
        }
        hit
    }
}

impl<S> From<BloomFilter<S>> for AtomicFilter<S> {
    fn from(BloomFilter { digester, table }: BloomFilter<S>) -> Self {
        Self {
            digester,
            shape: table.shape,
            goal: table.goal,
            lines: SharedLines::new(table.lines),
            counted_items: AtomicU64::new(table.item_count),
        }
    }
}

/// The item count is that of [`AtomicFilter::stats`].
impl<S: HashStrategy> From<AtomicFilter<S>> for BloomFilter<S> {
    fn from(filter: AtomicFilter<S>) -> Self {
        let table = Table {
            item_count: filter.item_count(),
            shape: filter.shape,
            goal: filter.goal,
            lines: filter.lines.into_inner(),
            simd: filter.digester.simd,
        };
        let digester = filter.digester;
        Self { digester, table }
    }
}

impl<S: HashStrategy> From<&AtomicFilter<S>> for Config {
    fn from(filter: &AtomicFilter<S>) -> Self {
        Self::settled(filter.shape, filter.goal, filter.digester.rules())
    }
}

/// Inserts each key before it draws the next, so other threads see it even if the iterator then
/// waits, as a channel does. [`AtomicFilter::insert_many`] is faster.
impl<S: HashStrategy, K: Key> Extend<K> for &AtomicFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for key in keys {
            self.insert(&key);
        }
    }
}

/// No other thread can look meanwhile, so this inserts in batches.
impl<S: HashStrategy, K: Key> Extend<K> for AtomicFilter<S> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

impl<S: HashStrategy + Clone> Clone for AtomicFilter<S> {
    fn clone(&self) -> Self {
        self.snapshot()
            .unwrap_or_else(|error| panic!("{error}"))
            .into()
    }
}

impl<S: HashStrategy> fmt::Debug for AtomicFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicFilter")
            .field("strategy", &self.digester.strategy().name())
            .field("rules", &self.digester.rules())
            .field("shape", &format_args!("{}", self.shape))
            .finish_non_exhaustive()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_batch_takes_no_more_memory_than_its_keys_or_a_few_megabytes() {
        let gathers = |capacity, keys: usize, key_size| {
            let shape = Config::new(capacity, 0.01).shape().unwrap();
            is_gathered(&shape, keys, keys * key_size)
        };
        assert!(gathers(100_000_000, 17_000_000, 8));
        assert!(!gathers(100_000_000, 10_000_000, 8));
        assert!(!gathers(100_000_000, 30_000_000, 4));
        assert!(gathers(3_000_000, 300_000, 4));
        assert!(!gathers(3_000_000, 30_000, 4));
    }
}
