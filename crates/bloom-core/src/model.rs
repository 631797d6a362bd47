//! The false-positive rate of each layout, and the size that keeps a filter under a given rate.
//!
//! Filters merge only at equal size, so this must give the same answer everywhere: it uses `libm`
//! rather than the platform's functions, and a test pins its results.

#[cfg(feature = "std")]
use core::cell::Cell;
use core::f64::consts::LN_2;

use libm::{ceil, exp, expm1, ldexp, log, log1p, round, sqrt};

use crate::shape::{LINE_BITS, LINE_WORDS, MAX_LINE_PROBES, MAX_LINES};
use crate::{Error, Layout, Shape};

/// Above this rate the lines layout is more than 10% larger than the classic one.
pub(crate) const HIGHEST_RATE_FOR_LINES: f64 = 0.03;

/// How far above the mean a filter's own rate may lie and still be under the ceiling. A normal
/// spread would need 2.4 for 99 filters in 100; that of small filters is skewed.
const DEVIATIONS: f64 = 3.0;

/// Covers what the model leaves out, such as regions receiving unequal numbers of keys.
const MARGIN: f64 = 1.002;

/// A capacity and the rate that must hold up to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Goal {
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    /// The width of the hash that it is to be met with, from 1 to 64.
    pub(crate) hash_bits: u32,
}

impl Goal {
    /// For a hash of 64 bits.
    pub(crate) fn new(capacity: u64, rate: f64) -> Self {
        Self {
            capacity,
            rate,
            hash_bits: u64::BITS,
        }
    }

    /// The smallest shape, of the layout that suits the rate, with the rate as its ceiling.
    pub(crate) fn shape(self) -> Result<Shape, Error> {
        // The search takes microseconds, many times what the rest of making a small filter does.
        #[cfg(feature = "std")]
        {
            std::thread_local!(static LAST: Cell<Option<(Goal, Shape)>> = const { Cell::new(None) });
            if let Some((_, shape)) = LAST.get().filter(|&(goal, _)| goal == self) {
                return Ok(shape);
            }
            self.search()
                .inspect(|&shape| LAST.set(Some((self, shape))))
        }
        #[cfg(not(feature = "std"))]
        self.search()
    }

    fn search(self) -> Result<Shape, Error> {
        if self.rate > HIGHEST_RATE_FOR_LINES {
            self.classic_shape()
        } else {
            self.lines_shape()
        }
    }

    /// Each probe costs a cache miss, so this takes the fewest that keep the memory within its
    /// allowance, or failing that the count that needs the least memory.
    fn lines_shape(self) -> Result<Shape, Error> {
        let budget = self.budget()?;
        let textbook_lines = self.textbook_bits() / LINE_BITS as f64;
        let allowance = if self.capacity >= 1_000_000 {
            1.099
        } else {
            1.149
        } * textbook_lines;
        let mut best: Option<(u64, u32)> = None;
        for probes in 1..=MAX_LINE_PROBES {
            let fits = |lines| {
                let line = LineRate::at(self.keys() * f64::from(probes) / lines as f64);
                let unlucky = line.mean + DEVIATIONS * sqrt(line.variance / lines as f64);
                power(unlucky, probes) <= budget
            };
            let Some(lines) = least(textbook_lines as u64, MAX_LINES, fits) else {
                continue;
            };
            if best.is_some_and(|(fewest, _)| fewest <= lines) {
                break;
            }
            best = Some((lines, probes));
            if lines as f64 <= allowance {
                break;
            }
        }
        let (lines, probes) = best.ok_or(self.too_large())?;
        Shape::new(Layout::Lines, lines * LINE_BITS, probes * LINE_WORDS)
    }

    /// The smallest classic shape with the rate as its ceiling.
    pub(crate) fn classic_shape(self) -> Result<Shape, Error> {
        let budget = self.budget()?;
        let sized = |hashes: u32| {
            let fits = |bits| {
                let (mean, variance) = classic_fill(bits, self.keys() * f64::from(hashes));
                power(mean + DEVIATIONS * sqrt(variance), hashes) <= budget
            };
            let bits = least(self.textbook_bits() as u64, MAX_LINES * LINE_BITS, fits)?;
            Some((bits, hashes))
        };
        let fewer_hashes = (-log(budget) / LN_2) as u32;
        let candidates = [fewer_hashes.max(1), fewer_hashes + 1]
            .into_iter()
            .filter_map(sized);
        let (bits, hashes) = candidates.min().ok_or(self.too_large())?;
        Shape::new(Layout::Classic, bits, hashes)
    }

    /// The usual formula, which meets the rate only on average.
    pub(crate) fn textbook_shape(self) -> Result<Shape, Error> {
        self.budget()?;
        let bits = self.textbook_bits();
        if bits > (MAX_LINES * LINE_BITS) as f64 {
            return Err(self.too_large());
        }
        let hashes = round(bits / self.keys() * LN_2) as u32;
        Shape::new(Layout::Classic, bits as u64, hashes.max(1))
    }

    /// The part of the rate that is left for the bits, after keys that share a digest.
    pub(crate) fn budget(self) -> Result<f64, Error> {
        let Self {
            capacity,
            rate,
            hash_bits,
        } = self;
        if !(rate > 0.0 && rate < 1.0) {
            return Err(Error::InvalidRate(rate));
        }
        let floor = digest_floor(self.keys(), hash_bits);
        if rate <= floor {
            return Err(Error::RateBelowFloor {
                capacity,
                rate,
                floor,
                hash_bits,
            });
        }
        Ok((rate - floor) / MARGIN)
    }

    /// No filter of any design meets the goal in fewer bits.
    #[cfg(feature = "std")]
    pub(crate) fn least_bits(self) -> f64 {
        self.textbook_bits() * LN_2
    }

    fn textbook_bits(self) -> f64 {
        ceil(-self.keys() * log(self.rate) / (LN_2 * LN_2))
    }

    fn keys(self) -> f64 {
        self.capacity.max(1) as f64
    }

    fn too_large(self) -> Error {
        Error::TooLarge {
            capacity: self.capacity,
            rate: self.rate,
        }
    }
}

/// The chance that an absent key has the digest of one of `keys` others.
pub(crate) fn digest_floor(keys: f64, hash_bits: u32) -> f64 {
    ldexp(keys, -(hash_bits as i32))
}

pub(crate) fn expected_rate(shape: &Shape, keys: u64) -> f64 {
    let probes = keys as f64 * f64::from(shape.probes);
    let one_probe = match shape.layout {
        Layout::Lines => LineRate::at(probes / shape.lines as f64).mean,
        Layout::Classic => classic_fill(shape.bits, probes).0,
    };
    (power(one_probe, shape.probes) + digest_floor(keys as f64, u64::BITS)).min(1.0)
}

/// The chance that a probe passes a line, as it varies from line to line.
struct LineRate {
    mean: f64,
    variance: f64,
}

impl LineRate {
    /// For lines that have each received a Poisson number of probes, `load` on average.
    fn at(load: f64) -> Self {
        // Past this `exp(-load)` nears underflow, and lines are too full to differ.
        if load > 600.0 {
            return Self {
                mean: power(-expm1(-load / 64.0), LINE_WORDS),
                variance: 0.0,
            };
        }
        let (mut mean, mut mean_square) = (0.0, 0.0);
        let mut share_of_lines = exp(-load);
        // The chances that a given bit, and a given pair of bits, of a word are still clear.
        let (mut one_clear, mut two_clear) = (1.0, 1.0);
        for probes in 1..=(load + 8.0 * sqrt(load) + 24.0) as u32 {
            share_of_lines *= load / f64::from(probes);
            one_clear *= 63.0 / 64.0;
            two_clear *= 62.0 / 64.0;
            let fill_squared = 1.0 - (2.0 - 1.0 / 64.0) * one_clear + 63.0 / 64.0 * two_clear;
            mean += share_of_lines * power(1.0 - one_clear, LINE_WORDS);
            mean_square += share_of_lines * power(fill_squared, LINE_WORDS);
        }
        Self {
            mean,
            variance: (mean_square - mean * mean).max(0.0),
        }
    }
}

/// The mean and variance of the share of `bits` that `throws` random throws hit.
fn classic_fill(bits: u64, throws: f64) -> (f64, f64) {
    if bits == 1 {
        return (throws.min(1.0), 0.0);
    }
    let bits = bits as f64;
    let mean = -expm1(throws * log1p(-1.0 / bits));
    let clear = 1.0 - mean;
    // Two bits are clear together a little less often than if they were independent.
    let covariance = clear * clear * expm1(throws * log1p(-1.0 / ((bits - 1.0) * (bits - 1.0))));
    (
        mean,
        ((clear * mean + (bits - 1.0) * covariance) / bits).max(0.0),
    )
}

#[inline]
pub(crate) fn power(base: f64, exponent: u32) -> f64 {
    (0..exponent).fold(1.0, |product, _| product * base)
}

/// The least size from `from` to `limit` that `fits`, given that all larger ones do too.
fn least(from: u64, limit: u64, fits: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high) = (from.clamp(1, limit), from.clamp(1, limit));
    let mut stride = high / 8 + 1;
    while !fits(high) {
        if high == limit {
            return None;
        }
        (low, high) = (high + 1, (high + stride).min(limit));
        stride *= 2;
    }
    while low < high {
        let middle = low.midpoint(high);
        if fits(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Some(high)
}
