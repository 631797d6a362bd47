//! Lowering the case of short ASCII keys with no branch that is hard to guess.
#![allow(unsafe_code)]

use crate::cpu::Simd;

/// The longest text that is lowered here: two 512-bit vectors.
const LONGEST: usize = 128;

/// Room for the bytes of one ordinary key.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Slot(pub(super) [u8; LONGEST]);

impl Slot {
    pub(crate) const EMPTY: Self = Self([0; LONGEST]);

    /// Starts with `text` in lower case, and says so, if it is short and ASCII.
    #[inline(always)]
    pub(super) fn lower(&mut self, simd: Simd, text: &[u8]) -> bool {
        text.len() <= LONGEST
            && match simd.level() {
                // SAFETY: `simd` proves the features.
                #[cfg(target_arch = "x86_64")]
                crate::cpu::Level::Avx512 => unsafe { self.lower_masked(text) },
                _ => self.lower_by_words(text),
            }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "bmi2,avx512f,avx512bw")]
    #[inline]
    fn lower_masked(&mut self, text: &[u8]) -> bool {
        use core::arch::x86_64::*;

        let lower = |text: &[u8], lowered: &mut [u8; 64]| {
            let mask = _bzhi_u64(u64::MAX, text.len() as u32);
            // SAFETY: `bzhi` keeps at most `text.len()` bits, so only bytes of the text are read.
            let bytes = unsafe { _mm512_maskz_loadu_epi8(mask, text.as_ptr().cast()) };
            let from_a = _mm512_sub_epi8(bytes, _mm512_set1_epi8(b'A' as i8));
            let capitals = _mm512_cmplt_epu8_mask(from_a, _mm512_set1_epi8(26));
            let small = _mm512_mask_add_epi8(bytes, capitals, bytes, _mm512_set1_epi8(0x20));
            *lowered = bytemuck::cast(small);
            _mm512_movepi8_mask(bytes) == 0
        };
        let [front, back] = bytemuck::cast_mut::<_, [[u8; 64]; 2]>(&mut self.0);
        // Words skip the back half. Longer text takes it even when it is empty, since a branch at
        // 64 bytes would be a guess on URLs.
        lower(text, front) && (text.len() <= 24 || lower(&text[text.len().min(64)..], back))
    }

    #[inline(always)]
    fn lower_by_words(&mut self, text: &[u8]) -> bool {
        let length = text.len();
        let seen = match super::covering_quads(length) {
            Some(places) => places
                .into_iter()
                .fold(0, |seen, at| seen | self.lower_at::<4>(text, at)),
            None if length < 4 => {
                (0..length).fold(0, |seen, at| seen | self.lower_at::<1>(text, at))
            }
            None => {
                let places = (0..length - 8).step_by(8).chain([length - 8]);
                places.fold(0, |seen, at| seen | self.lower_at::<8>(text, at))
            }
        };
        seen & HIGH_BITS == 0
    }

    /// Lowers `N` bytes as one word, and returns them as they were.
    #[inline(always)]
    fn lower_at<const N: usize>(&mut self, text: &[u8], at: usize) -> u64 {
        let mut word = [0; 8];
        word[..N].copy_from_slice(&text[at..][..N]);
        let word = u64::from_le_bytes(word);
        let reaches = |limit: u8| word.wrapping_add(u64::from_le_bytes([0x80 - limit; 8]));
        let capitals = (reaches(b'A') ^ reaches(b'Z' + 1)) & HIGH_BITS;
        self.0[at..][..N].copy_from_slice(&(word | capitals >> 2).to_le_bytes()[..N]);
        word
    }
}

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lowers_every_byte_at_every_place() {
        let mut slot = Slot::EMPTY;
        for simd in Simd::available() {
            assert!(slot.lower(simd, b""));
            for (length, place) in
                (1..=129).flat_map(|length| (0..length).map(move |at| (length, at)))
            {
                let mut text = alloc::vec![b'Z'; length];
                for byte in 0..=u8::MAX {
                    text[place] = byte;
                    let expected =
                        (byte.is_ascii() && length <= 128).then(|| text.to_ascii_lowercase());
                    let lowered = slot.lower(simd, &text).then(|| &slot.0[..length]);
                    assert_eq!(lowered, expected.as_deref());
                }
            }
        }
    }
}
