//! The AES extension of AArch64. Its `aese` adds a key first, so it gets zero and the key comes last.
#![allow(unsafe_code)]

use core::arch::aarch64::{uint8x16_t, veorq_u8};
use core::arch::asm;

use bytemuck::Zeroable;

use super::Aes;

cpufeatures::new!(features, "aes");

/// Proof that the CPU has the AES extension.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hardware(());

impl Hardware {
    pub(crate) fn detect() -> Option<Self> {
        features::get().then_some(Self(()))
    }
}

impl Aes for Hardware {
    type Block = uint8x16_t;

    #[inline(always)]
    fn round(self, mut state: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
        // SAFETY: `self` proves the feature, and the instructions touch only their registers. They
        // are not marked `pure`, which would let the compiler move them ahead of the test for `self`.
        unsafe {
            asm!(
                ".arch_extension aes",
                "aese {state:v}.16b, {zero:v}.16b",
                "aesmc {state:v}.16b, {state:v}.16b",
                state = inout(vreg) state,
                zero = in(vreg) uint8x16_t::zeroed(),
                options(nomem, nostack, preserves_flags),
            );
        }
        self.xor(state, key)
    }

    #[inline(always)]
    fn xor(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        // SAFETY: this file is compiled only for targets with NEON.
        unsafe { veorq_u8(a, b) }
    }
}
