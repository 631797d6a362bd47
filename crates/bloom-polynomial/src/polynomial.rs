//! Horner's rule with a chosen base and modulus.

use alloc::{borrow::Cow, format};

use bloom_core::HashStrategy;

use crate::{mersenne, weakness};

const JAVA: (u64, u64) = (31, 1 << 32);

/// Horner's rule: for each byte, `h = (h * base + byte) % modulus`.
///
/// With a modulus up to 2^32, `h` starts at 0, as in textbooks and in Java. With a larger one it
/// starts at 1, so that leading zero bytes count.
///
/// The default is sound. It has 61 bits, which filters allow for in their size. Other parameters
/// may not be sound: ask [`weakness`](Self::weakness).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Polynomial {
    name: Cow<'static, str>,
    base: u64,
    modulus: u64,
    reduction: Reduction,
}

/// The quickest way to take remainders by a modulus. All give the same value.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Reduction {
    Mersenne(mersenne::Powers),
    Mask,
    Division,
}

/// The error for a modulus of 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the modulus of a polynomial hash must be at least 2, not {0}")]
pub struct InvalidModulus(u64);

impl Polynomial {
    /// The first primitive root of the default modulus from 2^61 divided by the golden ratio.
    pub const DEFAULT_BASE: u64 = 0x13c6_ef37_2fe9_4f8e;

    /// The prime 2^61 - 1, whose remainders need no division.
    pub const DEFAULT_MODULUS: u64 = mersenne::PRIME;

    /// The hash with these parameters. Its name is `polynomial-BASE-MODULUS`, except that the
    /// default's is `polynomial` and [Java's](Self::java) is `polynomial-java`.
    ///
    /// # Errors
    ///
    /// If the modulus is below 2.
    pub fn new(base: u64, modulus: u64) -> Result<Self, InvalidModulus> {
        if modulus < 2 {
            return Err(InvalidModulus(modulus));
        }
        Ok(Self::with_valid_modulus(base, modulus))
    }

    /// Base 31 modulo 2^32: on ASCII text, Java's `String.hashCode` read as unsigned. A baseline.
    pub fn java() -> Self {
        Self::with_valid_modulus(JAVA.0, JAVA.1)
    }

    fn with_valid_modulus(base: u64, modulus: u64) -> Self {
        let name = match (base, modulus) {
            (Self::DEFAULT_BASE, Self::DEFAULT_MODULUS) => "polynomial".into(),
            JAVA => "polynomial-java".into(),
            _ => format!("polynomial-{base}-{modulus}").into(),
        };
        let reduction = match modulus {
            mersenne::PRIME => Reduction::Mersenne(mersenne::Powers::of(base)),
            _ if modulus.is_power_of_two() => Reduction::Mask,
            _ => Reduction::Division,
        };
        Self {
            name,
            base,
            modulus,
            reduction,
        }
    }

    /// Why these parameters would make a filter miss its rate, if a known reason applies.
    pub fn weakness(&self) -> Option<&'static str> {
        weakness::find(self.base, self.modulus)
    }
}

impl Default for Polynomial {
    fn default() -> Self {
        Self::with_valid_modulus(Self::DEFAULT_BASE, Self::DEFAULT_MODULUS)
    }
}

impl HashStrategy for Polynomial {
    fn name(&self) -> &str {
        &self.name
    }

    /// A baseline claims all 64: it is there to show what it does to a filter of the usual size.
    fn hash_bits(&self) -> u32 {
        match self.modulus {
            ..weakness::LEAST_SOUND_MODULUS => u64::BITS,
            modulus => (u128::from(modulus) + 1).ilog2(),
        }
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        let Self { base, modulus, .. } = *self;
        let start = u64::from(modulus > 1 << 32);
        match &self.reduction {
            Reduction::Mersenne(powers) => powers.horner(start, key),
            Reduction::Mask => {
                let step = |hash: u64, &byte| hash.wrapping_mul(base).wrapping_add(u64::from(byte));
                key.iter().fold(start, step) & (modulus - 1)
            }
            Reduction::Division => key.iter().fold(start, |hash, &byte| {
                let next = u128::from(hash) * u128::from(base) + u128::from(byte);
                (next % u128::from(modulus)) as u64
            }),
        }
    }
}
