//! A split block as one 256-bit vector, and a cache line as two.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::operations::Kernel;
use crate::cpu::{Avx2, Simd};
use crate::sizing::{LINE_WORDS, SALTS, SPLIT_WORDS};
use crate::storage::Block;
#[cfg(not(loom))]
use crate::storage::SharedWord;

/// For each lane of a split block, how far below its sign the pattern's bit lies.
#[inline(always)]
fn split_depths(_: Avx2, pattern: u64) -> __m256i {
    // SAFETY: the token proves AVX2.
    unsafe {
        let top = _mm256_set1_epi32((pattern >> 32) as i32);
        _mm256_srli_epi32::<27>(_mm256_mullo_epi32(top, cast(SALTS)))
    }
}

impl Kernel<SPLIT_WORDS> for Avx2 {
    #[inline(always)]
    fn simd(self) -> Simd {
        Self::simd(self)
    }

    /// Shifts each lane's bit up to its sign, where one instruction collects them.
    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let signs = _mm256_sllv_epi32(cast(*block), split_depths(self, pattern));
            _mm256_movemask_ps(_mm256_castsi256_ps(signs)) == 0xff
        }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        // SAFETY: `self` proves AVX2.
        *block = cast(unsafe {
            let mask = _mm256_srlv_epi32(_mm256_set1_epi32(i32::MIN), split_depths(self, pattern));
            _mm256_or_si256(cast(*block), mask)
        });
        had_all
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; SPLIT_WORDS], pattern: u64) -> bool {
        // SAFETY: `self` proves AVX2.
        let block: Block<SPLIT_WORDS> = cast(unsafe { load_shared(words) });
        self.has(&block, pattern)
    }
}

/// Each byte of `pattern`, modulo 64, as a word.
#[inline(always)]
fn line_bits(_: Avx2, pattern: u64) -> [__m256i; 2] {
    // SAFETY: the token proves AVX2.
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

impl Kernel<LINE_WORDS> for Avx2 {
    #[inline(always)]
    fn simd(self) -> Simd {
        Self::simd(self)
    }

    #[inline(always)]
    fn has(self, block: &Block<LINE_WORDS>, pattern: u64) -> bool {
        let [low, high]: [__m256i; 2] = cast(*block);
        // Modulo 64, the complement of a bit's number is its distance from the sign.
        let depths = line_bits(self, !pattern);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let signs = _mm256_and_si256(
                _mm256_sllv_epi64(low, depths[0]),
                _mm256_sllv_epi64(high, depths[1]),
            );
            _mm256_movemask_pd(_mm256_castsi256_pd(signs)) == 0b1111
        }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<LINE_WORDS>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        let ([low, high], bits): ([__m256i; 2], _) = (cast(*block), line_bits(self, pattern));
        // SAFETY: `self` proves AVX2.
        *block = cast(unsafe {
            let one = _mm256_set1_epi64x(1);
            [
                _mm256_or_si256(low, _mm256_sllv_epi64(one, bits[0])),
                _mm256_or_si256(high, _mm256_sllv_epi64(one, bits[1])),
            ]
        });
        had_all
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; LINE_WORDS], pattern: u64) -> bool {
        let (halves, _) = words.as_chunks();
        // SAFETY: `self` proves AVX2.
        let block: Block<LINE_WORDS> =
            cast(unsafe { [load_shared(&halves[0]), load_shared(&halves[1])] });
        self.has(&block, pattern)
    }
}

/// Rust has no atomic vector load, and scalar ones double the time of a lookup.
#[cfg(not(loom))]
#[target_feature(enable = "avx2")]
#[inline]
fn load_shared(words: &[SharedWord; 4]) -> __m256i {
    let vector;
    // SAFETY: reads the 32 bytes of `words`, and sees each bit as a relaxed load would.
    unsafe {
        core::arch::asm!(
            "vmovdqu {vector}, [{words}]",
            words = in(reg) words,
            vector = out(ymm_reg) vector,
            options(nostack, readonly, preserves_flags),
        );
    }
    vector
}
