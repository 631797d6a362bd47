//! Lowering the case of short ASCII keys without branches that the CPU would mispredict.
#![allow(unsafe_code)]

use core::hint::select_unpredictable;

use bytemuck::cast;

use crate::cpu::Simd;

/// The longest text that is lowered here: two 512-bit vectors.
const LONGEST: usize = 128;

/// The bytes of the narrowest vector.
const BLOCK: usize = 16;

/// Room for the bytes of one ordinary key. `BYTES` is at least [`LONGEST`].
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Slot<const BYTES: usize = LONGEST>(pub(super) [u8; BYTES]);

impl<const BYTES: usize> Slot<BYTES> {
    pub(crate) const EMPTY: Self = Self([0; BYTES]);

    /// Writes `text` in lower case at the start of the slot. Returns `false` unless the text is ASCII
    /// and fits.
    #[inline(always)]
    pub(super) fn lower(&mut self, simd: Simd, text: &[u8]) -> bool {
        text.len() <= LONGEST
            && match simd.level() {
                // SAFETY: `simd` proves the features.
                #[cfg(target_arch = "x86_64")]
                crate::cpu::Level::Avx512 => unsafe { self.lower_masked(text) },
                _ => self.lower_by_blocks(text),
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
            *lowered = cast(small);
            _mm512_movepi8_mask(bytes) == 0
        };
        let [front, back, ..] = self.0.as_chunks_mut().0 else {
            unreachable!("a slot holds two vectors")
        };
        // Text of up to 24 bytes skips the second vector. The limit is not 64, since a branch
        // at that length would often be mispredicted on URLs.
        lower(text, front) && (text.len() <= 24 || lower(&text[text.len().min(64)..], back))
    }

    /// As [`lower`](Self::lower), 16 bytes at a time, on any CPU.
    #[inline(always)]
    pub(super) fn lower_by_blocks(&mut self, text: &[u8]) -> bool {
        let seen = if text.len() <= BLOCK {
            self.lower_block(padded(text), BLOCK)
        } else if text.len() <= 3 * BLOCK {
            self.lower_blocks::<3>(text)
        } else if text.len() <= LONGEST {
            self.lower_blocks::<{ LONGEST / BLOCK }>(text)
        } else {
            return false;
        };
        seen & HIGH_BITS == 0
    }

    /// Always lowers `COUNT` blocks, since a loop of varying length would be mispredicted. A block
    /// that would pass the end of the text is moved back to end there.
    #[inline(always)]
    fn lower_blocks<const COUNT: usize>(&mut self, text: &[u8]) -> u64 {
        let mut seen = 0;
        for index in 0..COUNT {
            let end = text.len().min(BLOCK * (index + 1));
            let block = text[..end].last_chunk::<BLOCK>();
            seen |= self.lower_block(cast(*block.expect("the text fills a block")), end);
        }
        seen
    }

    /// Writes `block` in lower case so that it ends at `end` in the slot. Returns the OR of its two
    /// words, whose high bits show any byte that is not ASCII.
    #[inline(always)]
    fn lower_block(&mut self, block: [u64; 2], end: usize) -> u64 {
        self.0[end - BLOCK..end].copy_from_slice(&lowered(block));
        block[0] | block[1]
    }
}

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn lowered(block: [u64; 2]) -> [u8; BLOCK] {
    use core::arch::x86_64::*;

    // SAFETY: the target has SSE2.
    cast(unsafe {
        // Adding this maps `A` to -128, so one signed comparison finds the capitals.
        let from_a = _mm_add_epi8(cast(block), _mm_set1_epi8((0x80 - b'A') as i8));
        let capitals = _mm_cmplt_epi8(from_a, _mm_set1_epi8(i8::MIN + 26));
        _mm_or_si128(cast(block), _mm_and_si128(capitals, _mm_set1_epi8(0x20)))
    })
}

/// The result is right only for ASCII, where no sum carries into the next byte.
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
fn lowered(block: [u64; 2]) -> [u8; BLOCK] {
    cast(block.map(|word| {
        let reaches = |limit: u8| word.wrapping_add(u64::from_ne_bytes([0x80 - limit; 8]));
        word | ((reaches(b'A') ^ reaches(b'Z' + 1)) & HIGH_BITS) >> 2
    }))
}

/// At most a block of text, followed by zeros. The block is put together in registers, since a load
/// that spans several recent stores has to wait for those stores.
#[inline(always)]
fn padded(text: &[u8]) -> [u64; 2] {
    let length = text.len();
    let low = word_of(&text[..length.min(8)]);
    let tail = select_unpredictable(length > 8, text, &[0; 8]).last_chunk();
    let high = u64::from_le_bytes(*tail.expect("both have 8 bytes"));
    [low, high >> (8 * (length.wrapping_neg() % 8))].map(u64::to_le)
}

/// At most eight bytes as a little-endian number.
#[inline(always)]
pub(super) fn word_of(bytes: &[u8]) -> u64 {
    let quad = |bytes: Option<&[u8; 4]>| bytes.map(|&bytes| u64::from(u32::from_le_bytes(bytes)));
    match (quad(bytes.first_chunk()), quad(bytes.last_chunk())) {
        (Some(first), Some(last)) => first | last << (8 * (bytes.len() - 4)),
        _ => (bytes.iter()).rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lowers_every_byte_at_every_place() {
        let mut slot = <Slot>::EMPTY;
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
