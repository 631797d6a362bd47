//! A line as two 256-bit vectors.

use core::arch::x86_64::*;

use super::{Kernel, WithKernel, avx512::Avx512};
use crate::memory::Line;

/// Made only in [`run`], or from the proof of AVX-512, which includes AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl From<Avx512> for Avx2 {
    #[inline(always)]
    fn from(_: Avx512) -> Self {
        Self(())
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
#[inline]
pub(super) fn run<W: WithKernel>(work: W) -> W::Output {
    work.run(Avx2(()))
}

impl Avx2 {
    /// Each byte of `pattern`, modulo 64, as a word.
    #[inline(always)]
    fn counts(self, pattern: u64) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let bits = _mm256_and_si256(_mm256_set1_epi64x(pattern as i64), _mm256_set1_epi8(63));
            // Picks one byte for each word; the negative bytes above it select zero.
            let low = _mm256_setr_epi64x(-256, -256 + 1, -256 + 2, -256 + 3);
            let high = _mm256_add_epi64(low, _mm256_set1_epi64x(4));
            [
                _mm256_shuffle_epi8(bits, low),
                _mm256_shuffle_epi8(bits, high),
            ]
        }
    }
}

/// Rust has no atomic vector load, and eight scalar ones double the time of a lookup.
#[cfg(not(any(loom, miri)))]
#[target_feature(enable = "avx2")]
#[inline]
fn load_shared(line: &super::SharedLine) -> Line {
    let (low, high): (__m256i, __m256i);
    // SAFETY: reads the 64 aligned bytes of `line`, and sees each bit as an atomic load would.
    unsafe {
        core::arch::asm!(
            "vmovdqa {low}, [{line}]",
            "vmovdqa {high}, [{line} + 32]",
            line = in(reg) line,
            low = out(ymm_reg) low,
            high = out(ymm_reg) high,
            options(nostack, readonly, preserves_flags),
        );
    }
    bytemuck::cast([low, high])
}

impl Kernel for Avx2 {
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

    /// Shifts each word's bit up to its sign, where one instruction collects them.
    #[inline(always)]
    fn misses(self, line: &Line, pattern: u64) -> u8 {
        let [low, high]: [__m256i; 2] = bytemuck::cast(*line);
        // Modulo 64, the complement of a bit's number is 63 minus it.
        let to_sign = self.counts(!pattern);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let both = _mm256_and_si256(
                _mm256_sllv_epi64(low, to_sign[0]),
                _mm256_sllv_epi64(high, to_sign[1]),
            );
            _mm256_movemask_pd(_mm256_castsi256_pd(both)) as u8 ^ 0b1111
        }
    }

    #[inline(always)]
    fn set(self, line: &mut Line, pattern: u64) -> bool {
        let had_all = self.test(line, pattern);
        let halves: &mut [__m256i; 2] = bytemuck::cast_mut(line);
        for (half, bits) in halves.iter_mut().zip(self.counts(pattern)) {
            // SAFETY: `self` proves AVX2.
            *half =
                unsafe { _mm256_or_si256(*half, _mm256_sllv_epi64(_mm256_set1_epi64x(1), bits)) };
        }
        had_all
    }
}
