//! AES-NI, in its AVX encoding: the older one stalls Intel CPUs when it follows 256-bit code.
#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::*;
use core::hint::black_box;

use bloom_core::cpu::{Level, Simd};
use bytemuck::cast;

use super::Aes;

cpufeatures::new!(features, "aes", "avx");
cpufeatures::new!(wide_features, "avx2", "vaes");

/// Proof that the CPU has AES-NI and AVX.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hardware {
    has_vaes: bool,
}

impl Hardware {
    pub(crate) fn detect() -> Option<Self> {
        features::get().then(|| Self {
            has_vaes: has_working_vaes(),
        })
    }
}

impl Aes for Hardware {
    type Block = __m128i;

    #[inline(always)]
    fn round(self, state: __m128i, key: __m128i) -> __m128i {
        let next;
        // SAFETY: `self` proves the features, and the instruction touches only its registers. It
        // is not marked `pure`, which would let the compiler move it ahead of the test for `self`.
        unsafe {
            asm!(
                "vaesenc {next}, {state}, {key}",
                next = lateout(xmm_reg) next,
                state = in(xmm_reg) state,
                key = in(xmm_reg) key,
                options(nomem, nostack, preserves_flags),
            );
        }
        next
    }

    #[inline(always)]
    fn xor(self, a: __m128i, b: __m128i) -> __m128i {
        // SAFETY: this file is compiled only for targets with SSE2.
        unsafe { _mm_xor_si128(a, b) }
    }

    /// In eight instructions, where the compiler takes fourteen.
    #[inline(always)]
    fn load_short(self, key: &[u8]) -> __m128i {
        assert!(key.len() >= 4);
        let block;
        // SAFETY: `self` proves AVX. The first two reads are of 4 bytes that end within the key. The
        // third is of its last 8 bytes if it has more than 8, and otherwise of `zeros`.
        unsafe {
            asm!(
                "lea {tail}, [{key} + {length} - 8]",
                "cmp {length}, {head_end}",
                "cmovbe {tail}, {zeros}",
                "cmovb {head_end}, {length}",
                "vmovd {block}, [{key}]",
                "vpinsrd {block}, {block}, [{key} + {head_end} - 4], 1",
                "vmovhps {block}, {block}, [{tail}]",
                block = out(xmm_reg) block,
                key = in(reg) key.as_ptr(),
                length = in(reg) key.len(),
                zeros = in(reg) &0_u64,
                head_end = inout(reg) 8_usize => _,
                tail = out(reg) _,
                options(readonly, nostack),
            );
        }
        block
    }

    #[inline(always)]
    fn encrypt_words<const ROUNDS: usize>(
        self,
        simd: Simd,
        key: __m128i,
        words: &mut [u64],
    ) -> &mut [u64] {
        let has_avx2 = matches!(simd.level(), Level::Avx2 | Level::Avx512);
        if words.len() < 4 || !has_avx2 || !self.has_vaes {
            return words;
        }
        let (fours, rest) = words.as_chunks_mut();
        // SAFETY: `has_vaes` proves the features.
        unsafe { encrypt_fours::<ROUNDS>(key, fours) };
        rest
    }
}

/// QEMU 7.2 announces VAES, but computes the upper half of a vector from the lower one. Trusting it
/// would give a batch other hashes than single calls, and so lose keys.
fn has_working_vaes() -> bool {
    wide_features::get() && {
        let mut fours = black_box([[0, 0, 1, 1]]);
        // SAFETY: the features were just detected.
        unsafe { encrypt_fours::<1>(cast(0_u128), &mut fours) };
        fours[0][0] != fours[0][2]
    }
}

/// # Safety
///
/// The CPU must have VAES too. With that in `target_feature`, this could not inline into a filter's
/// loop.
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn encrypt_fours<const ROUNDS: usize>(key: __m128i, fours: &mut [[u64; 4]]) {
    let (key, zero) = (_mm256_broadcastsi128_si256(key), _mm256_setzero_si256());
    for four in fours {
        let mut even = _mm256_unpacklo_epi64(cast(*four), zero);
        let mut odd = _mm256_unpackhi_epi64(cast(*four), zero);
        for _ in 0..ROUNDS {
            // SAFETY: the caller vouches for VAES, and the instructions touch only their registers.
            // As in `round`, they must not be marked `pure`.
            unsafe {
                asm!(
                    "vaesenc {even}, {even}, {key}",
                    "vaesenc {odd}, {odd}, {key}",
                    even = inout(ymm_reg) even,
                    odd = inout(ymm_reg) odd,
                    key = in(ymm_reg) key,
                    options(nomem, nostack, preserves_flags),
                );
            }
        }
        *four = cast(_mm256_unpacklo_epi64(even, odd));
    }
}
