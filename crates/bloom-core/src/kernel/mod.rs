//! Testing and setting one probe's bits in one line, for each instruction set.
//!
//! These few lines are written on `core::arch` because the fastest forms have no portable
//! spelling: a rotate into a mask register on AVX-512, a gathering of signs on AVX2.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
mod scalar;
mod switch;

pub(crate) use scalar::OneBit;
pub(crate) use switch::Switch;

#[cfg(all(target_has_atomic = "64", not(loom)))]
use crate::atomic::SharedLine;
use crate::memory::Line;
use crate::{Level, Simd};

/// The meaning of a probe's pattern. A value of a vector kernel proves that the CPU can run it.
pub(crate) trait Kernel: Copy {
    /// Whether `line` has all the pattern's bits.
    fn test(self, line: &Line, pattern: u64) -> bool;

    /// 0 if [`test`](Self::test) passes. A vector's mask is cheaper to store than to make a `bool` of.
    #[inline(always)]
    fn misses(self, line: &Line, pattern: u64) -> u8 {
        u8::from(!self.test(line, pattern))
    }

    /// Sets the pattern's bits, and says whether `line` had them all before.
    fn set(self, line: &mut Line, pattern: u64) -> bool;

    /// The kernel to use on lines that are being prefetched from main memory.
    #[inline(always)]
    fn for_main_memory(self) -> impl Kernel {
        self
    }

    /// Reads a line that other threads may be writing. Each bit is as a relaxed load would give it.
    #[cfg(all(target_has_atomic = "64", not(loom)))]
    #[inline(always)]
    fn load_shared(self, line: &SharedLine) -> Line {
        line.load()
    }
}

/// Work that is written once and compiled for every kernel.
pub(crate) trait WithKernel {
    type Output;

    /// Must be `#[inline(always)]`, so that it is compiled with the kernel's CPU features.
    fn run(self, kernel: impl Kernel) -> Self::Output;
}

/// Runs `work` with the lines kernel for `simd`.
#[inline(always)]
pub(crate) fn dispatch<W: WithKernel>(simd: Simd, work: W) -> W::Output {
    match simd.level() {
        // SAFETY: `simd` proves that the CPU has the features of its level.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { avx512::run(work) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { avx2::run(work) },
        #[cfg(all(
            target_arch = "aarch64",
            target_feature = "neon",
            target_endian = "little"
        ))]
        Level::Neon => work.run(neon::Neon),
        Level::Portable | _ => scalar::run(work),
    }
}

/// Where a prefetch brings its line.
#[derive(Clone, Copy)]
pub(crate) enum Cache {
    /// Best for a line that is in L3.
    L1,
    /// Best for one in main memory: some CPUs have far more misses in flight here than at L1.
    L2,
}

impl Cache {
    /// Asks for the cache line at `address`, which need not be valid.
    #[inline(always)]
    pub(crate) fn prefetch<T>(self, address: *const T) {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: a prefetch never faults, and SSE is part of x86-64.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
            match self {
                Self::L1 => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
                Self::L2 => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
            }
        }
        #[cfg(all(target_arch = "aarch64", not(miri)))]
        // SAFETY: a prefetch never faults and changes no state.
        unsafe {
            use core::arch::asm;
            match self {
                Self::L1 => {
                    asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
                }
                Self::L2 => {
                    asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
                }
            }
        }
        let _ = address;
    }
}
