//! The piece of a table that one probe works on.
#![allow(unsafe_code)]

use core::ops::{BitAnd, BitOr, BitXor, Not};

/// `N` words of a table, as they lie in a file: little-endian, and at any alignment.
///
/// Its operators are plain loops, which the compiler turns into the vectors of the calling kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Block<const N: usize>(pub(crate) [[u8; 8]; N]);

// SAFETY: a `Block` is an array of bytes.
unsafe impl<const N: usize> bytemuck::Zeroable for Block<N> {}
// SAFETY: as above.
unsafe impl<const N: usize> bytemuck::Pod for Block<N> {}

impl<const N: usize> Block<N> {
    pub(crate) const EMPTY: Self = Self([[0; 8]; N]);

    #[inline(always)]
    pub(crate) fn all(bytes: &[u8]) -> &[Self] {
        bytemuck::must_cast_slice(bytes.as_chunks::<8>().0.as_chunks::<N>().0)
    }

    #[inline(always)]
    pub(crate) fn all_mut(bytes: &mut [u8]) -> &mut [Self] {
        bytemuck::must_cast_slice_mut(bytes.as_chunks_mut::<8>().0.as_chunks_mut::<N>().0)
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        let words = self.0.iter();
        words.fold(0, |any, &word| any | u64::from_ne_bytes(word)) == 0
    }

    #[inline(always)]
    pub(crate) fn has_bit(&self, bit: usize) -> bool {
        u64::from_le_bytes(self.0[bit / 64 % N]) >> (bit % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn set_bit(&mut self, bit: usize) {
        let word = &mut self.0[bit / 64 % N];
        *word = (u64::from_le_bytes(*word) | 1 << (bit % 64)).to_le_bytes();
    }

    /// The places of the bits that are set, in rising order.
    pub(crate) fn set_bits(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            let mut left = u64::from_le_bytes(word);
            core::iter::from_fn(move || {
                let bit = (left != 0).then(|| left.trailing_zeros())?;
                left &= left - 1;
                Some(64 * index + bit as usize)
            })
        })
    }

    #[inline(always)]
    fn zip(mut self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..N {
            let [ours, theirs] = [self.0[word], other.0[word]];
            self.0[word] =
                operation(u64::from_ne_bytes(ours), u64::from_ne_bytes(theirs)).to_ne_bytes();
        }
        self
    }
}

impl<const N: usize> BitAnd for Block<N> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        self.zip(other, u64::bitand)
    }
}

impl<const N: usize> BitOr for Block<N> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.zip(other, u64::bitor)
    }
}

impl<const N: usize> BitXor for Block<N> {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        self.zip(other, u64::bitxor)
    }
}

impl<const N: usize> Not for Block<N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.zip(self, |word, _| !word)
    }
}
