//! Fetching keys without byte masks: short ones by overlapping reads and a shuffle, longer ones by
//! masked loads of their whole words.
#![allow(unsafe_code)]

use core::arch::x86_64::*;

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
        let (mut pairs, mut lengths) = ([cast([0u64; 2]); GROUP], [0; GROUP]);
        let whole_fours = &keys[..keys.len() & !3];
        for (index, &key) in whole_fours.iter().enumerate() {
            let fits = (4..=SHORT).contains(&key.len());
            let (start, length) = core::hint::select_unpredictable(
                fits,
                (key.as_ptr(), key.len()),
                (b"none".as_ptr(), 4),
            );
            // SAFETY: either is 4 to 16 bytes.
            (pairs[index], lengths[index]) =
                (unsafe { self.padded_pair(start, length) }, length as u64);
            unfinished ^= u64::from(fits) << index;
        }
        let fours = pairs
            .as_chunks::<4>()
            .0
            .iter()
            .zip(lengths.as_chunks::<4>().0);
        for ((&[a, b, c, d], &lengths), hashes) in fours.zip(hashes.as_chunks_mut::<4>().0) {
            let (even, odd) = (cast([a, c]), cast([b, d]));
            // SAFETY: `self` proves the features.
            let words = unsafe {
                [
                    Vector(_mm256_unpacklo_epi64(even, odd)),
                    Vector(_mm256_unpackhi_epi64(even, odd)),
                ]
            };
            *hashes = cast(secret.hash_pair(Vector(cast(lengths)), words).0);
        }
        unfinished
    }

    /// # Safety
    ///
    /// `start` must point to `length` bytes, from 4 to 16.
    #[inline(always)]
    unsafe fn padded_pair(self, start: *const u8, length: usize) -> __m128i {
        // SAFETY: `self` proves the features, and each read of four ends within `length`.
        unsafe {
            let read = |at: usize| start.add(at).cast::<i32>().read_unaligned();
            let last = length - 4;
            let quads = _mm_setr_epi32(read(0), read(last.min(4)), read(last.min(8)), read(last));
            _mm_shuffle_epi8(quads, cast(PADDING_SHUFFLES[length % 32]))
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

/// For each length, where each byte of the key lies among its four overlapping reads. A negative
/// place gives zero. The table is a power of two long so that indexing needs no check.
static PADDING_SHUFFLES: [[i8; 16]; 32] = {
    let mut shuffles = [[-1; 16]; 32];
    let mut length = 4;
    while length <= SHORT {
        let mut byte = 0;
        while byte < length {
            let in_last_read = byte + 4 >= length;
            shuffles[length][byte] = if in_last_read {
                byte + 16 - length
            } else {
                byte
            } as i8;
            byte += 1;
        }
        length += 1;
    }
    shuffles
};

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
