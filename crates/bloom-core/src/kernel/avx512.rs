//! A line as one 512-bit vector.

use core::arch::x86_64::*;

use super::{Kernel, WithKernel};
use crate::memory::Line;

/// Made only in [`run`].
#[derive(Clone, Copy)]
struct Avx512;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
pub(super) fn run<W: WithKernel>(work: W) -> W::Output {
    work.run(Avx512)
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

impl Kernel for Avx512 {
    #[inline(always)]
    fn test(self, line: &Line, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX-512, and a line is 64 aligned bytes.
        unsafe {
            let words = _mm512_load_si512(line.0.as_ptr().cast());
            _mm512_testn_epi64_mask(words, self.mask(pattern)) == 0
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
