//! What the engine does with a key's probes, and where it expects to find their memory.

use crate::cpu::Cache;
use crate::kernel::Kernel;
use crate::sizing::{Probe, Shape};

/// Storage up to this size is assumed to stay in the L2 cache, where prefetching only costs time.
const CACHED_BYTES: u64 = 256 << 10;

/// Storage up to this size is assumed to stay in the L3 cache. There a probe made in vain costs less
/// than the mispredicted branch that would skip it.
pub(crate) const NEARBY_BYTES: u64 = 16 << 20;

/// The probes of one key.
pub(crate) trait Probes: Iterator<Item = Probe> + Clone {}

impl<P: Iterator<Item = Probe> + Clone> Probes for P {}

/// What to do with a key, in some storage. Mark the methods `#[inline(always)]`.
pub(crate) trait Visit {
    /// Whether a batch records each key's answer.
    const ANSWERS: bool = true;

    /// Whether one probe that misses proves a key absent, so that the later probes can be skipped.
    const STOPS_AT_A_MISS: bool = false;

    /// Whether a visit is little more than calls of the kernel, and so can be inlined into the user's
    /// loop. Other visits are compiled with the CPU's features, behind a call.
    const IS_BARE: bool = true;

    /// How many times larger the storage is than a plain table of the same shape. Prefetching
    /// depends on the storage's size.
    const SCALE: u64 = 1;

    /// Starts to fetch what a probe of `block` will need, where blocks are `N` words.
    fn prefetch<const N: usize>(&self, block: u64, into: Cache);

    /// Acts on all the probes of one key, and gives the call's answer for it.
    fn visit<const N: usize>(&mut self, kernel: impl Kernel<N>, probes: impl Probes) -> bool;
}

/// Where to prefetch the blocks that `V` visits, if anywhere.
#[inline(always)]
pub(super) fn cache_for<V: Visit>(shape: &Shape) -> Option<Cache> {
    match shape.byte_count() * V::SCALE {
        ..=CACHED_BYTES => None,
        bytes if bytes <= NEARBY_BYTES => Some(Cache::L1),
        _ => Some(Cache::L2),
    }
}

/// Whether `test` holds for every probe. All are tested, so there is no branch to mispredict.
#[inline(always)]
pub(super) fn every(probes: impl Probes, mut test: impl FnMut(Probe) -> bool) -> bool {
    let mut all = true;
    for probe in probes {
        all &= test(probe);
    }
    all
}
