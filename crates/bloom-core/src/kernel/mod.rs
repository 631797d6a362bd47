//! Testing and setting one probe's bits in one block, for each layout and instruction set.
//!
//! These few functions are written on `core::arch` because the fastest forms have no portable
//! spelling, such as shifting each lane's bit to its sign and gathering the signs.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod inline;
#[cfg(target_arch = "x86_64")]
mod locate_avx2;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
mod parity;
mod portable;
mod round;

pub(crate) use parity::{PARITY_COLUMNS, parities};
use portable::{OneBit, Portable};
pub(crate) use round::{Round, locate};

use crate::cpu::Simd;
use crate::sizing::{LINE_WORDS, Layout, SPLIT_WORDS};
use crate::storage::Block;
#[cfg(target_has_atomic = "64")]
use crate::storage::SharedWord;

/// Probes blocks of `N` words. Holding a vector kernel proves that the CPU can run it.
pub(crate) trait Kernel<const N: usize>: Copy {
    const LAYOUT: Layout = match N {
        SPLIT_WORDS => Layout::Split,
        _ => Layout::Lines,
    };

    /// Whether the kernel uses vectors. The code that calls it may then locate probes with them too.
    const IS_VECTOR: bool = true;

    /// Whether `block` has all the pattern's bits.
    fn has(self, block: &Block<N>, pattern: u64) -> bool;

    /// Sets the pattern's bits, and says whether `block` had them all before.
    fn set(self, block: &mut Block<N>, pattern: u64) -> bool;

    /// The block that has just the pattern's bits.
    #[inline(always)]
    fn mask(self, pattern: u64) -> Block<N> {
        let mut block = Block::EMPTY;
        self.set(&mut block, pattern);
        block
    }

    /// [`has`](Self::has) for a block that other threads may be writing.
    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; N], pattern: u64) -> bool {
        let load = |word: usize| words[word].load(core::sync::atomic::Ordering::Relaxed);
        self.has(
            &Block(core::array::from_fn(|word| load(word).to_ne_bytes())),
            pattern,
        )
    }

    /// Sets the pattern's bits in a shared block. Every word is written, even one that has its bits:
    /// a mispredicted test would cost more than the locked instruction that it saves.
    #[cfg(target_has_atomic = "64")]
    #[inline(always)]
    fn set_shared(self, words: &[SharedWord; N], pattern: u64) {
        for (word, bits) in words.iter().zip(self.mask(pattern).0) {
            word.fetch_or(
                u64::from_ne_bytes(bits),
                core::sync::atomic::Ordering::Relaxed,
            );
        }
    }
}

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
type UsualKernels = neon::Neon;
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
        inline::Inline(self.0)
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
