//! [`Lanes`], a hash made to run on many keys at once with AVX-512.
//!
//! ```
//! use bloom_core::BloomFilter;
//! use bloom_lanes::Lanes;
//!
//! let mut seen = BloomFilter::new(1_000, 0.01, Lanes::default())?;
//! seen.insert_many(&["alice", "bob"]);
//! assert!(seen.contains("bob"));
//! # Ok::<(), bloom_core::Error>(())
//! ```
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
//! The hash is the last state. A zero word adds nothing, so a vector can take a whole block with no
//! branch on the length, while scalar code stops where the key does. It is not cryptographic.
#![no_std]

#[cfg(target_arch = "x86_64")]
mod avx512;
mod scalar;
mod secret;

use bloom_core::cpu::Level;
use bloom_core::{HashStrategy, Simd};

use secret::Secret;

/// A seeded, well-mixed 64-bit hash that is fast on batches of text with AVX-512. Without AVX-512
/// it is slower than `Xxh3`.
///
/// Filters keep their rate with it, but it is not a good general hash: its output bits do not
/// change independently of each other, and it fails SMHasher3's tests of that and of differentials.
#[derive(Clone, Copy)]
pub struct Lanes {
    secret: Secret,
    seed: u64,
    simd: Simd,
}

impl Lanes {
    /// The hash with this seed. The default seed is 0.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            secret: Secret::new(seed),
            seed,
            simd: Simd::detect(),
        }
    }

    /// Hashes single keys with another level of vector instructions than the detected one, for
    /// tests and benchmarks. Batches use the filter's level.
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    #[inline(always)]
    fn hash_with(&self, simd: Simd, key: &[u8]) -> u64 {
        if key.len() <= secret::SHORT {
            scalar::hash_short(&self.secret, key)
        } else {
            self.hash_long(simd, key)
        }
    }

    #[inline(always)]
    fn hash_long(&self, simd: Simd, key: &[u8]) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if let Some(vectors) = avx512::Avx512::new(simd) {
            return vectors.hash(&self.secret, key);
        }
        let _ = simd;
        scalar::hash_long(&self.secret, key)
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

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u64 {
        self.hash_with(self.simd, key)
    }

    #[inline(always)]
    fn hash_varied(&self, key: &[u8]) -> u64 {
        if key.len() > secret::SHORT {
            return self.hash_long(self.simd, key);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(vectors) = avx512::Avx512::new(self.simd) {
            return self
                .secret
                .hash_pair(key.len() as u64, vectors.pair_inline(key));
        }
        scalar::hash_short(&self.secret, key)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    fn is_well_mixed(&self) -> bool {
        true
    }

    #[inline]
    fn prefers_batches(&self, simd: Simd, _: &[&[u8]]) -> bool {
        simd.level() == Level::Avx512
    }

    fn hash_many(&self, simd: Simd, keys: &[&[u8]], hashes: &mut [u64]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(vectors) = avx512::Avx512::new(simd) {
            return vectors.hash_many(&self.secret, keys, hashes);
        }
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = self.hash_with(simd, key);
        }
    }
}
