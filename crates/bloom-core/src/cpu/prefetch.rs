//! Asking for memory before it is needed.
#![allow(unsafe_code)]

/// Where a prefetch brings its cache line.
#[derive(Clone, Copy)]
pub enum Cache {
    /// Best for a line that is in L3.
    L1,
    /// Best for one in main memory: some CPUs have far more misses in flight here than at L1.
    L2,
}

impl Cache {
    /// Asks for the cache line at `address`, which need not be valid.
    #[inline(always)]
    pub fn prefetch<T>(self, address: *const T) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and SSE is part of x86-64.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
            match self {
                Self::L1 => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
                Self::L2 => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
            }
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: a prefetch never faults and changes no state.
        unsafe {
            use core::arch::asm;
            match self {
                Self::L1 => {
                    asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
                }
                Self::L2 => {
                    asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
                }
            }
        }
        let _ = address;
    }

    /// Asks for the `length` bytes from `start`.
    #[inline(always)]
    pub(crate) fn prefetch_run(self, start: *const u8, length: usize) {
        for offset in (0..length).step_by(64) {
            self.prefetch(start.wrapping_add(offset));
        }
    }
}
