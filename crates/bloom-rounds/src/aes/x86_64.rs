//! AES-NI, in its AVX encoding: the older one stalls Intel CPUs when it follows 256-bit code.
#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::{__m128i, _mm_xor_si128};

use super::Aes;

cpufeatures::new!(features, "aes", "avx");

/// Proof that the CPU has AES-NI and AVX.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hardware(());

impl Hardware {
    pub(crate) fn detect() -> Option<Self> {
        features::get().then_some(Self(()))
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
}
