//! Statistics that are worked out from a filter's bits.

use super::config::Config;
use super::goal::Goal;
use super::model::{digest_floor, power, unlucky_rate};
use super::shape::{LANES, LINE_BYTES, Layout, Shape};
use crate::cpu::Simd;
use crate::error::Error;

type Line = [u8; LINE_BYTES as usize];

/// A filter's size and state. The estimates assume a sound strategy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of bits.
    pub bit_count: u64,
    /// The number of bits that are set.
    pub set_bit_count: u64,
    /// The number of bits that each key sets.
    pub hash_count: u32,
    /// The memory that the filter's storage takes.
    pub byte_count: u64,
    /// The capacity asked for, if any.
    pub capacity: Option<u64>,
    /// The rate asked for, if any.
    pub rate: Option<f64>,
    /// The inserts made, repeats included. A merge adds the other filter's.
    pub item_count: u64,
    /// The number of distinct keys, estimated from the bits. From 10,000 keys up to capacity it is
    /// within 2% for 99 filters in 100, at rates up to 0.5.
    pub estimated_distinct: f64,
    /// The chance, at the present fill, that an absent key is reported present.
    pub estimated_rate: f64,
    /// Whether the item count is past the capacity *and* the estimated rate is past the rate asked
    /// for. Either alone misleads: repeats raise the count, and chance can raise the rate.
    pub is_full: bool,
    /// Whether the filter makes room for more keys by itself.
    pub grows: bool,
}

/// Works out [`Stats`] from a filter's bytes, a piece at a time, for storage outside this crate.
#[derive(Clone, Debug)]
pub struct Fill {
    shape: Shape,
    goal: Option<Goal>,
    set_bits: u64,
    /// The sum of the rates of the regions that are complete.
    region_rates: f64,
    /// The cache lines of the current region that have been added.
    lines: u64,
    /// The number of bit patterns that a block reports present, summed over those lines' blocks.
    passing_patterns: u128,
}

impl Fill {
    /// Starts on the bytes of a filter made from `config`.
    ///
    /// # Errors
    ///
    /// Those of [`Config::shape`].
    pub fn new(config: &Config) -> Result<Self, Error> {
        Ok(Self::of(config.shape()?, config.goal()))
    }

    pub(crate) fn of(shape: Shape, goal: Option<Goal>) -> Self {
        Self {
            shape,
            goal,
            set_bits: 0,
            region_rates: 0.0,
            lines: 0,
            passing_patterns: 0,
        }
    }

    /// Takes the filter's next bytes.
    ///
    /// # Panics
    ///
    /// If they are not a whole number of 64-byte lines.
    pub fn add(&mut self, bytes: &[u8]) {
        let layout = self.shape.layout;
        let patterns = power((layout.block_bits() / u64::from(LANES)) as f64, LANES);
        let (mut lines, rest) = bytes.as_chunks::<{ LINE_BYTES as usize }>();
        assert!(rest.is_empty(), "a filter is made of whole lines");
        while !lines.is_empty() {
            let count = (self.shape.region_lines - self.lines).min(lines.len() as u64);
            let in_region;
            (in_region, lines) = lines.split_at(count as usize);
            let (set_bits, passing_patterns) = match layout {
                Layout::Split => count_bits::<4>(in_region),
                _ => count_bits::<8>(in_region),
            };
            self.set_bits += set_bits;
            self.passing_patterns += passing_patterns;
            self.lines += count;
            if self.lines == self.shape.region_lines {
                let blocks = self.lines * layout.blocks_per_line();
                let one_probe = self.passing_patterns as f64 / patterns / blocks as f64;
                self.region_rates += power(one_probe, self.shape.probes);
                (self.lines, self.passing_patterns) = (0, 0);
            }
        }
    }

    /// The statistics, once every byte has been added, of a filter that has had `item_count` inserts.
    pub fn stats(&self, item_count: u64) -> Stats {
        let Self {
            shape, set_bits, ..
        } = *self;
        let rate = match shape.layout {
            Layout::Classic => power(set_bits as f64 / shape.bit_count() as f64, shape.probes),
            _ => self.region_rates / f64::from(shape.regions),
        };
        self.stats_at(rate, shape.estimated_distinct(set_bits), item_count)
    }

    /// The statistics that a filter will have after `new_keys` more, if only its count of set bits
    /// is known. The rate is the model's for an unlucky filter, so it errs on the safe side.
    pub fn forecast(mut self, set_bit_count: u64, item_count: u64, new_keys: u64) -> Stats {
        let shape = self.shape;
        let keys = shape.estimated_distinct(set_bit_count) + new_keys as f64;
        let rate = unlucky_rate(shape.layout, shape.bit_count(), shape.probes, keys);
        self.set_bits = set_bit_count;
        self.stats_at(rate, keys, item_count.saturating_add(new_keys))
    }

    fn stats_at(&self, rate_from_bits: f64, estimated_distinct: f64, item_count: u64) -> Stats {
        let Self { shape, goal, .. } = *self;
        let hash_bits = self.goal.map_or(u64::BITS, |goal| goal.hash_bits);
        let estimated_rate =
            (rate_from_bits + digest_floor(estimated_distinct, hash_bits)).min(1.0);
        Stats {
            bit_count: shape.bit_count(),
            set_bit_count: self.set_bits,
            hash_count: shape.hash_count(),
            byte_count: shape.byte_count(),
            capacity: goal.map(|goal| goal.capacity),
            rate: goal.map(|goal| goal.rate),
            item_count,
            estimated_distinct,
            estimated_rate,
            is_full: goal
                .is_some_and(|goal| item_count > goal.capacity && estimated_rate > goal.rate),
            grows: false,
        }
    }
}

/// The set bits of `lines`, and the sum over their blocks of the product of their lanes' counts.
fn count_bits<const LANE_BYTES: usize>(lines: &[Line]) -> (u64, u128) {
    let (lanes, _) = lines.as_flattened().as_chunks::<LANE_BYTES>();
    Simd::detect().vectorize(
        #[inline(always)]
        || {
            let (mut set_bits, mut passing_patterns) = (0, 0);
            for block in lanes.as_chunks::<{ LANES as usize }>().0 {
                let mut passing = 1;
                for lane in block {
                    let mut word = [0; 8];
                    word[..LANE_BYTES].copy_from_slice(lane);
                    let count = u64::from(u64::from_ne_bytes(word).count_ones());
                    (set_bits, passing) = (set_bits + count, passing * count);
                }
                passing_patterns += u128::from(passing);
            }
            (set_bits, passing_patterns)
        },
    )
}
