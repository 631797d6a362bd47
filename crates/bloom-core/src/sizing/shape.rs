//! A filter's size and layout.

use core::fmt;

use crate::error::{Error, ensure_in_range, ensure_same};

/// Every table is a whole number of cache lines.
pub(crate) const LINE_BYTES: u64 = 64;
pub(crate) const LINE_BITS: u64 = 512;

/// The 64-bit words in a block of the lines and classic layouts, and in one of the split layout.
pub(crate) const LINE_WORDS: usize = 8;
pub(crate) const SPLIT_WORDS: usize = 4;

/// The bits that one probe sets in the split and lines layouts: one in each lane of its block.
pub(crate) const LANES: u32 = 8;

/// 4 KiB short of 8 MiB, so that a region and a small header fit an 8 MiB allocation.
pub(crate) const MAX_REGION_LINES: u64 = (1 << 17) - 64;
/// About 8 PiB. It keeps region numbers within 32 bits and every size far from overflow.
pub(crate) const MAX_LINES: u64 = MAX_REGION_LINES << 30;
pub(crate) const MAX_BLOCK_PROBES: u32 = 8;
pub(crate) const MAX_CLASSIC_HASHES: u32 = 256;

/// How a key's bits are spread over a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A split-block Bloom filter, as in Parquet, and the fastest layout. Each probe sets one bit
    /// in each of the eight 32-bit lanes of a 32-byte block. A key makes one probe at 1% and more
    /// at lower rates, all within one region.
    Split,
    /// Like `Split`, but a block is a 64-byte cache line with lanes of 64 bits. It is a few percent
    /// smaller, and twice the work on most CPUs.
    Lines,
    /// Each probe sets one bit, anywhere. It is the smallest layout, and the slowest.
    Classic,
}

impl Layout {
    /// The bits in the piece of a table that one probe works on.
    #[inline(always)]
    pub(crate) const fn block_bits(self) -> u64 {
        match self {
            Self::Split => LINE_BITS / 2,
            Self::Lines | Self::Classic => LINE_BITS,
        }
    }

    #[inline(always)]
    pub(crate) const fn blocks_per_line(self) -> u64 {
        LINE_BITS / self.block_bits()
    }

    pub(crate) const fn bits_per_probe(self) -> u32 {
        match self {
            Self::Split | Self::Lines => LANES,
            Self::Classic => 1,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Split => "split",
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
    /// The number of blocks if a key is one probe of a split block, and otherwise 0. One load of this
    /// field lets a single call both choose its path and locate the probe.
    lone_probe_blocks: u64,
}

impl Shape {
    /// The shape with this [`layout`](Self::layout), [`bit_count`](Self::bit_count) and
    /// [`hash_count`](Self::hash_count), which are all that must be stored of it.
    ///
    /// Except in the classic layout, both counts are rounded up: the bits to equal regions of whole
    /// cache lines, and the hashes to a multiple of eight.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfRange`] if a count is zero or too large.
    pub fn new(layout: Layout, bit_count: u64, hash_count: u32) -> Result<Self, Error> {
        let lines = bit_count.div_ceil(LINE_BITS);
        let (max_hashes, regions) = match layout {
            Layout::Classic => (MAX_CLASSIC_HASHES, 1),
            _ => (MAX_BLOCK_PROBES * LANES, lines.div_ceil(MAX_REGION_LINES)),
        };
        ensure_in_range("bit count", bit_count, MAX_LINES * LINE_BITS)?;
        ensure_in_range("hash count", hash_count.into(), max_hashes.into())?;
        let region_lines = lines.div_ceil(regions);
        let lines = regions * region_lines;
        let bits = match layout {
            Layout::Classic => bit_count,
            _ => lines * LINE_BITS,
        };
        let probes = hash_count.div_ceil(layout.bits_per_probe());
        let shape = Self {
            layout,
            bits,
            lines,
            region_lines,
            regions: regions as u32,
            probes,
            lone_probe_blocks: 0,
        };
        Ok(shape.with_probes(probes))
    }

    /// The same table, with only the first `probes` of each key.
    pub(crate) fn with_probes(self, probes: u32) -> Self {
        let lone_probe_blocks = match (self.layout, probes) {
            (Layout::Split, 1) => self.lines * Layout::Split.blocks_per_line(),
            _ => 0,
        };
        Self {
            probes,
            lone_probe_blocks,
            ..self
        }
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
        self.probes * self.layout.bits_per_probe()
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

    /// The bytes in each region: a little under 8 MiB at most, except in the classic layout.
    pub fn region_bytes(&self) -> u64 {
        self.region_lines * LINE_BYTES
    }

    /// The number of distinct keys that most likely set `set_bit_count` bits.
    pub fn estimated_distinct(&self, set_bit_count: u64) -> f64 {
        let bits = self.bit_count() as f64;
        // With every bit set the estimate would be infinite; half a clear bit keeps it a number.
        let fill = (set_bit_count as f64).min(bits - 0.5) / bits;
        -libm::log1p(-fill) * bits / f64::from(self.hash_count())
    }

    /// Checks that the two are equal.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] shows both.
    pub fn ensure_same(&self, other: &Self) -> Result<(), Error> {
        ensure_same("size", self, other)
    }

    /// The number of blocks, if a key is one probe of a split block.
    #[inline(always)]
    pub(crate) fn lone_probe_blocks(&self) -> Option<u64> {
        (self.lone_probe_blocks != 0).then_some(self.lone_probe_blocks)
    }

    /// The bits of the last cache line that lie past the end. Only the classic layout has any.
    pub(crate) fn padding(&self) -> core::ops::Range<usize> {
        ((self.bits - 1) % LINE_BITS + 1) as usize..LINE_BITS as usize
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
