//! A line as one 512-bit vector.

use core::arch::{asm, x86_64::*};

use super::{Kernel, WithKernel, avx2::Avx2};
use crate::memory::Line;

/// Made only in [`run`].
#[derive(Clone, Copy)]
pub(super) struct Avx512(());

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
pub(super) fn run<W: WithKernel>(work: W) -> W::Output {
    work.run(Avx512(()))
}

/// [`Kernel::test`] in a form that inlines into callers compiled without AVX-512, which intrinsics
/// do not. It keeps to registers that SSE code cannot see, so no `vzeroupper` has to follow.
///
/// # Safety
///
/// The CPU must have AVX-512.
#[inline(always)]
pub(super) unsafe fn test_inline(line: &Line, pattern: u64) -> bool {
    let missing: u32;
    // SAFETY: the caller vouches for the CPU. This reads its two pointers, and declares what it changes.
    unsafe {
        asm!(
            "vmovq xmm16, {pattern}",
            "vpmovzxbq zmm16, xmm16",
            "vpbroadcastq zmm17, [{one}]",
            "vprolvq zmm16, zmm17, zmm16",
            "vptestnmq k1, zmm16, [{line}]",
            "kmovb {missing:e}, k1",
            pattern = in(reg) pattern,
            one = in(reg) &1u64,
            line = in(reg) line,
            missing = lateout(reg) missing,
            out("zmm16") _, out("zmm17") _, out("k1") _,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    missing == 0
}

/// The effect of [`Kernel::set`], in the manner of [`test_inline`].
///
/// # Safety
///
/// The CPU must have AVX-512.
#[inline(always)]
pub(super) unsafe fn set_inline(line: &mut Line, pattern: u64) -> bool {
    let missing: u32;
    // SAFETY: the caller vouches for the CPU. This writes only `line` and what it declares.
    unsafe {
        asm!(
            "vmovq xmm16, {pattern}",
            "vpmovzxbq zmm16, xmm16",
            "vpbroadcastq zmm17, [{one}]",
            "vprolvq zmm16, zmm17, zmm16",
            "vmovdqa64 zmm17, [{line}]",
            "vptestnmq k1, zmm16, zmm17",
            "vporq zmm16, zmm16, zmm17",
            "vmovdqa64 [{line}], zmm16",
            "kmovb {missing:e}, k1",
            pattern = in(reg) pattern,
            one = in(reg) &1u64,
            line = in(reg) line,
            missing = lateout(reg) missing,
            out("zmm16") _, out("zmm17") _, out("k1") _,
            options(nostack, preserves_flags),
        );
    }
    missing == 0
}

impl Avx512 {
    /// A rotate takes its count modulo 64 by itself.
    #[inline(always)]
    fn mask(self, pattern: u64) -> __m512i {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let bits = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(pattern as i64));
            _mm512_rolv_epi64(_mm512_set1_epi64(1), bits)
        }
    }
}

/// Rust has no atomic vector load, and eight scalar ones double the time of a lookup.
#[cfg(not(any(loom, miri)))]
#[target_feature(enable = "avx512f")]
#[inline]
fn load_shared(line: &super::SharedLine) -> Line {
    let words: __m512i;
    // SAFETY: reads the 64 aligned bytes of `line`, and sees each bit as an atomic load would.
    unsafe {
        core::arch::asm!(
            "vmovdqa64 {words}, [{line}]",
            line = in(reg) line,
            words = out(zmm_reg) words,
            options(nostack, readonly, preserves_flags),
        );
    }
    // SAFETY: any 64 bytes are a line.
    unsafe { core::mem::transmute::<__m512i, Line>(words) }
}

impl Kernel for Avx512 {
    /// On Zen 4 such a line takes 7.3 ns if it is read with one load, and 4.8 ns in two halves.
    #[inline(always)]
    fn for_main_memory(self) -> impl Kernel {
        Avx2::from(self)
    }

    #[cfg(not(any(loom, miri)))]
    #[inline(always)]
    fn load_shared(self, line: &super::SharedLine) -> Line {
        // SAFETY: `self` proves the feature.
        unsafe { load_shared(line) }
    }

    #[inline(always)]
    fn test(self, line: &Line, pattern: u64) -> bool {
        self.misses(line, pattern) == 0
    }

    #[inline(always)]
    fn misses(self, line: &Line, pattern: u64) -> u8 {
        // SAFETY: `self` proves AVX-512, and a line is 64 aligned bytes.
        unsafe {
            let words = _mm512_load_si512(line.0.as_ptr().cast());
            _mm512_testn_epi64_mask(words, self.mask(pattern))
        }
    }

    #[inline(always)]
    fn set(self, line: &mut Line, pattern: u64) -> bool {
        let had_all = self.test(line, pattern);
        let words = line.0.as_mut_ptr().cast();
        // SAFETY: `self` proves AVX-512, and a line is 64 aligned bytes.
        unsafe {
            _mm512_store_si512(
                words,
                _mm512_or_si512(_mm512_load_si512(words), self.mask(pattern)),
            );
        }
        had_all
    }
}
