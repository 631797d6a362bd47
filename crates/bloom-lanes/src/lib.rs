//! [`Lanes`], a strategy for the filters that were stored with it. For a new filter, `Xxh3` and
//! `Rounds` are faster and better mixed.
//!
//! # Definition
//!
//! All arithmetic is on 64 bits and wraps; `mix` is [`bloom_core::mix`]. The key is cut into blocks
//! of 128 bytes (at least one), each padded with zeros to sixteen little-endian words `w[0..16]`.
//!
//! ```text
//! secret[i]   = mix(mix(seed) + (i + 1) * 0x9e3779b97f4a7c15) | 1     for i in 0..18
//! scramble(w) = t ^ (t >> 32), where t = (w ^ (w >> 29)) * secret[17]
//!
//! state = secret[16] + secret[0] * length
//! for each block:
//!     state = mix(state + w[0] + sum of secret[i] * scramble(w[i]) for i in 1..16)
//! ```
//!
//! The hash is the last state. It is not cryptographic.
#![no_std]

use bloom_core::{HashStrategy, mix};

/// The bytes that one round takes.
const BLOCK: usize = 128;

/// A seeded 64-bit hash.
///
/// Filters keep their rate with it, but it is not a good general hash: its output bits do not
/// change independently of each other, and it fails SMHasher3's tests of that and of differentials.
#[derive(Clone, Copy)]
pub struct Lanes {
    secret: [u64; 18],
    seed: u64,
}

impl Lanes {
    /// The hash with this seed. The default seed is 0.
    pub fn with_seed(seed: u64) -> Self {
        let secret = core::array::from_fn(|index| {
            let step = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mix(mix(seed).wrapping_add(step)) | 1
        });
        Self { secret, seed }
    }

    /// The state after a block. The zeros that would pad a short block add nothing, and are skipped.
    #[inline]
    fn round(&self, state: u64, block: &[u8]) -> u64 {
        let (words, rest) = block.as_chunks();
        let last = (rest.iter()).rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let mut sum = state.wrapping_add(self.term(words.len(), last));
        for (index, &word) in words.iter().enumerate() {
            sum = sum.wrapping_add(self.term(index, u64::from_le_bytes(word)));
        }
        mix(sum)
    }

    /// What the word at `index` adds to its block's sum.
    #[inline]
    fn term(&self, index: usize, word: u64) -> u64 {
        if index == 0 {
            return word;
        }
        let product = (word ^ word >> 29).wrapping_mul(self.secret[17]);
        self.secret[index].wrapping_mul(product ^ product >> 32)
    }
}

impl Default for Lanes {
    fn default() -> Self {
        Self::with_seed(0)
    }
}

impl core::fmt::Debug for Lanes {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Lanes")
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl HashStrategy for Lanes {
    fn name(&self) -> &str {
        "lanes"
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let start = self.secret[16].wrapping_add(self.secret[0].wrapping_mul(key.len() as u64));
        if key.len() <= BLOCK {
            return self.round(start, key);
        }
        (key.chunks(BLOCK)).fold(start, |state, block| self.round(state, block))
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }
}
