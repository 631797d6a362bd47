//! XXH3 for keys of 4 to 128 bytes, as its specification gives it.
//!
//! `twox-hash` combines the seed with the secret for every key, and does not inline past 16 bytes.
//! Combining them once, and inlining up to 128 bytes, takes a fifth off the time of a URL.

use core::hint::select_unpredictable;

/// The first 128 bytes of XXH3's default secret, as little-endian words.
const SECRET: [[u64; 2]; 8] = [
    [0xbe4b_a423_396c_feb8, 0x1cad_21f7_2c81_017c],
    [0xdb97_9083_e96d_d4de, 0x1f67_b3b7_a4a4_4072],
    [0x78e5_c0cc_4ee6_79cb, 0x2172_ffcc_7dd0_5a82],
    [0x8e24_43f7_7446_08b8, 0x4c26_3a81_e690_35e0],
    [0xcb00_c391_bb52_283c, 0xa32e_531b_8b65_d088],
    [0x4ef9_0da2_9748_6471, 0xd8ac_dea9_46ef_1938],
    [0x3f34_9ce3_3f76_faa8, 0x1d4f_0bc7_c7bb_dcf9],
    [0x3159_b4cd_4be0_518a, 0x6473_78d9_c97e_9fc8],
];

const PRIME64_1: u64 = 0x9e37_79b1_85eb_ca87;
const PRIME_MX1: u64 = 0x1656_6791_9e37_79f9;
pub(super) const PRIME_MX2: u64 = 0x9fb2_1c65_1e98_df25;

/// What each class of length XORs into a key: the secret, combined with one seed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Masks {
    pub(super) to_8: u64,
    to_16: [u64; 2],
    to_128: [[u64; 2]; 8],
}

impl Masks {
    #[inline]
    pub(super) const fn new(seed: u64) -> Self {
        const fn seeded([low, high]: [u64; 2], seed: u64) -> [u64; 2] {
            [low.wrapping_add(seed), high.wrapping_sub(seed)]
        }
        let mut to_128 = SECRET;
        let mut index = 0;
        while index < to_128.len() {
            to_128[index] = seeded(SECRET[index], seed);
            index += 1;
        }
        let words = SECRET.as_flattened();
        let mirrored_seed = seed ^ ((seed as u32).swap_bytes() as u64) << 32;
        Self {
            to_8: (words[1] ^ words[2]).wrapping_sub(mirrored_seed),
            to_16: seeded([words[3] ^ words[4], words[5] ^ words[6]], seed),
            to_128,
        }
    }

    /// XXH3 changes its method after 8 bytes, and on words a CPU often mispredicts that branch.
    /// Computing both methods and selecting one is faster.
    #[inline(always)]
    pub(super) fn hash_4_to_16(&self, key: &[u8]) -> u64 {
        let is_long = key.len() > 8;
        let long = self.hash_9_to_16(select_unpredictable(is_long, key, &[0; 9]));
        select_unpredictable(is_long, long, self.hash_4_to_8(key))
    }

    #[inline(always)]
    fn hash_4_to_8(&self, key: &[u8]) -> u64 {
        let quad = |at| u64::from(u32::from_le_bytes(read(key, at)));
        let mut hash = (quad(0) << 32 | quad(key.len() - 4)) ^ self.to_8;
        hash ^= hash.rotate_left(49) ^ hash.rotate_left(24);
        hash = hash.wrapping_mul(PRIME_MX2);
        hash ^= (hash >> 35) + key.len() as u64;
        hash = hash.wrapping_mul(PRIME_MX2);
        hash ^ hash >> 28
    }

    #[inline(always)]
    fn hash_9_to_16(&self, key: &[u8]) -> u64 {
        let low = word(key, 0) ^ self.to_16[0];
        let high = word(key, key.len() - 8) ^ self.to_16[1];
        let sum = (key.len() as u64)
            .wrapping_add(low.swap_bytes())
            .wrapping_add(high);
        avalanche(sum.wrapping_add(folded_product(low, high)))
    }

    /// Takes 16 bytes from each end in turn, until they meet.
    #[inline(always)]
    pub(super) fn hash_17_to_128(&self, key: &[u8]) -> u64 {
        let mut sum = (key.len() as u64).wrapping_mul(PRIME64_1);
        sum = self.add_ends(sum, key, 0);
        if key.len() > 32 {
            sum = self.add_ends(sum, key, 1);
            if key.len() > 64 {
                sum = self.add_ends(sum, key, 2);
                if key.len() > 96 {
                    sum = self.add_ends(sum, key, 3);
                }
            }
        }
        avalanche(sum)
    }

    #[inline(always)]
    fn add_ends(&self, sum: u64, key: &[u8], step: usize) -> u64 {
        let front = mix_block(key, 16 * step, self.to_128[2 * step]);
        let back = mix_block(key, key.len() - 16 * (step + 1), self.to_128[2 * step + 1]);
        sum.wrapping_add(front).wrapping_add(back)
    }
}

#[inline(always)]
fn mix_block(key: &[u8], at: usize, [low, high]: [u64; 2]) -> u64 {
    folded_product(word(key, at) ^ low, word(key, at + 8) ^ high)
}

#[inline(always)]
fn folded_product(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn avalanche(hash: u64) -> u64 {
    let hash = (hash ^ hash >> 37).wrapping_mul(PRIME_MX1);
    hash ^ hash >> 32
}

#[inline(always)]
fn word(key: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(read(key, at))
}

#[inline(always)]
fn read<const N: usize>(key: &[u8], at: usize) -> [u8; N] {
    *key[at..].first_chunk().expect("within the key")
}
