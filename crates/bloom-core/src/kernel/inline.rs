//! The AVX2 split-block kernel, in a form that inlines into the user's own loop.
//!
//! Intrinsics do not inline into code that was compiled without their CPU feature, but assembly
//! does. This works on 128-bit halves, which leaves the upper halves of the registers clean, so the
//! SSE2 code around it needs no `vzeroupper`.

use core::arch::{asm, x86_64::*};

use bytemuck::cast;

use super::Kernel;
use crate::cpu::Avx2;
use crate::sizing::{SALTS, SPLIT_WORDS};
use crate::storage::Block;

#[derive(Clone, Copy)]
pub(super) struct Inline(pub(super) Avx2);

type Halves = [__m128i; 2];

/// Applies an instruction of three operands to both halves.
macro_rules! on_halves {
    ($token:expr, $instruction:literal, $left:expr, $right:expr) => {{
        let (_, left, right): (Avx2, Halves, Halves) = ($token, $left, $right);
        let (low, high): (__m128i, __m128i);
        // SAFETY: the token proves AVX2, and the instructions touch only their operands.
        unsafe {
            asm!(
                concat!($instruction, " {}, {}, {}"),
                lateout(xmm_reg) low, in(xmm_reg) left[0], in(xmm_reg) right[0],
                options(pure, nomem, nostack, preserves_flags),
            );
            asm!(
                concat!($instruction, " {}, {}, {}"),
                lateout(xmm_reg) high, in(xmm_reg) left[1], in(xmm_reg) right[1],
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        [low, high]
    }};
}

impl Inline {
    #[inline(always)]
    fn depths(self, pattern: u64) -> Halves {
        // SAFETY: SSE2 is part of x86-64.
        let top = unsafe { _mm_set1_epi32((pattern >> 32) as i32) };
        let [low, high] = on_halves!(self.0, "vpmulld", [top, top], cast(SALTS));
        // SAFETY: as above.
        unsafe { [_mm_srli_epi32::<27>(low), _mm_srli_epi32::<27>(high)] }
    }
}

impl Kernel<SPLIT_WORDS> for Inline {
    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        let [low, high] = on_halves!(self.0, "vpsllvd", cast(*block), self.depths(pattern));
        // SAFETY: SSE2 is part of x86-64.
        unsafe { _mm_movemask_ps(_mm_castsi128_ps(_mm_and_si128(low, high))) == 0b1111 }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        let (had_all, [low, high]): (_, Halves) = (self.has(block, pattern), cast(*block));
        let mask = on_halves!(self.0, "vpsrlvd", cast([i32::MIN; 8]), self.depths(pattern));
        // SAFETY: SSE2 is part of x86-64.
        *block = cast(unsafe { [_mm_or_si128(low, mask[0]), _mm_or_si128(high, mask[1])] });
        had_all
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[super::SharedWord; SPLIT_WORDS], pattern: u64) -> bool {
        let (low, high): (__m128i, __m128i);
        // SAFETY: `self` proves AVX2. This reads the 32 bytes of `words`, and sees each bit as a
        // relaxed load would.
        unsafe {
            asm!(
                "vmovdqu {low}, [{words}]",
                "vmovdqu {high}, [{words} + 16]",
                words = in(reg) words,
                low = out(xmm_reg) low,
                high = out(xmm_reg) high,
                options(nostack, readonly, preserves_flags),
            );
        }
        self.has(&cast([low, high]), pattern)
    }
}
