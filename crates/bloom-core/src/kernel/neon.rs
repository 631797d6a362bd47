//! A line as four 128-bit vectors.

use core::arch::aarch64::*;

use super::Kernel;
use crate::memory::Line;

/// This module is compiled only for targets that always have NEON.
#[derive(Clone, Copy)]
pub(super) struct Neon;

#[inline(always)]
fn masks(pattern: u64) -> [uint64x2_t; 4] {
    // SAFETY: the target has NEON.
    unsafe {
        // A shift reads only the low byte of its count, so the bytes above it may stay.
        let pattern = pattern & 0x3f3f_3f3f_3f3f_3f3f;
        let bits = vcombine_u64(vcreate_u64(pattern), vcreate_u64(pattern >> 8));
        [
            bits,
            vshrq_n_u64::<16>(bits),
            vshrq_n_u64::<32>(bits),
            vshrq_n_u64::<48>(bits),
        ]
        .map(|bits| vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64(bits)))
    }
}

impl Kernel for Neon {
    #[inline(always)]
    fn test(self, line: &Line, pattern: u64) -> bool {
        let masks = masks(pattern);
        // SAFETY: the target has NEON, and a line is eight words.
        unsafe {
            let words = vld1q_u64_x4(line.0.as_ptr());
            let low = vorrq_u64(vbicq_u64(masks[0], words.0), vbicq_u64(masks[1], words.1));
            let high = vorrq_u64(vbicq_u64(masks[2], words.2), vbicq_u64(masks[3], words.3));
            vmaxvq_u32(vreinterpretq_u32_u64(vorrq_u64(low, high))) == 0
        }
    }

    #[inline(always)]
    fn set(self, line: &mut Line, pattern: u64) -> bool {
        let had_all = self.test(line, pattern);
        for (pair, mask) in line.0.chunks_exact_mut(2).zip(masks(pattern)) {
            // SAFETY: the target has NEON, and `pair` is two words.
            unsafe { vst1q_u64(pair.as_mut_ptr(), vorrq_u64(vld1q_u64(pair.as_ptr()), mask)) };
        }
        had_all
    }
}
