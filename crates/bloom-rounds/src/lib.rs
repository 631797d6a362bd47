//! [`Rounds`], the fastest sound strategy on a CPU with AES instructions.
//!
//! ```
//! use bloom_core::BloomFilter;
//! use bloom_rounds::Rounds;
//!
//! let mut seen = BloomFilter::new(1_000, 0.01, Rounds::default())?;
//! seen.insert_many(&["alice", "bob"]);
//! assert!(seen.contains("bob"));
//! # Ok::<(), bloom_core::Error>(())
//! ```
//!
//! # Definition
//!
//! A block is 16 bytes. `round(state, key)` is one full round of AES encryption, as x86's `AESENC`:
//! SubBytes, ShiftRows, MixColumns, and then XOR with `key`. `mix` is [`bloom_core::mix`]. Words
//! have 64 bits, wrap, and are little-endian. The key has `n` bytes, `at(i)` is its block that
//! starts at byte `i`, and division rounds down.
//!
//! ```text
//! spread(w)        = the words mix(w), mix(mix(w))
//! secret           = spread(seed + 0x9e3779b97f4a7c15)
//! absorb(state, b) = round(round(state, b), b)
//! chain(a, b, ...) = round(a, secret), which then absorbs b and each later block
//!
//! state, for n = 0:  zeros
//!          1 to 3:   key[0], key[n / 2], key[n - 1], zeros
//!          4 to 8:   the first 4 bytes, the last 4 bytes, zeros
//!          9 to 16:  the first 8 bytes, the last 8 bytes
//!         17 to 48:  chain(at(0), at(n / 2 - 8), at(n - 16))
//!         49 to 128: absorb(chain(at(0), at(16), at(32), at(m)),
//!                           chain(at(n - 16), at(n - 32), at(n - 48), at(n - 16 - m)))
//!                    where m = min(48, n - 16)
//!         more:      chain of the states of the last 128 bytes, and then of each whole piece
//!                    of 128 bytes in the first n - 1, in order
//!
//! hash = the first word of round(round(round(state ^ spread(n ^ 8), secret), secret), secret)
//! ```
#![no_std]

mod aes;
mod hash;

use bloom_core::{HashStrategy, Simd};

use aes::{Hardware, Software};
use hash::Secret;

/// A seeded, well-mixed 64-bit hash made for filters. Despite its use of AES rounds it is not
/// cryptographic, and no defence against an attacker who chooses the keys.
///
/// It uses the AES instructions of x86-64 (with AVX) and of AArch64. Elsewhere, as in WebAssembly,
/// it gives the same values but is many times slower than `Rapidhash` or `Xxh3`.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    secret: Secret,
    seed: u64,
    hardware: Option<Hardware>,
}

impl Rounds {
    /// The hash with this seed. The default seed is 0.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            secret: Secret::new(seed),
            seed,
            hardware: Hardware::detect(),
        }
    }
}

// The two software paths take their arguments by value. A pointer into the filter would stop the
// compiler from keeping the filter's fields in registers during a loop of inserts.

#[cold]
#[inline(never)]
fn hash_in_software(secret: Secret, key: &[u8]) -> u64 {
    secret.with(Software).hash(key)
}

#[cold]
#[inline(never)]
fn hash_word_in_software(secret: Secret, word: u64) -> u64 {
    secret.with(Software).hash_word(word)
}

impl Default for Rounds {
    fn default() -> Self {
        Self::with_seed(0)
    }
}

impl HashStrategy for Rounds {
    fn name(&self) -> &str {
        "rounds"
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        match self.hardware {
            Some(aes) => self.secret.with(aes).hash(key),
            None => hash_in_software(self.secret, key),
        }
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    #[inline(always)]
    fn hash_words(&self, simd: Simd, words: &mut [u64]) {
        match self.hardware {
            Some(aes) => self.secret.with(aes).hash_words(simd, words),
            None => {
                for word in words {
                    *word = hash_word_in_software(self.secret, *word);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bloom_core::testing::sample_key;

    use super::*;

    #[test]
    fn software_gives_the_values_of_the_hardware() {
        for length in 0..=520 {
            let detected = Rounds::with_seed(length as u64);
            let software = Rounds {
                hardware: None,
                ..detected
            };
            let key = sample_key(length);
            assert_eq!(software.hash(&key), detected.hash(&key), "{length} bytes");

            let mut words = [[length as u64, 0, 1, u64::MAX, 7]; 2];
            software.hash_words(Simd::detect(), &mut words[0]);
            detected.hash_words(Simd::detect(), &mut words[1]);
            assert_eq!(words[0], words[1]);
        }
    }
}
