//! The parities that a lookup in a ribbon filter needs.
//!
//! A window is four blocks of `width` little-endian 16-bit words. Column `j` is word `j` of each
//! block, 64 bits in all. SSE2 is part of x86-64, so this inlines into any caller there.

/// The columns that are taken at once.
pub(crate) const PARITY_COLUMNS: usize = 8;

/// The same eight words of each block.
type Columns = [[u8; 2 * PARITY_COLUMNS]; 4];

/// A word whose bit `j` is the parity of column `j` under the mask `coefficients`, for the window at
/// `offset` in `blocks`. The bits from `width` up mean nothing.
///
/// It reads up to seven words past the window, and gives `None` rather than read past `blocks`.
#[inline(always)]
pub(crate) fn parities(blocks: &[u8], offset: u64, width: u8, coefficients: u64) -> Option<u64> {
    let (width, length) = (usize::from(width), blocks.len() as u64);
    let has_words = |words: usize| offset.saturating_add(2 * words as u64) <= length;
    let from = |first: usize| {
        let columns = core::array::from_fn(|block| {
            let at = offset as usize + 2 * (block * width + first);
            // SAFETY: the eight words end by word `3 * width + first + 8` of the window, which
            // both callers below have checked. An array of bytes needs no alignment.
            unsafe { *blocks.as_ptr().add(at).cast() }
        });
        u64::from(eight_parities(columns, coefficients)) << first
    };
    // A width of up to 8 bits, which serves rates from 0.4% up, needs no loop and only a constant
    // bounds check. That saves a sixth of a lookup.
    if width <= PARITY_COLUMNS && has_words(4 * PARITY_COLUMNS) {
        return Some(from(0));
    }
    if !(1..=64).contains(&width) || !has_words(4 * width + PARITY_COLUMNS - 1) {
        return None;
    }
    let (mut found, mut first) = (from(0), PARITY_COLUMNS);
    while first < width {
        found |= from(first);
        first += PARITY_COLUMNS;
    }
    Some(found)
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn eight_parities(columns: Columns, coefficients: u64) -> u8 {
    use core::arch::x86_64::*;

    let blocks: [__m128i; 4] = bytemuck::cast(columns);
    // SAFETY: this is compiled only for targets that have SSE2.
    unsafe {
        let masks = _mm_cvtsi64_si128(coefficients as i64);
        let masks = _mm_unpacklo_epi16(masks, masks);
        let front = _mm_xor_si128(
            _mm_and_si128(blocks[0], _mm_shuffle_epi32::<0x00>(masks)),
            _mm_and_si128(blocks[1], _mm_shuffle_epi32::<0x55>(masks)),
        );
        let back = _mm_xor_si128(
            _mm_and_si128(blocks[2], _mm_shuffle_epi32::<0xaa>(masks)),
            _mm_and_si128(blocks[3], _mm_shuffle_epi32::<0xff>(masks)),
        );
        // Two shifts leave each nibble's parity in its top bit, and a product adds those up in the
        // word's sign.
        let words = _mm_xor_si128(front, back);
        let words = _mm_xor_si128(words, _mm_slli_epi16::<1>(words));
        let words = _mm_xor_si128(words, _mm_slli_epi16::<2>(words));
        let tops = _mm_and_si128(words, _mm_set1_epi16(0x8888_u16 as i16));
        let signs = _mm_mullo_epi16(tops, _mm_set1_epi16(0x1111));
        _mm_movemask_epi8(_mm_packs_epi16(signs, signs)) as u8
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
use portable_parities as eight_parities;

/// Takes four columns at a time in a 64-bit integer.
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
fn portable_parities(columns: Columns, coefficients: u64) -> u8 {
    const EACH_WORD: u64 = 0x0001_0001_0001_0001;
    /// Multiplying by it brings the lowest bit of each word to the top four bits.
    const GATHER: u64 = 1 << 60 | 1 << 45 | 1 << 30 | 1 << 15;

    let mut sums = [0; 2];
    for (block, words) in columns.iter().enumerate() {
        let mask = (coefficients >> (16 * block) & 0xffff) * EACH_WORD;
        for (sum, &half) in sums.iter_mut().zip(words.as_chunks().0) {
            *sum ^= u64::from_le_bytes(half) & mask;
        }
    }
    let [low, high] = sums.map(|sum| {
        let folded = [8, 4, 2, 1].iter().fold(sum, |sum, by| sum ^ sum >> by);
        ((folded & EACH_WORD).wrapping_mul(GATHER) >> 60) as u8
    });
    low | high << 4
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    fn column(window: &[u8], width: usize, index: usize) -> u64 {
        let byte = |at: usize| window[2 * (at / 2 * width + index) + at % 2];
        u64::from_le_bytes(core::array::from_fn(byte))
    }

    #[test]
    fn every_width_gives_the_parities_of_a_plain_count() {
        for round in 0..2_000 {
            let (width, coefficients) = (1 + round % 64, mix(round as u64));
            let bytes: [u8; 526] = core::array::from_fn(|at| mix((round << 10 | at) as u64) as u8);
            let window = &bytes[..8 * width + 14];
            let parity = |index| (column(window, width, index) & coefficients).count_ones() % 2;
            let expected = (0..width).fold(0, |all, index| all | u64::from(parity(index)) << index);

            let found = parities(window, 0, width as u8, coefficients).unwrap();
            assert_eq!(parities(window, 16, width as u8, coefficients), None);
            assert_eq!(found << (64 - width), expected << (64 - width), "{width}");
            if width == PARITY_COLUMNS {
                let columns = bytemuck::pod_read_unaligned(&window[..64]);
                assert_eq!(portable_parities(columns, coefficients), expected as u8);
            }
        }
    }
}
