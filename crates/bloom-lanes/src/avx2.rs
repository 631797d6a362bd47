//! Fetching keys without byte masks: masked loads take a key's whole words or half words, and a
//! read backwards from its end takes the rest.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::ops::RangeInclusive;

use bloom_core::{Level, Simd};
use bytemuck::cast;

use crate::scalar;
use crate::secret::{BLOCK, SHORT, Secret, Words};

/// The keys that are hashed together: one for each bit of a `u64`.
const GROUP: usize = 64;

/// Proof that the CPU has AVX2.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(Simd);

/// Four words. Only the methods of [`Avx2`] make one, so it carries the same proof.
#[derive(Clone, Copy)]
struct Vector(__m256i);

impl Avx2 {
    #[inline(always)]
    pub(crate) fn new(simd: Simd) -> Option<Self> {
        (simd.level() == Level::Avx2).then_some(Self(simd))
    }

    #[inline(always)]
    pub(crate) fn hash_long(self, secret: &Secret, key: &[u8]) -> u64 {
        /// Not through `vectorize`, whose closure would pass the key through memory.
        #[target_feature(enable = "avx2,bmi2")]
        fn compiled(secret: &Secret, key: &[u8], vectors: Avx2) -> u64 {
            scalar::hash_long(
                secret,
                key,
                #[inline(always)]
                |words| vectors.sum(secret, words),
            )
        }
        // SAFETY: `self` proves the features.
        unsafe { compiled(secret, key, self) }
    }

    pub(crate) fn hash_many(self, secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) {
        self.0.vectorize(
            #[inline(always)]
            || {
                for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                    let mut unfinished = self.hash_short_keys(secret, keys, hashes);
                    while unfinished != 0 {
                        let index = unfinished.trailing_zeros() as usize;
                        hashes[index] = match keys[index] {
                            key if key.len() <= SHORT => scalar::hash_short(secret, key),
                            key => self.hash_long(secret, key),
                        };
                        unfinished &= unfinished - 1;
                    }
                }
            },
        );
    }

    /// Hashes keys of 4 to 16 bytes, four at a time, and returns a bit for each key that is left.
    #[inline(always)]
    fn hash_short_keys(self, secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) -> u64 {
        let mut unfinished = u64::MAX >> (GROUP - keys.len());
        if keys.iter().take(4).all(|key| key.len() > SHORT) {
            return unfinished;
        }
        let fours = keys.as_chunks::<4>().0;
        let mut words = [[Vector(cast([0u64; 4])); 2]; GROUP / 4];
        for (index, (&[a, b, c, d], words)) in fours.iter().zip(&mut words).enumerate() {
            let lengths = Vector(cast([a, b, c, d].map(|key| key.len() as u64)));
            unfinished ^= lengths.within(4..=SHORT) << (4 * index);
            let even = cast([self.padded_pair(a), self.padded_pair(c)]);
            let odd = cast([self.padded_pair(b), self.padded_pair(d)]);
            // SAFETY: `self` proves the features.
            *words = unsafe {
                // A length known to be small saves one of the three products.
                let lengths = Vector(_mm256_and_si256(lengths.0, lengths.splat(31).0));
                [
                    secret
                        .start(lengths)
                        .plus(Vector(_mm256_unpacklo_epi64(even, odd))),
                    Vector(_mm256_unpackhi_epi64(even, odd)),
                ]
            };
        }
        for [_, second] in &mut words[..fours.len()] {
            *second = secret.weigh_second(*second);
        }
        for (&[state, second], hashes) in words.iter().zip(hashes.as_chunks_mut::<4>().0) {
            *hashes = cast(state.round(second).0);
        }
        unfinished
    }

    /// The key padded with zeros, if it has 4 to 16 bytes: its whole runs of four, and what its last
    /// four bytes add to them.
    #[inline(always)]
    fn padded_pair(self, key: &[u8]) -> __m128i {
        let [whole, tail] = PADDINGS[key.len() % PADDINGS.len()];
        let end = core::hint::select_unpredictable(
            key.len() >= 4,
            key.as_ptr_range().end.wrapping_sub(4),
            b"none".as_ptr(),
        );
        // SAFETY: `self` proves the features. `whole` is for this length or a shorter one, so it
        // selects only bytes of the key, and no others are read.
        // `end` points to four bytes.
        unsafe {
            let last = _mm_cvtsi32_si128(end.cast::<i32>().read_unaligned());
            _mm_or_si128(
                _mm_maskload_epi32(key.as_ptr().cast(), cast(whole)),
                _mm_shuffle_epi8(last, cast(tail)),
            )
        }
    }

    /// The sum of a block that holds `words`, with no branch on how many there are.
    #[inline(always)]
    fn sum(self, secret: &Secret, words: &[[u8; 8]]) -> u64 {
        let count = Vector(cast([words.len() as u64; 4]));
        let weights: [__m256i; BLOCK / 32] = cast(secret.weights);
        let mut sum = count.splat(0);
        for (first, weights) in (0..).step_by(4).zip(weights) {
            let places = Vector(cast([0u64, 1, 2, 3])).plus(count.splat(first as u64));
            // SAFETY: `self` proves the features. The mask selects only places within `words`, and
            // no others are read.
            sum = sum.plus(Vector(unsafe {
                let mask = _mm256_cmpgt_epi64(count.0, places.0);
                let four = _mm256_maskload_epi64(words.as_ptr().wrapping_add(first).cast(), mask);
                let weighed = Vector(four).weigh(secret, Vector(weights)).0;
                if first == 0 {
                    _mm256_blend_epi32::<0b11>(weighed, four)
                } else {
                    weighed
                }
            }));
        }
        cast::<_, [u64; 4]>(sum.0)
            .into_iter()
            .fold(0, u64::wrapping_add)
    }
}

/// For each length from 4 to 16, a mask of its whole runs of four, and where the other bytes lie
/// among the last four; a negative place gives zero. The other entries select nothing.
static PADDINGS: [[[i8; 16]; 2]; 32] = {
    let mut paddings = [[[0; 16], [-1; 16]]; 32];
    let mut length = 4;
    while length <= SHORT {
        let [whole, tail] = &mut paddings[length];
        let mut byte = 0;
        while byte < length {
            if byte < length / 4 * 4 {
                whole[byte] = -1;
            } else {
                tail[byte] = (byte + 4 - length) as i8;
            }
            byte += 1;
        }
        length += 1;
    }
    paddings
};

impl Vector {
    /// A bit for each of these lengths that is in `range`.
    #[inline(always)]
    fn within(self, range: RangeInclusive<usize>) -> u64 {
        let bound = |length: &usize| self.splat(*length as u64).0;
        // SAFETY: a `Vector` proves the features.
        unsafe {
            let outside = _mm256_or_si256(
                _mm256_cmpgt_epi64(bound(range.start()), self.0),
                _mm256_cmpgt_epi64(self.0, bound(range.end())),
            );
            _mm256_movemask_pd(cast(outside)) as u64 ^ 0b1111
        }
    }
}

impl Words for Vector {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        Self(cast([value; 4]))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // SAFETY: a `Vector` proves the features.
        Self(unsafe { _mm256_add_epi64(self.0, other.0) })
    }

    /// From three 32-bit products, as AVX2 has no 64-bit one.
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        // SAFETY: a `Vector` proves the features.
        unsafe {
            let high_low = _mm256_mul_epu32(_mm256_srli_epi64::<32>(self.0), other.0);
            let low_high = _mm256_mul_epu32(self.0, _mm256_srli_epi64::<32>(other.0));
            let cross = _mm256_slli_epi64::<32>(_mm256_add_epi64(high_low, low_high));
            Self(_mm256_add_epi64(_mm256_mul_epu32(self.0, other.0), cross))
        }
    }

    #[inline(always)]
    fn fold<const BITS: u32>(self) -> Self {
        // SAFETY: a `Vector` proves the features.
        Self(unsafe {
            _mm256_xor_si256(self.0, _mm256_srlv_epi64(self.0, self.splat(BITS.into()).0))
        })
    }
}
