//! The kernels that need no vectors.

use super::{Kernel, WithKernel};
use crate::memory::Line;

/// The lines layout on any CPU.
#[derive(Clone, Copy)]
struct Portable;

/// Out of line like the vector kernels, so that callers on those do not carry a copy.
#[inline(never)]
pub(super) fn run<W: WithKernel>(work: W) -> W::Output {
    work.run(Portable)
}

impl Kernel for Portable {
    #[inline(always)]
    fn test(self, line: &Line, pattern: u64) -> bool {
        let words = line.0.iter().zip(pattern.to_le_bytes());
        words.fold(1, |all, (&word, bit)| {
            all & (u64::from_le(word) >> (bit % 64))
        }) == 1
    }

    #[inline(always)]
    fn set(self, line: &mut Line, pattern: u64) -> bool {
        let had_all = self.test(line, pattern);
        for (word, bit) in line.0.iter_mut().zip(pattern.to_le_bytes()) {
            *word |= (1u64 << (bit % 64)).to_le();
        }
        had_all
    }
}

/// The classic layout.
#[derive(Clone, Copy)]
pub(crate) struct OneBit;

impl Kernel for OneBit {
    #[inline(always)]
    fn test(self, line: &Line, bit: u64) -> bool {
        u64::from_le(line.0[(bit / 64 % 8) as usize]) >> (bit % 64) & 1 == 1
    }

    #[inline(always)]
    fn set(self, line: &mut Line, bit: u64) -> bool {
        let had_it = self.test(line, bit);
        line.0[(bit / 64 % 8) as usize] |= (1u64 << (bit % 64)).to_le();
        had_it
    }
}
