//! The AVX2 split-block kernel, in a form that inlines into the user's own loop.
//!
//! Intrinsics do not inline into code that was compiled without their CPU feature, but assembly
//! does. Each probe ends in `vzeroupper`, so that the SSE2 code around it runs at full speed.

use super::Kernel;
use crate::cpu::Avx2;
use crate::sizing::{SALTS, SPLIT_WORDS};
use crate::storage::Block;

#[derive(Clone, Copy)]
pub(super) struct Inline(pub(super) Avx2);

/// The salts, and the sign of each lane.
#[repr(C, align(64))]
struct Constants([u32; 8], [u32; 8]);

/// Says whether the 32 bytes at `$block` have the pattern's bits, after running the `$also` lines.
/// Those find the block in `ymm1`, and in `ymm0` how far below its lane's sign each bit lies.
///
/// It is not `pure`, which would let the compiler move it ahead of the test of the CPU.
macro_rules! probe {
    ($block:expr, $pattern:expr, [$($also:literal),*] $(, $option:ident)?) => {{
        let signs: u32;
        core::arch::asm!(
            "vmovd xmm0, {pattern:e}",
            "vpbroadcastd ymm0, xmm0",
            "vpmulld ymm0, ymm0, [{constants}]",
            "vpsrld ymm0, ymm0, 27",
            "vmovdqu ymm1, [{block}]",
            $($also,)*
            "vpsllvd ymm1, ymm1, ymm0",
            "vmovmskps {signs:e}, ymm1",
            "vzeroupper",
            pattern = in(reg) ($pattern >> 32) as u32,
            constants = in(reg) &Constants(SALTS, [1 << 31; 8]),
            block = in(reg) $block,
            signs = lateout(reg) signs,
            // `vzeroupper` changes them all, which matters to a caller that was compiled with AVX.
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(nostack, preserves_flags $(, $option)?),
        );
        signs == 0xff
    }};
}

impl Kernel<SPLIT_WORDS> for Inline {
    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX2. This reads only `block` and the constants.
        unsafe { probe!(block, pattern, [], readonly) }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        // SAFETY: as for `has`, and it writes only `block`.
        unsafe {
            probe!(
                block,
                pattern,
                [
                    "vmovdqa ymm2, [{constants} + 32]",
                    "vpsrlvd ymm2, ymm2, ymm0",
                    "vpor ymm2, ymm2, ymm1",
                    "vmovdqu [{block}], ymm2"
                ]
            )
        }
    }

    /// Scalar code, since the atomic writes that follow take their words from scalar registers.
    #[inline(always)]
    fn mask(self, pattern: u64) -> Block<SPLIT_WORDS> {
        super::Portable.mask(pattern)
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[super::SharedWord; SPLIT_WORDS], pattern: u64) -> bool {
        // SAFETY: as for `has`. It sees each bit of `words` as a relaxed load would.
        unsafe { probe!(words, pattern, [], readonly) }
    }
}
