//! A filter's size and layout.

use core::fmt;

use crate::error::ensure_in_range;
use crate::{Error, model};

pub(crate) const LINE_BYTES: u64 = 64;
pub(crate) const LINE_BITS: u64 = 512;
pub(crate) const LINE_WORDS: u32 = 8;

/// 4 KiB short of 8 MiB, so that a region and a small header fit an 8 MiB allocation.
pub(crate) const MAX_REGION_LINES: u64 = (1 << 17) - 64;
/// About 8 PiB. It keeps region numbers within 32 bits and every size far from overflow.
pub(crate) const MAX_LINES: u64 = MAX_REGION_LINES << 30;
pub(crate) const MAX_LINE_PROBES: u32 = 8;
pub(crate) const MAX_CLASSIC_HASHES: u32 = 256;

/// How a key's bits are spread over a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each probe sets eight bits in one 64-byte line, one in each of its words. A key makes one
    /// probe at 1% and three or four at 1e-9, all within one region.
    Lines,
    /// Each probe sets one bit, anywhere. It is slower, and the default only above a rate of 3%.
    Classic,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lines => "lines",
            Self::Classic => "classic",
        })
    }
}

/// A filter's size and layout, which decide where each digest's bits lie.
///
/// [`Config::shape`](crate::Config::shape) gives it before anything is allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(crate) layout: Layout,
    pub(crate) bits: u64,
    pub(crate) lines: u64,
    pub(crate) region_lines: u64,
    pub(crate) regions: u32,
    pub(crate) probes: u32,
}

impl Shape {
    /// The shape with this [`layout`](Self::layout), [`bit_count`](Self::bit_count) and
    /// [`hash_count`](Self::hash_count), which are all that must be stored of it.
    ///
    /// In the lines layout both counts are rounded up: the bits to equal regions of whole lines,
    /// the hashes to a multiple of eight.
    pub fn new(layout: Layout, bit_count: u64, hash_count: u32) -> Result<Self, Error> {
        let max_hashes = match layout {
            Layout::Lines => MAX_LINE_PROBES * LINE_WORDS,
            Layout::Classic => MAX_CLASSIC_HASHES,
        };
        ensure_in_range("bit count", bit_count, MAX_LINES * LINE_BITS)?;
        ensure_in_range("hash count", hash_count.into(), max_hashes.into())?;
        let lines = bit_count.div_ceil(LINE_BITS);
        let regions = match layout {
            Layout::Lines => lines.div_ceil(MAX_REGION_LINES),
            Layout::Classic => 1,
        };
        let region_lines = lines.div_ceil(regions);
        let lines = regions * region_lines;
        let (bits, probes) = match layout {
            Layout::Lines => (lines * LINE_BITS, hash_count.div_ceil(LINE_WORDS)),
            Layout::Classic => (bit_count, hash_count),
        };
        Ok(Self {
            layout,
            bits,
            lines,
            region_lines,
            regions: regions as u32,
            probes,
        })
    }

    /// How a key's bits are spread.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The number of bits.
    pub fn bit_count(&self) -> u64 {
        self.bits
    }

    /// The number of bits that each key sets.
    pub fn hash_count(&self) -> u32 {
        match self.layout {
            Layout::Lines => self.probes * LINE_WORDS,
            Layout::Classic => self.probes,
        }
    }

    /// The memory that the bits take, in whole 64-byte lines.
    pub fn byte_count(&self) -> u64 {
        self.lines * LINE_BYTES
    }

    /// The number of equal regions. All the bits of a key lie in one, so regions can live on
    /// different threads or machines. The classic layout is a single region.
    pub fn region_count(&self) -> u32 {
        self.regions
    }

    /// The bytes in each region: a little under 8 MiB at most in the lines layout.
    pub fn region_bytes(&self) -> u64 {
        self.region_lines * LINE_BYTES
    }

    /// The mean false-positive rate of such filters once they hold `keys` distinct keys, given a
    /// sound hash of 64 bits.
    pub fn expected_rate(&self, keys: u64) -> f64 {
        model::expected_rate(self, keys)
    }

    /// The number of distinct keys that most likely set `set_bit_count` bits.
    pub fn estimated_distinct(&self, set_bit_count: u64) -> f64 {
        let bits = self.bit_count() as f64;
        // With every bit set the estimate would be infinite; half a clear bit keeps it a number.
        let fill = (set_bit_count as f64).min(bits - 0.5) / bits;
        -libm::log1p(-fill) * bits / f64::from(self.hash_count())
    }

    /// Fails with [`Error::Mismatch`] unless the two are equal.
    pub fn ensure_same(&self, other: &Self) -> Result<(), Error> {
        crate::error::ensure_same("size", self, other)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} bits with {} hashes ({} layout)",
            self.bits,
            self.hash_count(),
            self.layout
        )
    }
}
