//! Taking one digest through its probes.

use core::iter::once;

use super::visit::{Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::kernel::{Kernel, Kernels, Usual, WithKernel, WithKernels, dispatch};
use crate::sizing::{LINE_WORDS, Layout, Probe, SPLIT_WORDS, Shape};

/// Visits one digest. A key with one probe is inlined into the caller, and others cost a call.
#[inline(always)]
pub(crate) fn visit_one<V: Visit>(simd: Simd, shape: &Shape, mut visitor: V, digest: u64) -> bool {
    if V::IS_BARE {
        if let Some(usual) = Usual::of(simd) {
            if let Some(blocks) = shape.lone_probe_blocks() {
                let probe = Probe::drawn(Layout::Split, digest, blocks);
                return visitor.visit::<SPLIT_WORDS>(usual.inline(), once(probe));
            }
            if (shape.layout, shape.probes) == (Layout::Lines, 1) {
                let probe = Probe::drawn(Layout::Lines, digest, shape.lines);
                return visitor.visit::<LINE_WORDS>(usual.inline(), once(probe));
            }
        }
        lay_out_aside();
    }
    // Inserts pass a copy of the shape. A pointer into the filter would stop the compiler from
    // keeping the filter's fields in registers during a loop of inserts.
    let copy = *shape;
    let key = OneKey {
        shape: if V::STOPS_AT_A_MISS { shape } else { &copy },
        visitor,
        digest,
    };
    // Each of the usual shapes has a function of its own, too short to need a stack frame.
    match (Usual::of(simd), shape.layout, shape.probes) {
        (Some(usual), Layout::Split, 1) if !V::IS_BARE => usual.run(Few::<_, SPLIT_WORDS, 1>(key)),
        (Some(usual), Layout::Lines, 1) if !V::IS_BARE => usual.run(Few::<_, LINE_WORDS, 1>(key)),
        (Some(usual), Layout::Split, 2) => usual.run(Few::<_, SPLIT_WORDS, 2>(key)),
        (Some(usual), Layout::Lines, 2) => usual.run(Few::<_, LINE_WORDS, 2>(key)),
        _ => dispatch(simd, (shape.layout, key)),
    }
}

/// Calling this empty, cold function tells the compiler that a branch is unlikely. That keeps
/// register spills out of the inlined branch.
#[cold]
#[inline(always)]
fn lay_out_aside() {}

struct OneKey<'a, V> {
    shape: &'a Shape,
    visitor: V,
    digest: u64,
}

/// A key with one or two probes, which are visited with no branch between them. Two cache misses
/// overlap, so stopping at the first would save absent keys less than its mispredictions would cost.
struct Few<'a, V, const N: usize, const PROBES: usize>(OneKey<'a, V>);

impl<V: Visit, const N: usize, const PROBES: usize> WithKernels for Few<'_, V, N, PROBES> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernels: impl Kernels) -> bool {
        let Self(mut key) = self;
        let probes = |layout| key.shape.locate(layout, PROBES, key.digest);
        match N {
            SPLIT_WORDS => key
                .visitor
                .visit::<SPLIT_WORDS>(kernels, probes(Layout::Split)),
            _ => key
                .visitor
                .visit::<LINE_WORDS>(kernels, probes(Layout::Lines)),
        }
    }
}

impl<V: Visit> WithKernel for OneKey<'_, V> {
    type Output = bool;

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(mut self, kernel: K) -> bool {
        let shape = self.shape;
        let probes = shape.locate(K::LAYOUT, shape.probes as usize, self.digest);
        if !(V::STOPS_AT_A_MISS && matches!(cache_for::<V>(shape), Some(Cache::L2))) {
            return self.visitor.visit(kernel, probes);
        }
        for probe in probes {
            if !self.visitor.visit(kernel, once(probe)) {
                return false;
            }
        }
        true
    }
}
