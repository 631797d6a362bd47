//! The AVX2 kernels, in a form that inlines into the user's own loop.
//!
//! Intrinsics do not inline into code that was compiled without their CPU feature, but assembly
//! does. Each probe shifts its bits to the signs of their lanes, as in `avx2.rs`.

use super::operations::Kernel;
use super::portable::Portable;
use crate::cpu::Avx2;
use crate::sizing::{LINE_WORDS, SALTS, SPLIT_WORDS};
use crate::storage::Block;
#[cfg(not(loom))]
use crate::storage::SharedWord;

#[derive(Clone, Copy)]
pub(super) struct Inline(pub(super) Avx2);

#[repr(C, align(32))]
struct Vectors<T>(T);

/// Runs the instructions, and gives the signs that they leave in `{signs}`. It ends in `vzeroupper`,
/// so that the SSE2 code around it runs at full speed.
///
/// It is not `pure`, which would let the compiler move it ahead of the test of the CPU.
macro_rules! probe {
    ($block:expr, $pattern:expr, $constants:expr, [$($instruction:literal),*] $(, $option:ident)?) => {{
        let signs: u32;
        core::arch::asm!(
            "/* {constants} */",
            $($instruction,)*
            "vzeroupper",
            pattern = in(reg) $pattern,
            constants = in(reg) &const { Vectors($constants) },
            block = in(reg) $block,
            signs = lateout(reg) signs,
            // `vzeroupper` changes them all, which matters to a caller that was compiled with AVX.
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(nostack, preserves_flags $(, $option)?),
        );
        signs
    }};
}

/// Whether a split block has the pattern's bits. The `$also` instructions find the block in `ymm1`,
/// and in `ymm0` how far below its lane's sign each bit lies.
macro_rules! probe_split {
    ($block:expr, $pattern:expr, [$($also:literal),*] $(, $option:ident)?) => {
        probe!($block, ($pattern >> 32) as u32, [SALTS, [1 << 31; 8]], [
            "vmovd xmm0, {pattern:e}",
            "vpbroadcastd ymm0, xmm0",
            "vpmulld ymm0, ymm0, [{constants}]",
            "vpsrld ymm0, ymm0, 27",
            "vmovdqu ymm1, [{block}]",
            $($also,)*
            "vpsllvd ymm1, ymm1, ymm0",
            "vmovmskps {signs:e}, ymm1"
        ] $(, $option)?) == 0xff
    };
}

/// Whether a cache line has the pattern's bits. The `$also` instructions find the line's halves in
/// `ymm1` and `ymm3`, and the bits' distances from their signs in `ymm0` and `ymm2`.
macro_rules! probe_line {
    ($block:expr, $pattern:expr, [$($also:literal),*] $(, $option:ident)?) => {
        probe!($block, !$pattern & 0x3f3f_3f3f_3f3f_3f3f, [1u64 << 63; 4], [
            "vmovq xmm0, {pattern}",
            "vpsrlq xmm2, xmm0, 32",
            "vpmovzxbq ymm0, xmm0",
            "vpmovzxbq ymm2, xmm2",
            "vmovdqu ymm1, [{block}]",
            "vmovdqu ymm3, [{block} + 32]",
            $($also,)*
            "vpsllvq ymm1, ymm1, ymm0",
            "vpsllvq ymm3, ymm3, ymm2",
            "vpand ymm1, ymm1, ymm3",
            "vmovmskpd {signs:e}, ymm1"
        ] $(, $option)?) == 0xf
    };
}

impl Kernel<SPLIT_WORDS> for Inline {
    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX2. This reads only `block` and the constants.
        unsafe { probe_split!(block, pattern, [], readonly) }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        // SAFETY: as for `has`, and it writes only `block`.
        unsafe {
            probe_split!(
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
        Portable.mask(pattern)
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; SPLIT_WORDS], pattern: u64) -> bool {
        // SAFETY: as for `has`. It sees each bit of `words` as a relaxed load would.
        unsafe { probe_split!(words, pattern, [], readonly) }
    }
}

impl Kernel<LINE_WORDS> for Inline {
    #[inline(always)]
    fn has(self, block: &Block<LINE_WORDS>, pattern: u64) -> bool {
        // SAFETY: `self` proves AVX2. This reads only `block`.
        unsafe { probe_line!(block, pattern, [], readonly) }
    }

    #[inline(always)]
    fn set(self, block: &mut Block<LINE_WORDS>, pattern: u64) -> bool {
        // SAFETY: as for `has`. It also reads the constants, and writes only `block`.
        unsafe {
            probe_line!(
                block,
                pattern,
                [
                    "vmovdqa ymm5, [{constants}]",
                    "vpsrlvq ymm4, ymm5, ymm0",
                    "vpsrlvq ymm5, ymm5, ymm2",
                    "vpor ymm4, ymm4, ymm1",
                    "vpor ymm5, ymm5, ymm3",
                    "vmovdqu [{block}], ymm4",
                    "vmovdqu [{block} + 32], ymm5"
                ]
            )
        }
    }

    #[inline(always)]
    fn mask(self, pattern: u64) -> Block<LINE_WORDS> {
        Portable.mask(pattern)
    }

    #[cfg(not(loom))]
    #[inline(always)]
    fn has_shared(self, words: &[SharedWord; LINE_WORDS], pattern: u64) -> bool {
        // SAFETY: as for `has`. It sees each bit of `words` as a relaxed load would.
        unsafe { probe_line!(words, pattern, [], readonly) }
    }
}
