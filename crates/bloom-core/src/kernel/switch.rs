//! Choosing the kernel for a single probe, at the least cost to the caller's loop.

use super::{Kernel, WithKernel, dispatch};
use crate::Simd;
use crate::memory::Line;

/// The lines kernel of a level that is known only at run time, usable from any code.
#[derive(Clone, Copy)]
pub(crate) struct Switch(pub(crate) Simd);

impl Kernel for Switch {
    #[inline(always)]
    fn test(self, line: &Line, pattern: u64) -> bool {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        if self.0.level() == crate::Level::Avx512 {
            // SAFETY: the level proves the features.
            return unsafe { super::avx512::test_inline(line, pattern) };
        }
        lay_out_aside();
        dispatch(self.0, Test(line, pattern))
    }

    #[inline(always)]
    fn set(self, line: &mut Line, pattern: u64) -> bool {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        if self.0.level() == crate::Level::Avx512 {
            // SAFETY: the level proves the features.
            return unsafe { super::avx512::set_inline(line, pattern) };
        }
        lay_out_aside();
        dispatch(self.0, Set(line, pattern))
    }
}

/// Keeps the spills that a call needs out of the inlined AVX-512 path.
#[cold]
#[inline(always)]
fn lay_out_aside() {}

// Two words each, so they are passed in registers.
struct Test<'a>(&'a Line, u64);
struct Set<'a>(&'a mut Line, u64);

impl WithKernel for Test<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> bool {
        kernel.test(self.0, self.1)
    }
}

impl WithKernel for Set<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> bool {
        kernel.set(self.0, self.1)
    }
}
