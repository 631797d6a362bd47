//! One key.

use super::{Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::kernel::{Kernel, Usual, WithKernel, dispatch};
use crate::sizing::{Layout, Shape, Wide};

/// Visits one digest. The commonest shape is inlined into the caller, and the others cost a call.
#[inline(always)]
pub(crate) fn visit_one<V: Visit>(simd: Simd, shape: &Shape, mut visitor: V, digest: u64) -> bool {
    match Usual::of(simd) {
        Some(usual) if shape.is_one_split_probe() => {
            let probe = shape.locate::<Wide>(Layout::Split, 1, digest);
            visitor.visit(usual.inline(), probe)
        }
        // The call gets a copy of the shape. If a pointer into the filter escaped, a loop of inserts
        // could not keep the filter's fields in registers.
        _ => visit_any(simd, &{ *shape }, visitor, digest),
    }
}

#[inline(always)]
fn visit_any<V: Visit>(simd: Simd, shape: &Shape, visitor: V, digest: u64) -> bool {
    let work = OneKey {
        shape,
        visitor,
        digest,
    };
    dispatch(simd.narrowed(), (shape.layout, work))
}

struct OneKey<'a, V> {
    shape: &'a Shape,
    visitor: V,
    digest: u64,
}

impl<V: Visit> WithKernel for OneKey<'_, V> {
    type Output = bool;

    #[inline(always)]
    fn run<const N: usize, K: Kernel<N>>(mut self, kernel: K) -> bool {
        let (shape, digest) = (self.shape, self.digest);
        let probes = |count| shape.locate::<Wide>(K::LAYOUT, count, digest);
        match shape.probes as usize {
            1 => self.visitor.visit(kernel, probes(1)),
            // Two cache misses overlap. Even in main memory, stopping at the first would save absent
            // keys less than its mispredictions would cost the others.
            2 => self.visitor.visit(kernel, probes(2)),
            count if V::STOPS_AT_A_MISS && matches!(cache_for::<V>(shape), Some(Cache::L2)) => {
                for probe in probes(count) {
                    if !self.visitor.visit(kernel, core::iter::once(probe)) {
                        return false;
                    }
                }
                true
            }
            count => self.visitor.visit(kernel, probes(count)),
        }
    }
}
