//! Takes digests through their probes: one at a time, in a batch, or through several tables.
//!
//! Only a [`Visit`] knows the storage, and only a kernel the instruction set.

mod batch;
mod bits;
mod counters;
mod feed;
mod generations;
mod ring;
mod search;
#[cfg(target_has_atomic = "64")]
mod shared;
mod single;

pub(crate) use batch::visit_many;
#[cfg(feature = "rayon")]
pub(crate) use bits::SetFrom;
pub(crate) use bits::{Set, Test};
pub(crate) use counters::{Decrement, Increment, Overflow, PLANES, TestCounters};
pub(crate) use feed::visit_inlined;
pub(crate) use generations::{GENERATIONS, Renew, TestGenerations};
pub(crate) use search::{BLOCK, Search, Selection, find_many, find_one, test_many};
#[cfg(target_has_atomic = "64")]
pub(crate) use shared::{SetShared, TestShared};
pub(crate) use single::visit_one;

use crate::cpu::Cache;
use crate::kernel::Kernel;
use crate::sizing::{Probe, Shape};

/// Up to this many keys, setting up a batch costs more than it saves.
pub(crate) const SHORT_BATCH: usize = 16;

/// [`SHORT_BATCH`] for a table of bits. In main memory, prefetching pays sooner.
#[inline(always)]
pub(crate) fn short_batch(shape: &Shape) -> usize {
    match cache_for::<Test>(shape) {
        Some(Cache::L2) => SHORT_BATCH / 2,
        _ => SHORT_BATCH,
    }
}

/// Storage up to this size is assumed to stay in the L2 cache, where prefetching only costs time.
const CACHED_BYTES: u64 = 256 << 10;

/// Storage up to this size is assumed to stay in the L3 cache. There a probe made in vain costs less
/// than the mispredicted branch that would skip it.
const NEARBY_BYTES: u64 = 16 << 20;

/// The probes of one key.
pub(crate) trait Probes: Iterator<Item = Probe> + Clone {}

impl<P: Iterator<Item = Probe> + Clone> Probes for P {}

/// What to do with a key, in some storage. Mark the methods `#[inline(always)]`.
pub(crate) trait Visit {
    /// Whether anyone wants the answers of a batch. If not, its probes may be visited in any order.
    const ANSWERS: bool = true;

    /// Whether a key is absent as soon as one of its probes, visited alone, is.
    const STOPS_AT_A_MISS: bool = false;

    /// Whether a visit is little more than calls of the kernel, and so can be inlined into the user's
    /// loop. Others are compiled with the CPU's features, behind a call.
    const IS_BARE: bool = true;

    /// The size of the storage, as a multiple of its shape's. It decides which cache holds it.
    const SCALE: u64 = 1;

    /// Starts to fetch what a probe of `block` will need, where blocks are `N` words.
    fn prefetch<const N: usize>(&self, block: u64, into: Cache);

    /// Acts on all the probes of one key, and gives the call's answer for it.
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool;
}

/// Where to prefetch the blocks that `V` visits, if anywhere.
#[inline(always)]
fn cache_for<V: Visit>(shape: &Shape) -> Option<Cache> {
    match shape.byte_count() * V::SCALE {
        ..=CACHED_BYTES => None,
        bytes if bytes <= NEARBY_BYTES => Some(Cache::L1),
        _ => Some(Cache::L2),
    }
}

/// Whether `test` holds for every probe. It tests them all, so there is no branch to mispredict.
#[inline(always)]
fn every(probes: impl Probes, mut test: impl FnMut(Probe) -> bool) -> bool {
    let mut all = true;
    for probe in probes {
        all &= test(probe);
    }
    all
}
