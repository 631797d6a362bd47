//! One key.

use super::{Visit, cache_for};
use crate::cpu::{Cache, Simd};
use crate::kernel::{Kernel, Kernels, Usual, WithKernel, WithKernels, dispatch_narrow};
use crate::sizing::{Layout, Shape, Wide};

/// Visits one digest. The commonest shape is inlined into the caller, and the others cost a call.
#[inline(always)]
pub(crate) fn visit_one<V: Visit>(simd: Simd, shape: &Shape, mut visitor: V, digest: u64) -> bool {
    if V::IS_BARE {
        if let Some(usual) = Usual::of(simd).filter(|_| shape.is_one_split_probe()) {
            let probe = shape.locate::<Wide>(Layout::Split, 1, digest);
            return visitor.visit(usual.inline(), probe);
        }
        lay_out_aside();
    }
    // The call gets a copy of the shape. If a pointer into the filter escaped, a loop of inserts
    // could not keep the filter's fields in registers.
    let work = OneKey {
        shape: *shape,
        visitor,
        digest,
    };
    dispatch_narrow(simd, work)
}

/// Keeps the spills that a call needs out of the inlined path.
#[cold]
#[inline(always)]
fn lay_out_aside() {}

struct OneKey<V> {
    shape: Shape,
    visitor: V,
    digest: u64,
}

impl<V: Visit> WithKernels for OneKey<V> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernels: impl Kernels) -> bool {
        kernels.run(self.shape.layout, self)
    }
}

impl<V: Visit> WithKernel for OneKey<V> {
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
            count if V::STOPS_AT_A_MISS && matches!(cache_for::<V>(&shape), Some(Cache::L2)) => {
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
