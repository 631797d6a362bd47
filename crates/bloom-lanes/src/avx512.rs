//! Fetching keys with masked loads, which pad with zeros and never read a byte that is masked off.
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bloom_core::{Level, Simd};
use bytemuck::cast;

use crate::secret::{BLOCK, SHORT, Secret, round, weigh};

/// The keys that are hashed together: one for each bit of a `u64`.
const GROUP: usize = 64;

/// Proof that the CPU has AVX-512.
#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

impl Avx512 {
    #[inline(always)]
    pub(crate) fn new(simd: Simd) -> Option<Self> {
        (simd.level() == Level::Avx512).then_some(Self(()))
    }

    #[inline(always)]
    pub(crate) fn hash(self, secret: &Secret, key: &[u8]) -> u64 {
        // SAFETY: `self` proves the features.
        unsafe { hash(secret, key) }
    }

    pub(crate) fn hash_many(self, secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) {
        for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
            // SAFETY: `self` proves the features.
            unsafe { hash_group(secret, keys, hashes) }
        }
    }
}

#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
fn hash(secret: &Secret, key: &[u8]) -> u64 {
    let (mut state, mut rest) = (secret.start(key.len()), key);
    loop {
        state = round(
            state,
            _mm512_reduce_add_epi64(block_parts(secret, rest)) as u64,
        );
        match rest.get(BLOCK..) {
            Some(more @ [_, ..]) => rest = more,
            _ => return state,
        }
    }
}

/// Hashes all the keys as if they were of the commonest sort, then mends those that were longer.
#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
fn hash_group(secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) {
    let (eights, rest) = keys.as_chunks::<8>();
    let (eights_hashes, _) = hashes.as_chunks_mut::<8>();
    let mut unfinished = longer_than(SHORT, eights);
    if unfinished.count_ones() as usize <= keys.len() / 4 {
        for (keys, hashes) in eights.iter().zip(eights_hashes) {
            *hashes = finish(secret, keys, pair_sums(secret, keys));
        }
    } else {
        for (keys, hashes) in eights.iter().zip(eights_hashes) {
            *hashes = finish(secret, keys, block_sums(secret, keys));
        }
        unfinished = longer_than(BLOCK, eights);
    }
    while unfinished != 0 {
        let index = unfinished.trailing_zeros() as usize;
        hashes[index] = hash(secret, keys[index]);
        unfinished &= unfinished - 1;
    }
    for (key, out) in rest.iter().zip(&mut hashes[8 * eights.len()..]) {
        *out = hash(secret, key);
    }
}

/// A bit for each key that is longer than `limit`.
#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
fn longer_than(limit: usize, eights: &[[&[u8]; 8]]) -> u64 {
    let mut bits = 0;
    for keys in eights.iter().rev() {
        let longer = _mm512_cmpgt_epu64_mask(cast(lengths(keys)), _mm512_set1_epi64(limit as i64));
        bits = bits << 8 | u64::from(longer);
    }
    bits
}

#[inline(always)]
fn lengths(keys: &[&[u8]; 8]) -> [usize; 8] {
    let mut lengths = [0; 8];
    for lane in 0..8 {
        lengths[lane] = keys[lane].len();
    }
    lengths
}

#[inline(always)]
fn finish(secret: &Secret, keys: &[&[u8]; 8], sums: __m512i) -> [u64; 8] {
    let mut hashes: [u64; 8] = cast(sums);
    for (hash, length) in hashes.iter_mut().zip(lengths(keys)) {
        *hash = round(secret.start(length), *hash);
    }
    hashes
}

#[inline(always)]
fn weigh_each(words: __m512i, weights: [u64; 8]) -> __m512i {
    let mut words: [u64; 8] = cast(words);
    for (word, weight) in words.iter_mut().zip(weights) {
        *word = weigh(*word, weight);
    }
    cast(words)
}

/// The block sums of eight keys, right for those that are short.
#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
fn pair_sums(secret: &Secret, keys: &[&[u8]; 8]) -> __m512i {
    let pair = |index: usize| {
        let key = keys[index];
        let mask = _bzhi_u32(u32::MAX, key.len() as u32) as u16;
        // SAFETY: `bzhi` keeps at most `key.len()` bits, so only bytes of the key are read.
        unsafe { _mm_maskz_loadu_epi8(mask, key.as_ptr().cast()) }
    };
    let even = cast([pair(0), pair(2), pair(4), pair(6)]);
    let odd = cast([pair(1), pair(3), pair(5), pair(7)]);
    let (first, second) = (
        _mm512_unpacklo_epi64(even, odd),
        _mm512_unpackhi_epi64(even, odd),
    );
    _mm512_add_epi64(first, weigh_each(second, [secret.weights[1]; 8]))
}

/// The sums of the first blocks of eight keys, by adding as their parts are transposed.
#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
fn block_sums(secret: &Secret, keys: &[&[u8]; 8]) -> __m512i {
    let two_keys = |index: usize| {
        let (a, b) = (
            block_parts(secret, keys[index]),
            block_parts(secret, keys[index + 1]),
        );
        _mm512_add_epi64(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b))
    };
    let join = |a, b| {
        let even = _mm512_shuffle_i64x2::<0b10_00_10_00>(a, b);
        _mm512_add_epi64(even, _mm512_shuffle_i64x2::<0b11_01_11_01>(a, b))
    };
    join(
        join(two_keys(0), two_keys(2)),
        join(two_keys(4), two_keys(6)),
    )
}

/// Eight numbers that add up to the sum of the first block of `bytes`.
#[target_feature(enable = "bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
#[inline]
fn block_parts(secret: &Secret, bytes: &[u8]) -> __m512i {
    let [low_mask, high_mask] = BLOCK_MASKS[bytes.len().min(BLOCK)];
    // SAFETY: the masks select only the first `bytes.len()` bytes, and no others are read.
    let (low, high) = unsafe {
        (
            _mm512_maskz_loadu_epi8(low_mask, bytes.as_ptr().cast()),
            _mm512_maskz_loadu_epi8(high_mask, bytes.as_ptr().wrapping_add(64).cast()),
        )
    };
    let [low_weights, high_weights] = cast(secret.weights);
    let low = _mm512_mask_mov_epi64(weigh_each(low, low_weights), 1, low);
    _mm512_add_epi64(low, weigh_each(high, high_weights))
}

/// For each length, a bit for each of its bytes.
static BLOCK_MASKS: [[u64; 2]; BLOCK + 1] = {
    let mut masks = [[0; 2]; BLOCK + 1];
    let mut length = 1;
    while length <= BLOCK {
        let bits = u128::MAX >> (BLOCK - length);
        masks[length] = [bits as u64, (bits >> 64) as u64];
        length += 1;
    }
    masks
};
