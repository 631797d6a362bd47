//! What a filter's bits say about it.

use crate::memory::Line;
use crate::model::{Goal, digest_floor, power};
use crate::shape::LINE_BYTES;
use crate::{Config, Error, Layout, Shape, Simd};

/// A filter's size and state. The estimates assume a sound strategy.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// for. Either alone misleads: repeats raise the one, and chance the other.
    pub is_full: bool,
}

/// Works out [`Stats`] from a filter's bytes, a piece at a time, for storage outside this crate.
#[derive(Clone, Debug)]
pub struct Fill {
    shape: Shape,
    goal: Option<Goal>,
    set_bits: u64,
    /// The sum of the rates of the regions that are complete.
    region_rates: f64,
    /// The lines seen of the current region, and how many patterns would pass each, summed.
    lines: u64,
    passing_patterns: u128,
}

impl Fill {
    /// Starts on the bytes of a filter made from `config`.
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
        const PATTERNS: f64 = (1u64 << 48) as f64;
        let (mut lines, rest) = bytes.as_chunks::<{ LINE_BYTES as usize }>();
        assert!(rest.is_empty(), "a filter is made of whole lines");
        while !lines.is_empty() {
            let count = (self.shape.region_lines - self.lines).min(lines.len() as u64);
            let in_region;
            (in_region, lines) = lines.split_at(count as usize);
            let (set_bits, passing_patterns) = count_bits(in_region);
            self.set_bits += set_bits;
            self.passing_patterns += passing_patterns;
            self.lines += count;
            if self.lines == self.shape.region_lines {
                let one_probe = self.passing_patterns as f64 / PATTERNS / self.lines as f64;
                self.region_rates += power(one_probe, self.shape.probes);
                (self.lines, self.passing_patterns) = (0, 0);
            }
        }
    }

    /// Takes the next lines, for storage that has to work them out.
    pub(crate) fn add_lines(&mut self, mut lines: impl ExactSizeIterator<Item = Line>) {
        let mut buffer = [Line::default(); 64];
        while lines.len() > 0 {
            let buffer = &mut buffer[..lines.len().min(64)];
            for (slot, line) in buffer.iter_mut().zip(&mut lines) {
                *slot = line;
            }
            self.add(bytemuck::cast_slice(buffer));
        }
    }

    /// The statistics, once every byte has been added, of a filter that has had `item_count` inserts.
    pub fn stats(&self, item_count: u64) -> Stats {
        let Self {
            shape,
            goal,
            set_bits,
            ..
        } = *self;
        let rate_from_bits = match shape.layout {
            Layout::Lines => self.region_rates / f64::from(shape.regions),
            Layout::Classic => power(set_bits as f64 / shape.bit_count() as f64, shape.probes),
        };
        let estimated_distinct = shape.estimated_distinct(set_bits);
        let hash_bits = self.goal.map_or(u64::BITS, |goal| goal.hash_bits);
        let estimated_rate =
            (rate_from_bits + digest_floor(estimated_distinct, hash_bits)).min(1.0);
        Stats {
            bit_count: shape.bit_count(),
            set_bit_count: set_bits,
            hash_count: shape.hash_count(),
            byte_count: shape.byte_count(),
            capacity: goal.map(|goal| goal.capacity),
            rate: goal.map(|goal| goal.rate),
            item_count,
            estimated_distinct,
            estimated_rate,
            is_full: goal
                .is_some_and(|goal| item_count > goal.capacity && estimated_rate > goal.rate),
        }
    }
}

/// The set bits of `lines`, and the sum over them of the product of their words' counts.
fn count_bits(lines: &[[u8; LINE_BYTES as usize]]) -> (u64, u128) {
    Simd::detect().vectorize(
        #[inline(always)]
        || {
            let (mut set_bits, mut passing_patterns) = (0, 0);
            for line in lines {
                let words: [u64; 8] = bytemuck::cast(*line);
                let counts = words.map(|word| u64::from(word.count_ones()));
                set_bits += counts.iter().sum::<u64>();
                passing_patterns += u128::from(counts.iter().product::<u64>());
            }
            (set_bits, passing_patterns)
        },
    )
}
