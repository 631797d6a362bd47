//! The false-positive rate of each layout.
//!
//! Filters merge only at equal size, so the model must give the same answer everywhere. It uses
//! `libm` rather than the platform's functions, and a test pins the resulting sizes.

use libm::{exp, expm1, ldexp, log1p, sqrt};

use super::shape::{LANES, Layout, Shape};

/// How far above the mean a filter's own rate may lie and still be under the ceiling. A normal
/// spread would need 2.4 for 99 filters in 100; that of small filters is skewed.
const DEVIATIONS: f64 = 3.0;

/// A split block's pattern comes from 32 bits, so two probes are alike more often than their 40
/// bits of lane positions suggest. This is that chance, with a factor of 16 to spare.
const SAME_SPLIT_PATTERN: f64 = 1.0 / (1u64 << 28) as f64;

/// The chance that an absent key has the digest of one of `keys` others.
pub(crate) fn digest_floor(keys: f64, hash_bits: u32) -> f64 {
    ldexp(keys, -(hash_bits as i32))
}

impl Shape {
    /// The mean false-positive rate of such filters once they hold `keys` distinct keys, given a
    /// sound hash of 64 bits.
    pub fn expected_rate(&self, keys: u64) -> f64 {
        let throws = keys as f64 * f64::from(self.probes);
        let one_probe = ProbeRate::of(self.layout, self.bits, throws).mean;
        (power(one_probe, self.probes) + digest_floor(keys as f64, u64::BITS)).min(1.0)
    }
}

/// A rate that at least 99 in 100 tables of this size are under, once they hold `keys` keys.
pub(super) fn unlucky_rate(layout: Layout, bits: u64, probes: u32, keys: f64) -> f64 {
    let one_probe = ProbeRate::of(layout, bits, keys * f64::from(probes));
    power(
        one_probe.mean + DEVIATIONS * sqrt(one_probe.variance),
        probes,
    )
}

/// The chance that an absent key's probe passes, as it varies from table to table.
struct ProbeRate {
    mean: f64,
    variance: f64,
}

impl ProbeRate {
    /// For a table of `bits` bits that has taken `throws` probes.
    fn of(layout: Layout, bits: u64, throws: f64) -> Self {
        if layout == Layout::Classic {
            return Self::classic(bits, throws);
        }
        let blocks = (bits / layout.block_bits()) as f64;
        let (load, lane_bits) = (throws / blocks, layout.block_bits() / u64::from(LANES));
        let Self { mut mean, variance } = Self::of_block(load, lane_bits as f64);
        if layout == Layout::Split {
            mean += load * SAME_SPLIT_PATTERN;
        }
        let variance = variance / blocks;
        Self { mean, variance }
    }

    /// For one block that has taken a Poisson number of probes, `load` on average.
    fn of_block(load: f64, lane_bits: f64) -> Self {
        // Past this load `exp(-load)` nears underflow, and blocks are too full to differ.
        if load > 600.0 {
            return Self {
                mean: power(-expm1(-load / lane_bits), LANES),
                variance: 0.0,
            };
        }
        let (misses_one, misses_two) = (1.0 - 1.0 / lane_bits, 1.0 - 2.0 / lane_bits);
        let (mut mean, mut mean_square) = (0.0, 0.0);
        let mut share_of_blocks = exp(-load);
        // The chances that a given bit, and a given pair of bits, of a lane are still clear.
        let (mut one_clear, mut two_clear) = (1.0, 1.0);
        for probes in 1..=(load + 8.0 * sqrt(load) + 24.0) as u32 {
            share_of_blocks *= load / f64::from(probes);
            one_clear *= misses_one;
            two_clear *= misses_two;
            let fill_squared = 1.0 - (1.0 + misses_one) * one_clear + misses_one * two_clear;
            mean += share_of_blocks * power(1.0 - one_clear, LANES);
            mean_square += share_of_blocks * power(fill_squared, LANES);
        }
        Self {
            mean,
            variance: (mean_square - mean * mean).max(0.0),
        }
    }

    /// A classic probe passes as often as a bit is set.
    fn classic(bits: u64, throws: f64) -> Self {
        if bits == 1 {
            let (mean, variance) = (throws.min(1.0), 0.0);
            return Self { mean, variance };
        }
        let bits = bits as f64;
        let mean = -expm1(throws * log1p(-1.0 / bits));
        let clear = 1.0 - mean;
        // Two bits are clear together a little less often than if they were independent.
        let covariance =
            clear * clear * expm1(throws * log1p(-1.0 / ((bits - 1.0) * (bits - 1.0))));
        let variance = ((clear * mean + (bits - 1.0) * covariance) / bits).max(0.0);
        Self { mean, variance }
    }
}

#[inline]
pub(super) fn power(base: f64, exponent: u32) -> f64 {
    (0..exponent).fold(1.0, |product, _| product * base)
}
