//! A cache line as one 512-bit vector. A split block has only 256 bits, and takes the AVX2 kernel.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::operations::Kernel;
use crate::cpu::{Avx512, Simd};
use crate::sizing::{LINE_WORDS, SPLIT_WORDS};
use crate::storage::{Block, SharedWord};

impl Kernel<SPLIT_WORDS> for Avx512 {
    #[inline(always)]
    fn simd(self) -> Simd {
        Self::simd(self)
    }

    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        self.avx2().has(block, pattern)
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        self.avx2().set(block, pattern)
    }

    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; SPLIT_WORDS], pattern: u64) -> bool {
        self.avx2().has_shared(words, pattern)
    }
}

/// Each byte of `pattern` picks a bit of one word. A rotate takes its count modulo 64 by itself.
#[inline(always)]
fn line_mask(_: Avx512, pattern: u64) -> __m512i {
    // SAFETY: the token proves AVX-512.
    unsafe {
        let bits = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(pattern as i64));
        _mm512_rolv_epi64(_mm512_set1_epi64(1), bits)
    }
}

impl Kernel<LINE_WORDS> for Avx512 {
    #[inline(always)]
    fn simd(self) -> Simd {
        Self::simd(self)
    }

    #[inline(always)]
    fn has(self, block: &Block<LINE_WORDS>, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_testn_epi64_mask(cast(*block), line_mask(self, pattern)) == 0 }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<LINE_WORDS>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        // SAFETY: `self` proves AVX-512.
        *block = cast(unsafe { _mm512_or_si512(cast(*block), line_mask(self, pattern)) });
        had_all
    }

    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; LINE_WORDS], pattern: u64) -> bool {
        self.avx2().has_shared(words, pattern)
    }
}
