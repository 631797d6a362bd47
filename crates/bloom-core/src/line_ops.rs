//! Logic on whole lines, which the compiler turns into the vectors of the calling kernel.

use core::ops::{BitAnd, BitOr, BitXor, Not};

use crate::kernel::Kernel;
use crate::memory::Line;

impl Line {
    /// The line that has just the bits of `pattern`.
    #[inline(always)]
    pub(crate) fn of(kernel: impl Kernel, pattern: u64) -> Self {
        let mut line = Self::default();
        kernel.set(&mut line, pattern);
        line
    }

    #[inline(always)]
    fn zip(mut self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..self.0.len() {
            self.0[word] = operation(self.0[word], other.0[word]);
        }
        self
    }
}

impl BitAnd for Line {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        self.zip(other, u64::bitand)
    }
}

impl BitOr for Line {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.zip(other, u64::bitor)
    }
}

impl BitXor for Line {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        self.zip(other, u64::bitxor)
    }
}

impl Not for Line {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self([u64::MAX; 8])
    }
}
