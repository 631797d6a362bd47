//! Fetching keys with masked loads, which pad with zeros and never read a byte that is masked off.
//!
//! Batches are inlined into [`Simd::vectorize`], which compiles them with the CPU's features.
#![allow(unsafe_code)]

use core::arch::{asm, x86_64::*};

use bloom_core::cpu::{Level, Simd};
use bytemuck::cast;

use crate::secret::{BLOCK, SHORT, Secret, Words};

/// The keys that are hashed together: one for each bit of a `u64`.
const GROUP: usize = 64;

/// Proof that the CPU has AVX-512.
#[derive(Clone, Copy)]
pub(crate) struct Avx512(Simd);

/// Eight words. Only the methods of [`Avx512`] make one, so it carries the same proof.
#[derive(Clone, Copy)]
struct Vector(__m512i);

impl Avx512 {
    #[inline(always)]
    pub(crate) fn new(simd: Simd) -> Option<Self> {
        (simd.level() == Level::Avx512).then_some(Self(simd))
    }

    #[inline(always)]
    pub(crate) fn hash(self, secret: &Secret, key: &[u8]) -> u64 {
        /// Not through `vectorize`, whose closure would pass the key through memory.
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        fn compiled(secret: &Secret, key: &[u8], vectors: Avx512) -> u64 {
            vectors.hash_blocks(secret, key)
        }
        // SAFETY: `self` proves the features.
        unsafe { compiled(secret, key, self) }
    }

    /// The two words of a short key. Unlike intrinsics, assembly inlines into callers compiled
    /// without AVX-512, where it saves a seventh of a lookup over the scalar reads.
    #[inline(always)]
    pub(crate) fn pair_inline(self, key: &[u8]) -> [u64; 2] {
        touch(key.first());
        let (first, second);
        // SAFETY: `self` proves the features. `bzhi` keeps at most `key.len()` bits, so only bytes
        // of the key are read.
        unsafe {
            asm!(
                "bzhi {first:e}, {first:e}, {length:e}",
                "kmovw k1, {first:e}",
                "vmovdqu8 xmm16 {{k1}}{{z}}, [{key}]",
                "vmovq {first}, xmm16",
                "vpextrq {second}, xmm16, 1",
                first = inout(reg) u64::MAX => first,
                second = lateout(reg) second,
                length = in(reg) key.len(),
                key = in(reg) key.as_ptr(),
                out("zmm16") _, out("k1") _,
                options(pure, readonly, nostack),
            );
        }
        [first, second]
    }

    pub(crate) fn hash_many(self, secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) {
        self.0.vectorize(
            #[inline(always)]
            || {
                for (keys, hashes) in keys.chunks(GROUP).zip(hashes.chunks_mut(GROUP)) {
                    self.hash_group(secret, keys, hashes);
                }
            },
        );
    }

    #[inline(always)]
    fn hash_blocks(self, secret: &Secret, key: &[u8]) -> u64 {
        let (mut state, mut rest) = (secret.start(key.len() as u64), key);
        loop {
            state = state.round(self.block_parts(secret, rest).total());
            match rest.get(BLOCK..) {
                Some(more @ [_, ..]) => rest = more,
                _ => return state,
            }
        }
    }

    /// Hashes all the keys as if they were like most of the first eight, then mends those that were longer.
    #[inline(always)]
    fn hash_group(self, secret: &Secret, keys: &[&[u8]], hashes: &mut [u64]) {
        let (eights, rest) = keys.as_chunks::<8>();
        let eights_and_hashes = eights.iter().zip(hashes.as_chunks_mut::<8>().0);
        let mut unfinished = 0;
        let is_mostly_short = |keys| self.lengths(keys).longer_than(SHORT).count_ones() < 4;
        if eights.first().is_some_and(is_mostly_short) {
            let mut words = [[Vector(cast([0u64; 8])); 2]; GROUP / 8];
            for (index, (keys, words)) in eights.iter().zip(&mut words).enumerate() {
                let lengths = self.lengths(keys);
                unfinished |= lengths.longer_than(SHORT) << (8 * index);
                let [first, second] = self.pairs(keys);
                *words = [secret.start(lengths).plus(first), second];
            }
            for ((_, hashes), [state, second]) in eights_and_hashes.zip(words) {
                *hashes = cast(state.round(secret.weigh_second(second)).0);
            }
        } else {
            for (index, (keys, hashes)) in eights_and_hashes.enumerate() {
                let lengths = self.lengths(keys);
                unfinished |= lengths.longer_than(BLOCK) << (8 * index);
                *hashes = cast(secret.start(lengths).round(self.block_sums(secret, keys)).0);
            }
        }
        while unfinished != 0 {
            let index = unfinished.trailing_zeros() as usize;
            hashes[index] = self.hash_blocks(secret, keys[index]);
            unfinished &= unfinished - 1;
        }
        for (key, hash) in rest.iter().zip(&mut hashes[8 * eights.len()..]) {
            *hash = self.hash_blocks(secret, key);
        }
    }

    /// One shuffle of the slices themselves. Asked for eight `len()`s, the compiler emits a gather.
    #[inline(always)]
    fn lengths(self, keys: &[&[u8]; 8]) -> Vector {
        // SAFETY: `self` proves the features. A slice reference is an address and a length (the
        // transmutes check its size), and the empty one, whose address is not 0, tells their order.
        unsafe {
            let empty = core::mem::transmute::<&[u8], [u64; 2]>(&[]);
            let [low, high] = core::mem::transmute::<[&[u8]; 8], [__m512i; 2]>(*keys);
            let even = Vector(_mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14));
            let places = even.plus(even.splat(u64::from(empty[0] != 0)));
            Vector(_mm512_permutex2var_epi64(low, places.0, high))
        }
    }

    /// The first and the second words of eight keys, right for those that are short.
    #[inline(always)]
    fn pairs(self, keys: &[&[u8]; 8]) -> [Vector; 2] {
        Vector::unzip(self.four_pairs(&keys[..7]), self.four_pairs(&keys[1..]))
    }

    /// The first two words of every other key.
    #[inline(always)]
    fn four_pairs(self, keys: &[&[u8]]) -> Vector {
        let mut pairs = [cast([0u64; 2]); 4];
        for (pair, key) in pairs.iter_mut().zip(keys.iter().step_by(2)) {
            // SAFETY: `self` proves the features. `bzhi` keeps at most `key.len()` bits, so only
            // bytes of the key are read.
            *pair = unsafe {
                let mask = _bzhi_u32(u32::MAX, key.len() as u32) as u16;
                _mm_maskz_loadu_epi8(mask, key.as_ptr().cast())
            };
        }
        Vector(cast(pairs))
    }

    /// The sums of the first blocks of eight keys, by adding as their parts are transposed.
    #[inline(always)]
    fn block_sums(self, secret: &Secret, keys: &[&[u8]; 8]) -> Vector {
        let low = self
            .two_blocks(secret, &keys[0..])
            .join(self.two_blocks(secret, &keys[2..]));
        let high = self
            .two_blocks(secret, &keys[4..])
            .join(self.two_blocks(secret, &keys[6..]));
        low.join(high)
    }

    /// The parts of two keys' first blocks, in turn.
    #[inline(always)]
    fn two_blocks(self, secret: &Secret, keys: &[&[u8]]) -> Vector {
        let (first, second) = (
            self.block_parts(secret, keys[0]),
            self.block_parts(secret, keys[1]),
        );
        let [even, odd] = Vector::unzip(first, second);
        even.plus(odd)
    }

    /// Eight numbers that add up to the sum of the first block of `bytes`.
    #[inline(always)]
    fn block_parts(self, secret: &Secret, bytes: &[u8]) -> Vector {
        touch(bytes.first());
        touch(bytes.get(bytes.len().min(BLOCK) / 2));
        let [low_mask, high_mask] = BLOCK_MASKS[bytes.len().min(BLOCK)];
        let [low_weights, high_weights]: [__m512i; 2] = cast(secret.weights);
        // SAFETY: `self` proves the features. The masks select only the first `bytes.len()` bytes,
        // and no others are read.
        unsafe {
            let low = _mm512_maskz_loadu_epi8(low_mask, bytes.as_ptr().cast());
            let high = _mm512_maskz_loadu_epi8(high_mask, bytes.as_ptr().wrapping_add(64).cast());
            let weighed = Vector(low).weigh(secret, Vector(low_weights));
            let first_unweighed = Vector(_mm512_mask_mov_epi64(weighed.0, 1, low));
            first_unweighed.plus(Vector(high).weigh(secret, Vector(high_weights)))
        }
    }
}

/// Reads a byte only to be seen by the hardware prefetcher, which ignores masked loads on Zen 5.
/// Without it, single URLs read from main memory take 2.5 times as long.
#[inline(always)]
fn touch(byte: Option<&u8>) {
    if let Some(byte) = byte {
        // SAFETY: a reference is valid to read.
        unsafe { core::ptr::read_volatile(byte) };
    }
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

impl Vector {
    /// A bit for each of these lengths that is more than `limit`.
    #[inline(always)]
    fn longer_than(self, limit: usize) -> u64 {
        // SAFETY: a `Vector` proves the features.
        unsafe { _mm512_cmpgt_epu64_mask(self.0, self.splat(limit as u64).0) }.into()
    }

    #[inline(always)]
    fn total(self) -> u64 {
        // SAFETY: a `Vector` proves the features.
        unsafe { _mm512_reduce_add_epi64(self.0) as u64 }
    }

    /// The even words of `a` and `b` in turn, and the odd ones.
    #[inline(always)]
    fn unzip(a: Self, b: Self) -> [Self; 2] {
        // SAFETY: a `Vector` proves the features.
        unsafe {
            [
                Self(_mm512_unpacklo_epi64(a.0, b.0)),
                Self(_mm512_unpackhi_epi64(a.0, b.0)),
            ]
        }
    }

    /// Adds neighbouring quarters: those of `self` give the low half, those of `other` the high one.
    #[inline(always)]
    fn join(self, other: Self) -> Self {
        // SAFETY: a `Vector` proves the features.
        unsafe {
            let even = Self(_mm512_shuffle_i64x2::<0b10_00_10_00>(self.0, other.0));
            even.plus(Self(_mm512_shuffle_i64x2::<0b11_01_11_01>(self.0, other.0)))
        }
    }
}

impl Words for Vector {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        Self(cast([value; 8]))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // SAFETY: a `Vector` proves the features.
        Self(unsafe { _mm512_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        // SAFETY: a `Vector` proves the features.
        Self(unsafe { _mm512_mullo_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn fold<const BITS: u32>(self) -> Self {
        // SAFETY: a `Vector` proves the features.
        Self(unsafe { _mm512_xor_si512(self.0, _mm512_srli_epi64::<BITS>(self.0)) })
    }
}
