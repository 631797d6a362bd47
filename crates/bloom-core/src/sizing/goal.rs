//! Choosing the layout and size that keep a filter under its rate.

use core::f64::consts::LN_2;

use libm::{ceil, log, round};

use super::model::{digest_floor, unlucky_rate};
use super::shape::{LANES, LINE_BITS, Layout, MAX_BLOCK_PROBES, MAX_LINES, Shape};
use crate::error::Error;

/// Covers what the model leaves out, such as regions receiving unequal numbers of keys.
const MARGIN: f64 = 1.002;

/// The largest size that is accepted for a faster layout, as a multiple of the textbook size. The
/// first value is for a million keys or more. The second is for smaller filters, whose rates vary
/// more by chance. Both are just under the documented limits, to allow for rounding up to regions.
const ALLOWANCE: [f64; 2] = [1.119, 1.169];

/// The allowance of [`Choice::FewestReads`].
const WIDE_ALLOWANCE: [f64; 2] = [1.249; 2];

/// The allowance when the lines layout is the only choice. Stored filters were sized by this value.
const LINES_ALLOWANCE: [f64; 2] = [1.099, 1.149];

/// Which layouts a filter may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// The fastest whose size is within the [`ALLOWANCE`].
    Fastest,
    /// The fastest whose size is within the [`WIDE_ALLOWANCE`].
    FewestReads,
    Smallest,
    Only(Layout),
}

/// A capacity and the rate that must hold up to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Goal {
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    /// The width of the strategy's hash, from 1 to 64.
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

    /// The least shape of the chosen layout that has the rate as its ceiling.
    pub(crate) fn shape(self, choice: Choice) -> Result<Shape, Error> {
        // The last result is cached, because the search is most of the cost of making a small filter.
        #[cfg(feature = "std")]
        {
            use core::cell::Cell;
            std::thread_local!(static LAST: Cell<Option<((Goal, Choice), Shape)>> = const { Cell::new(None) });
            if let Some((_, shape)) = LAST.get().filter(|&(asked, _)| asked == (self, choice)) {
                return Ok(shape);
            }
            self.search(choice)
                .inspect(|&shape| LAST.set(Some(((self, choice), shape))))
        }
        #[cfg(not(feature = "std"))]
        self.search(choice)
    }

    fn search(self, choice: Choice) -> Result<Shape, Error> {
        let budget = self.budget()?;
        let shape = match choice {
            Choice::Fastest => self.fastest(budget, ALLOWANCE),
            Choice::FewestReads => self.fastest(budget, WIDE_ALLOWANCE),
            Choice::Smallest => {
                let blocked = [Layout::Split, Layout::Lines].map(|l| self.blocked(budget, l, 0));
                let shapes = blocked.into_iter().chain([self.classic(budget)]);
                shapes.flatten().min_by_key(Shape::byte_count)
            }
            Choice::Only(Layout::Classic) => self.classic(budget),
            Choice::Only(layout @ Layout::Lines) => {
                self.blocked(budget, layout, self.allowed_lines(LINES_ALLOWANCE))
            }
            Choice::Only(layout) => self.blocked(budget, layout, self.allowed_lines(ALLOWANCE)),
        };
        shape.ok_or(self.too_large())
    }

    /// Each probe can cost a cache miss, so fewer probes come first, and then the smaller block.
    fn fastest(self, budget: f64, allowance: [f64; 2]) -> Option<Shape> {
        let allowed = match self.capacity {
            10_000.. => self.allowed_lines(allowance),
            // In a filter this small no layout comes near the textbook size, so the allowance is a
            // multiple of the classic layout's size.
            _ => ceil(self.classic(budget)?.lines as f64 * allowance[1]) as u64,
        };
        (1..=MAX_BLOCK_PROBES)
            .flat_map(|probes| [(Layout::Split, probes), (Layout::Lines, probes)])
            .find(|&(layout, probes)| self.fits(budget, layout, allowed * LINE_BITS, probes))
            .and_then(|(layout, probes)| self.least_blocked(budget, layout, probes))
            .or_else(|| self.classic(budget))
    }

    /// The fewest probes that need at most `allowed` cache lines, or failing that the number of
    /// probes that needs the least memory.
    fn blocked(self, budget: f64, layout: Layout, allowed: u64) -> Option<Shape> {
        let mut best: Option<Shape> = None;
        let shapes = (1..=MAX_BLOCK_PROBES).filter_map(|n| self.least_blocked(budget, layout, n));
        for shape in shapes {
            if best.is_some_and(|best| best.lines <= shape.lines) {
                break;
            }
            best = Some(shape);
            if shape.lines <= allowed {
                break;
            }
        }
        best
    }

    fn least_blocked(self, budget: f64, layout: Layout, probes: u32) -> Option<Shape> {
        let fits = |lines| self.fits(budget, layout, lines * LINE_BITS, probes);
        let lines = least(self.textbook_bits() as u64 / LINE_BITS, MAX_LINES, fits)?;
        Shape::new(layout, lines * LINE_BITS, probes * LANES).ok()
    }

    fn classic(self, budget: f64) -> Option<Shape> {
        let sized = |hashes: u32| {
            let fits = |bits| self.fits(budget, Layout::Classic, bits, hashes);
            let bits = least(self.textbook_bits() as u64, MAX_LINES * LINE_BITS, fits)?;
            Some((bits, hashes))
        };
        let fewer_hashes = (-log(budget) / LN_2) as u32;
        let candidates = [fewer_hashes.max(1), fewer_hashes + 1].into_iter();
        let (bits, hashes) = candidates.filter_map(sized).min()?;
        Shape::new(Layout::Classic, bits, hashes).ok()
    }

    fn fits(self, budget: f64, layout: Layout, bits: u64, probes: u32) -> bool {
        unlucky_rate(layout, bits, probes, self.keys()) <= budget
    }

    fn allowed_lines(self, [large, small]: [f64; 2]) -> u64 {
        let allowance = if self.capacity >= 1_000_000 {
            large
        } else {
            small
        };
        ((allowance * self.textbook_bits() / LINE_BITS as f64) as u64).clamp(1, MAX_LINES)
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
    pub(crate) fn least_bits(self) -> f64 {
        self.textbook_bits() * LN_2
    }

    fn textbook_bits(self) -> f64 {
        ceil(-self.keys() * log(self.rate) / (LN_2 * LN_2))
    }

    fn keys(self) -> f64 {
        self.capacity.max(1) as f64
    }

    pub(crate) fn too_large(self) -> Error {
        Error::TooLarge {
            capacity: self.capacity,
            rate: self.rate,
        }
    }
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
