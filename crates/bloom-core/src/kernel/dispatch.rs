//! Choosing the kernel for a CPU and a layout, once for a whole piece of work.

use super::operations::Kernel;
use super::portable::{OneBit, Portable};
use crate::cpu::Simd;
use crate::sizing::{LINE_WORDS, Layout, SPLIT_WORDS};

/// The kernels of one instruction set.
pub(crate) trait Kernels: Kernel<SPLIT_WORDS> + Kernel<LINE_WORDS> {
    /// Runs `work` with the kernel for `layout`.
    #[inline(always)]
    fn run<W: WithKernel>(self, layout: Layout, work: W) -> W::Output {
        match layout {
            Layout::Split => work.run::<SPLIT_WORDS, _>(self),
            Layout::Lines => work.run::<LINE_WORDS, _>(self),
            Layout::Classic => work.run(OneBit),
        }
    }
}

impl<K: Kernel<SPLIT_WORDS> + Kernel<LINE_WORDS>> Kernels for K {}

/// Work that is written once and compiled for every kernel.
pub(crate) trait WithKernel {
    type Output;

    /// Must be `#[inline(always)]`, so that it is compiled with the kernel's CPU features.
    fn run<const N: usize, K: Kernel<N>>(self, kernel: K) -> Self::Output;
}

/// Work that needs the kernels of several layouts.
pub(crate) trait WithKernels {
    type Output;

    /// Must be `#[inline(always)]`, as for [`WithKernel::run`].
    fn run(self, kernels: impl Kernels) -> Self::Output;
}

impl<W: WithKernel> WithKernels for (Layout, W) {
    type Output = W::Output;

    #[inline(always)]
    fn run(self, kernels: impl Kernels) -> W::Output {
        kernels.run(self.0, self.1)
    }
}

/// Runs `work` with the fastest kernels that `simd` allows, compiled with their CPU features.
#[inline(always)]
pub(crate) fn dispatch<W: WithKernels>(simd: Simd, work: W) -> W::Output {
    match Usual::of(simd) {
        Some(usual) => usual.run(work),
        None => run_portable(work),
    }
}

/// Kept out of line, so that the rarely used portable code does not swell every caller.
#[inline(never)]
fn run_portable<W: WithKernels>(work: W) -> W::Output {
    work.run(Portable)
}

#[cfg(target_arch = "x86_64")]
type UsualKernels = crate::cpu::Avx2;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
type UsualKernels = super::neon::Neon;
#[cfg(not(any(
    target_arch = "x86_64",
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    )
)))]
type UsualKernels = Portable;

/// The kernels that nearly every CPU of this architecture can run: AVX2 on x86-64, NEON on AArch64.
/// Only these get code that is specialised for a number of probes.
#[derive(Clone, Copy)]
pub(crate) struct Usual(UsualKernels);

impl Usual {
    /// Like [`run`](Self::run), but with AVX-512 if `simd` has it. This compiles `work` a second
    /// time, which pays only for a batch: integer keys then take a third to a half less time on Zen
    /// 5.
    #[inline(always)]
    pub(crate) fn run_widest<W: WithKernels>(self, simd: Simd, work: W) -> W::Output {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.avx512() {
            return avx512.enable(
                #[inline(always)]
                || work.run(avx512),
            );
        }
        let _ = simd;
        self.run(work)
    }
}

#[cfg(target_arch = "x86_64")]
impl Usual {
    #[inline(always)]
    pub(crate) fn of(simd: Simd) -> Option<Self> {
        simd.avx2().map(Self)
    }

    #[inline(always)]
    pub(crate) fn run<W: WithKernels>(self, work: W) -> W::Output {
        self.0.enable(
            #[inline(always)]
            || work.run(self.0),
        )
    }

    /// Kernels that inline into code that was compiled with no CPU features.
    #[inline(always)]
    pub(crate) fn inline(self) -> impl Kernels {
        super::inline::Inline(self.0)
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Usual {
    #[inline(always)]
    pub(crate) fn of(simd: Simd) -> Option<Self> {
        (simd.level() == UsualKernels::LEVEL).then_some(Self(UsualKernels {}))
    }

    #[inline(always)]
    pub(crate) fn run<W: WithKernels>(self, work: W) -> W::Output {
        work.run(self.0)
    }

    #[inline(always)]
    pub(crate) fn inline(self) -> impl Kernels {
        self.0
    }
}
