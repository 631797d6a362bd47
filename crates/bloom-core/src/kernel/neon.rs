//! A split block as two 128-bit vectors, and a cache line as four.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::operations::Kernel;
use crate::cpu::Level;
use crate::sizing::{LINE_WORDS, SALTS, SPLIT_WORDS};
use crate::storage::Block;

/// This module is compiled only for targets that always have NEON.
#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Neon {
    pub(super) const LEVEL: Level = Level::Neon;
}

#[inline(always)]
fn split_masks(pattern: u64) -> [uint32x4_t; 2] {
    let salts: [uint32x4_t; 2] = cast(SALTS);
    // SAFETY: the target has NEON.
    salts.map(|salts| unsafe {
        // The complement turns the distance from the sign into the bit's number.
        let bits = vshrq_n_u32::<27>(vmvnq_u32(vmulq_n_u32(salts, (pattern >> 32) as u32)));
        vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u32(bits))
    })
}

#[inline(always)]
fn line_masks(pattern: u64) -> [uint32x4_t; 4] {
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
        .map(|bits| cast(vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64(bits))))
    }
}

#[inline(always)]
fn covers<const V: usize>(vectors: [uint32x4_t; V], masks: [uint32x4_t; V]) -> bool {
    // SAFETY: the target has NEON.
    unsafe {
        let mut missing = vdupq_n_u32(0);
        for (vector, mask) in vectors.into_iter().zip(masks) {
            missing = vorrq_u32(missing, vbicq_u32(mask, vector));
        }
        vmaxvq_u32(missing) == 0
    }
}

#[inline(always)]
fn union<const V: usize>(vectors: [uint32x4_t; V], masks: [uint32x4_t; V]) -> [uint32x4_t; V] {
    // SAFETY: the target has NEON.
    core::array::from_fn(|index| unsafe { vorrq_u32(vectors[index], masks[index]) })
}

impl Kernel<SPLIT_WORDS> for Neon {
    #[inline(always)]
    fn has(self, block: &Block<SPLIT_WORDS>, pattern: u64) -> bool {
        covers(cast(*block), split_masks(pattern))
    }

    #[inline(always)]
    fn set(self, block: &mut Block<SPLIT_WORDS>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        *block = cast(union(cast(*block), split_masks(pattern)));
        had_all
    }
}

impl Kernel<LINE_WORDS> for Neon {
    #[inline(always)]
    fn has(self, block: &Block<LINE_WORDS>, pattern: u64) -> bool {
        covers(cast(*block), line_masks(pattern))
    }

    #[inline(always)]
    fn set(self, block: &mut Block<LINE_WORDS>, pattern: u64) -> bool {
        let had_all = self.has(block, pattern);
        *block = cast(union(cast(*block), line_masks(pattern)));
        had_all
    }
}
