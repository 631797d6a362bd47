//! XXH3 of four or eight integers at once. The compiler finds this code only in long loops, and a
//! filter hashes eight keys at a time.
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bloom_core::cpu::{Level, Simd};
use bytemuck::cast;

use super::short::{Masks, PRIME_MX2};

/// Hashes as many words as fill whole vectors at the level `simd`, and returns the other words.
#[inline(always)]
pub(super) fn hash_words<'a>(simd: Simd, masks: &Masks, words: &'a mut [u64]) -> &'a mut [u64] {
    match simd.level() {
        Level::Avx512 if words.len() >= 8 => {
            let (eights, rest) = words.as_chunks_mut();
            // SAFETY: `simd` proves AVX-512 F and DQ.
            unsafe { hash_eights(masks.to_8, eights) };
            rest
        }
        Level::Avx2 if words.len() >= 4 => {
            let (fours, rest) = words.as_chunks_mut();
            // SAFETY: `simd` proves AVX2.
            unsafe { hash_fours(masks.to_8, fours) };
            rest
        }
        _ => words,
    }
}

/// XXH3's method for keys of 4 to 8 bytes, on keys of exactly 8.
#[target_feature(enable = "avx512f,avx512dq")]
#[inline]
fn hash_eights(mask: u64, eights: &mut [[u64; 8]]) {
    let all = |word: u64| _mm512_set1_epi64(word as i64);
    let xor = _mm512_xor_si512;
    for eight in eights {
        let hash = xor(_mm512_rol_epi64::<32>(cast(*eight)), all(mask));
        let rotated = xor(_mm512_rol_epi64::<49>(hash), _mm512_rol_epi64::<24>(hash));
        let hash = _mm512_mullo_epi64(xor(hash, rotated), all(PRIME_MX2));
        let shifted = _mm512_add_epi64(_mm512_srli_epi64::<35>(hash), all(8));
        let hash = _mm512_mullo_epi64(xor(hash, shifted), all(PRIME_MX2));
        *eight = cast(xor(hash, _mm512_srli_epi64::<28>(hash)));
    }
}

/// The same in AVX2, which has neither a rotate nor a product of 64 bits.
#[target_feature(enable = "avx2")]
#[inline]
fn hash_fours(mask: u64, fours: &mut [[u64; 4]]) {
    let (all, xor) = (
        |word: u64| _mm256_set1_epi64x(word as i64),
        _mm256_xor_si256,
    );
    let multiply = |hash| {
        let crossed = _mm256_add_epi64(
            _mm256_mul_epu32(hash, all(PRIME_MX2 >> 32)),
            _mm256_mul_epu32(_mm256_srli_epi64::<32>(hash), all(PRIME_MX2)),
        );
        let low = _mm256_mul_epu32(hash, all(PRIME_MX2));
        _mm256_add_epi64(low, _mm256_slli_epi64::<32>(crossed))
    };
    for four in fours {
        let hash = xor(
            _mm256_shuffle_epi32::<0b10_11_00_01>(cast(*four)),
            all(mask),
        );
        let rotated = xor(
            _mm256_or_si256(_mm256_slli_epi64::<49>(hash), _mm256_srli_epi64::<15>(hash)),
            _mm256_or_si256(_mm256_slli_epi64::<24>(hash), _mm256_srli_epi64::<40>(hash)),
        );
        let hash = multiply(xor(hash, rotated));
        let shifted = _mm256_add_epi64(_mm256_srli_epi64::<35>(hash), all(8));
        let hash = multiply(xor(hash, shifted));
        *four = cast(xor(hash, _mm256_srli_epi64::<28>(hash)));
    }
}
