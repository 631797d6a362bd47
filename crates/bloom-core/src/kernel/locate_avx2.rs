//! [`Shape::locate`] for four digests at a time, in the 32-bit products that AVX2 has.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::round::Round;
use crate::cpu::Avx2;
use crate::hash::GROUP;
use crate::sizing::{Layout, PATTERN_MULTIPLIER, PLACE_MULTIPLIER, STEP, Shape};

#[inline(always)]
pub(super) fn locate(
    avx2: Avx2,
    layout: Layout,
    shape: &Shape,
    digests: &[u64; GROUP],
    rounds: &mut [Round],
) {
    let blocks = shape.range(layout, shape.lines);
    let region_blocks = shape.range(layout, shape.region_lines);
    for (four, &digests) in digests.as_chunks::<4>().0.iter().enumerate() {
        let mut draws: __m256i = cast(digests);
        let first_places = Halves::product(avx2, draws, PLACE_MULTIPLIER);
        for (index, round) in rounds.iter_mut().enumerate() {
            let places = Halves::product(avx2, draws, PLACE_MULTIPLIER);
            // SAFETY: the token proves AVX2.
            unsafe {
                round.scaled.as_chunks_mut::<4>().0[four] = cast(if index == 0 {
                    places.scale(blocks)
                } else {
                    let regions = first_places.scale(shape.regions.into());
                    // The product keeps the region's number and drops the fraction below it.
                    let starts = _mm256_set1_epi64x((region_blocks << 32) as i64);
                    let starts = _mm256_mullo_epi32(regions, starts);
                    _mm256_add_epi64(starts, places.scale(region_blocks))
                });
                if layout == Layout::Lines {
                    let folded = _mm256_xor_si256(draws, _mm256_srli_epi64::<32>(draws));
                    let patterns = Halves::product(avx2, folded, PATTERN_MULTIPLIER);
                    round.patterns.as_chunks_mut::<4>().0[four] = cast(patterns.joined());
                }
                let step = _mm256_set1_epi64x(STEP as i64);
                draws = _mm256_add_epi64(places.swapped().joined(), step);
            }
        }
    }
}

/// Four numbers of 64 bits, split into their low and high 32 bits. Each part is in the low half of a
/// 64-bit lane, where AVX2's multiplication reads it.
#[derive(Clone, Copy)]
struct Halves {
    avx2: Avx2,
    low: __m256i,
    high: __m256i,
}

impl Halves {
    /// The wrapping product of each word and `factor`.
    #[inline(always)]
    fn product(avx2: Avx2, words: __m256i, factor: u64) -> Self {
        // SAFETY: the token proves AVX2.
        unsafe {
            let low = _mm256_mul_epu32(words, _mm256_set1_epi64x(factor as i64));
            let swapped = _mm256_set1_epi64x(factor.rotate_left(32) as i64);
            let crossed = _mm256_mullo_epi32(words, swapped);
            let upper = _mm256_srli_epi64::<32>(_mm256_add_epi32(crossed, low));
            let high = _mm256_add_epi32(crossed, upper);
            Self { avx2, low, high }
        }
    }

    /// Bits 32 to 95 of the product of each number and `range`, which fits 32 bits.
    #[inline(always)]
    fn scale(self, range: u64) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe {
            let range = _mm256_set1_epi64x(range as i64);
            let carried = _mm256_srli_epi64::<32>(_mm256_mul_epu32(self.low, range));
            _mm256_add_epi64(_mm256_mul_epu32(self.high, range), carried)
        }
    }

    #[inline(always)]
    fn swapped(self) -> Self {
        let Self { avx2, low, high } = self;
        let (low, high) = (high, low);
        Self { avx2, low, high }
    }

    #[inline(always)]
    fn joined(self) -> __m256i {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_blend_epi32::<0xaa>(self.low, _mm256_slli_epi64::<32>(self.high)) }
    }
}
