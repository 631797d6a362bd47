//! Parameters under which ordinary keys collide far more often than chance.

use core::iter::successors;

/// How far apart two changed bytes may be in the search for a collision.
const DISTANCES: usize = 256;

pub(crate) const LEAST_SOUND_MODULUS: u64 = 1 << 60;

pub(crate) fn find(base: u64, modulus: u64) -> Option<&'static str> {
    if modulus < LEAST_SOUND_MODULUS {
        Some("its modulus is below 2^60, so large sets share hash values")
    } else if !is_probably_prime(modulus) {
        Some("its modulus is not prime, so keys with repeated parts can collide")
    } else if two_bytes_can_cancel(base, modulus) {
        Some("its base lets keys that differ in only two bytes collide")
    } else {
        None
    }
}

/// Whether a change to one byte can be undone by a change to a later one. That holds for every
/// base below 256, and for some large ones: any power of two modulo 2^61 - 1, for example.
fn two_bytes_can_cancel(base: u64, modulus: u64) -> bool {
    let weights = successors(Some(base), |&weight| Some(multiply(weight, base, modulus)));
    weights.take(DISTANCES).any(|weight| {
        let mut effects = (1..256).map(|change| multiply(change, weight, modulus));
        effects.any(|effect| effect.min(modulus - effect) < 256)
    })
}

/// Fermat's test, which is enough to catch an honest mistake.
fn is_probably_prime(number: u64) -> bool {
    let passes = |witness| power(witness, number - 1, number) == 1;
    [2, 3, 5, 7].into_iter().all(passes)
}

fn power(base: u64, exponent: u64, modulus: u64) -> u64 {
    (0..u64::BITS).rev().fold(1, |result, bit| {
        let factor = if exponent >> bit & 1 == 1 { base } else { 1 };
        multiply(multiply(result, result, modulus), factor, modulus)
    })
}

fn multiply(left: u64, right: u64, modulus: u64) -> u64 {
    (u128::from(left) * u128::from(right) % u128::from(modulus)) as u64
}
