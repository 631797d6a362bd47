//! The static filter: a standard ribbon filter, cut into shards that are solved independently.
//!
//! The method is from Dillinger and Walzer, "Ribbon filter: practically smaller than Bloom and
//! Xor". Each key is a linear equation over GF(2), and the filter is a solution of them all. An
//! absent key's equation holds only by chance.
//!
//! A sharded binary fuse filter answers a single lookup sooner. But it is 3 to 5% larger, and it
//! reads three or four scattered cache lines, which makes batches on a large filter slower.

mod assemble;
mod plan;
mod shard;
mod solve;
mod tally;

use super::backend::Lookup;
use super::distinct::point_of;
use super::generic::Filter;
use crate::cpu::{Cache, Simd};
use crate::format::Kind;
use crate::hash::{CHUNK, Digests};
use crate::sizing::{Choice, Config, Goal, Stats};
use crate::storage::{Bytes, Memory};
use shard::{BLOCKS, DIRECTORY, Place, Probe, Shard};
pub(crate) use tally::Tally;

/// The smallest filter, for a set that does not change: about `1.08 * log2(1 / rate)` bits a key,
/// where a Bloom filter takes 1.44 times the logarithm or more.
///
/// | Method | Does |
/// |---|---|
/// | [`from_keys(keys, rate, strategy)`](#method.from_keys) | Makes the filter of these keys |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`item_count()`](#method.item_count), [`byte_count()`](#method.byte_count) | Give its size |
/// | [`save(path)`](#method.save), [`load(path, strategy)`](#method.load) | Write and read its file |
///
/// It takes no keys once it is made. For key rules or a memory limit, make it with a
/// [`Builder`](crate::Builder). The same set gives the same bytes, whatever its order and repeats.
///
/// In its [`Stats`], the capacity and the item count are the number of distinct keys, and the hash
/// count is the bits in a fingerprint.
///
/// ```
/// use bloom_core::StaticFilter;
/// use bloom_xxhash::Xxh3;
///
/// let leaked = StaticFilter::from_keys(["123456", "qwerty", "123456"], 1e-6, Xxh3::default())?;
/// assert_eq!(leaked.contains_each(&["qwerty", "correct horse"]), [true, false]);
/// assert_eq!(leaked.item_count(), 2);
/// # Ok::<(), bloom_core::Error>(())
/// ```
pub type StaticFilter<S> = Filter<S, Static>;

/// The backend of a [`StaticFilter`].
#[derive(Clone)]
pub struct Static<M = Memory> {
    /// The goal's capacity is the number of distinct digests.
    pub(crate) goal: Goal,
    /// The lengths of the directory and the blocks, which a header knows without having the bytes.
    pub(crate) lengths: [u64; 2],
    /// An entry for each shard, and at least one. Every entry that is read fits `blocks`.
    pub(crate) directory: M,
    pub(crate) blocks: M,
}

impl Static {
    pub(crate) const ENTRY_BYTES: u64 = Shard::BYTES as u64;
}

#[inline(always)]
fn probe(directory: &[u8], digest: u64) -> Option<Probe> {
    let (entries, _) = directory.as_chunks();
    let place = Place::of(point_of(digest), entries.len() as u64);
    Shard::from_bytes(&entries[place.shard as usize]).probe(place)
}

impl<M: Bytes> Static<M> {
    /// Whether every directory entry in `run` points inside the blocks. A run of any other section
    /// passes.
    pub(crate) fn is_sound(&self, section: usize, run: &[u8]) -> bool {
        section != DIRECTORY || Shard::all(run).all(|shard| shard.fits(self.lengths[BLOCKS]))
    }

    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(crate) fn section_mut(&mut self, section: usize) -> Option<&mut M> {
        [&mut self.directory, &mut self.blocks]
            .into_iter()
            .nth(section)
    }

    /// Calls `visit` with the section and offset of the directory entry that a lookup of `digest`
    /// reads. If `visit` says that the entry is ready, it is also called for the first and last
    /// bytes that the lookup reads in the blocks.
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(crate) fn for_each_place(&self, digest: u64, mut visit: impl FnMut(usize, u64) -> bool) {
        let shard_count = self.lengths[DIRECTORY] / Static::ENTRY_BYTES;
        let shard = Place::of(point_of(digest), shard_count).shard;
        if visit(DIRECTORY, shard * Static::ENTRY_BYTES)
            && let Some(probe) = probe(&self.directory, digest)
        {
            visit(BLOCKS, probe.offset);
            visit(BLOCKS, probe.offset + probe.window_bytes() as u64 - 1);
        }
    }
}

impl<M: Bytes> Lookup for Static<M> {
    fn kind(&self) -> Kind {
        Kind::Static
    }

    fn config(&self) -> Config {
        Config::chosen(self.goal, Choice::Fastest)
    }

    #[inline(always)]
    fn contains(&self, _: Simd, digest: u64) -> bool {
        probe(&self.directory, digest).is_some_and(|probe| probe.holds(&self.blocks))
    }

    /// Each key is located and prefetched a chunk before it is tested, so that cache misses overlap.
    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]) {
        let (directory, blocks) = (&*self.directory, &*self.blocks);
        let (mut chunk, mut waiting) = ([0; CHUNK], [None::<Probe>; CHUNK]);
        simd.vectorize(
            #[inline(always)]
            || {
                let count = answers.len();
                for index in 0..count + CHUNK {
                    let slot = index % CHUNK;
                    if let Some(answer) = answers.get_mut(index.wrapping_sub(CHUNK)) {
                        *answer = waiting[slot].is_some_and(|probe| probe.holds(blocks));
                    }
                    if index < count {
                        if slot == 0 {
                            digests.fill(index, &mut chunk[..CHUNK.min(count - index)]);
                        }
                        waiting[slot] = probe(directory, chunk[slot]);
                        if let Some(probe) = waiting[slot] {
                            prefetch(blocks, probe);
                        }
                    }
                }
            },
        );
    }

    fn stats(&self) -> Stats {
        let mut tally = Tally::default();
        tally.add(DIRECTORY, &self.directory);
        tally.add(BLOCKS, &self.blocks);
        tally.stats(self.goal)
    }

    fn item_count(&self) -> u64 {
        self.goal.capacity
    }

    fn byte_count(&self) -> u64 {
        self.lengths.iter().sum()
    }
}

#[inline(always)]
fn prefetch(blocks: &[u8], probe: Probe) {
    let window = blocks.as_ptr().wrapping_add(probe.offset as usize);
    Cache::L1.prefetch_run(window, probe.window_bytes());
    Cache::L1.prefetch(window.wrapping_add(probe.window_bytes()).wrapping_sub(1));
}

impl<M: Bytes> PartialEq for Static<M> {
    fn eq(&self, other: &Self) -> bool {
        *self.directory == *other.directory && *self.blocks == *other.blocks
    }
}
