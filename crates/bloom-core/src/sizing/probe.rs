//! From a digest to its probes. Stored filters depend on every step of this arithmetic.
//!
//! A digest starts a sequence of draws. Each draw is spread by one product, and then picks a block
//! by Lemire's fastrange: the high half of its product with the number of blocks.

use super::shape::{LANES, LINE_BITS, Layout, Shape};
use crate::hash::Digest;

// Odd constants with no pattern: the fractional parts of the golden ratio, √3 and √5.
pub(crate) const PLACE_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
pub(crate) const PATTERN_MULTIPLIER: u64 = 0xbb67_ae85_84ca_a73b;
pub(crate) const STEP: u64 = 0x3c6e_f372_fe94_f82b;

/// The multiply-shift hash of each lane of a split block. They are those of Apache Parquet's format.
pub(crate) const SALTS: [u32; LANES as usize] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// One visit to one block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    pub(crate) block: u64,
    /// Which bits of the block, as [`Probe::bit`] reads it.
    pub(crate) pattern: u64,
}

impl Probe {
    /// The probe that `draw` chooses among `range` places: blocks, or in the classic layout bits.
    #[inline(always)]
    pub(crate) fn drawn(layout: Layout, draw: u64, range: u64) -> Self {
        let (index, fraction) = scale(place(draw), range);
        let (block, pattern) = match layout {
            // The fraction is independent of the block's index, however many blocks there are.
            Layout::Split => (index, fraction),
            // The low bytes of a product depend only on the low bits of its factors, so the draw's
            // high half is folded in first.
            Layout::Lines => (
                index,
                (draw ^ (draw >> 32)).wrapping_mul(PATTERN_MULTIPLIER),
            ),
            Layout::Classic => (index / LINE_BITS, index % LINE_BITS),
        };
        Self { block, pattern }
    }

    /// The place in its block of the bit that `pattern` has in `lane`.
    #[inline(always)]
    pub(crate) fn bit(layout: Layout, pattern: u64, lane: usize) -> usize {
        match layout {
            // Counted from the top of the lane, so that a vector can shift the bit to its sign.
            Layout::Split => {
                let from_top = ((pattern >> 32) as u32).wrapping_mul(SALTS[lane]) >> 27;
                32 * lane + 31 - from_top as usize
            }
            Layout::Lines => 64 * lane + (pattern >> (8 * lane)) as usize % 64,
            Layout::Classic => pattern as usize,
        }
    }
}

/// Multiplies a fraction of 2^64 by `range`, and returns the whole part and the fraction left over.
#[inline(always)]
pub(crate) fn scale(fraction: u64, range: u64) -> (u64, u64) {
    let product = u128::from(fraction) * u128::from(range);
    ((product >> 64) as u64, product as u64)
}

/// A fraction of 2^64 whose top bits depend on all of `draw`. The bare draw would crowd the keys
/// of a set that was sharded on its digests' top bits.
#[inline(always)]
fn place(draw: u64) -> u64 {
    draw.wrapping_mul(PLACE_MULTIPLIER)
}

/// Which of so many equal `parts` of a table holds the first probe of `digest`.
#[inline(always)]
pub(crate) fn part_of(digest: u64, parts: u64) -> u64 {
    scale(place(digest), parts).0
}

impl Shape {
    /// Whether every range that a probe is scaled to fits 32 bits, as vector products need.
    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        self.range(self.layout, self.lines) <= u32::MAX.into()
    }

    /// The first `count` probes of a digest. `layout` is this shape's own, and is passed so that
    /// callers can make it a constant.
    #[inline(always)]
    pub(crate) fn locate(
        self,
        layout: Layout,
        count: usize,
        digest: u64,
    ) -> impl Iterator<Item = Probe> + Clone {
        let mut draw = digest;
        (0..count).map(
            #[inline(always)]
            move |round| {
                // Regions are equal, so a first probe drawn from the whole table falls in the
                // key's region. Later probes are drawn from that region.
                let (start, range) = if round == 0 || layout == Layout::Classic {
                    (0, self.range(layout, self.lines))
                } else {
                    let range = self.range(layout, self.region_lines);
                    (part_of(digest, self.regions.into()) * range, range)
                };
                let mut probe = Probe::drawn(layout, draw, range);
                probe.block += start;
                // Adding the step keeps a digest of 0 from repeating its probe.
                draw = place(draw).rotate_left(32).wrapping_add(STEP);
                probe
            },
        )
    }

    /// Every probe of a digest.
    #[inline(always)]
    pub(crate) fn probes(&self, digest: u64) -> impl Iterator<Item = Probe> + Clone + use<> {
        self.locate(self.layout, self.probes as usize, digest)
    }

    /// The number of places that a probe chooses among, in `lines` cache lines.
    #[inline(always)]
    pub(crate) fn range(&self, layout: Layout, lines: u64) -> u64 {
        match layout {
            Layout::Classic => self.bits,
            _ => lines * layout.blocks_per_line(),
        }
    }

    /// The region that holds all the bits of `digest`.
    #[inline]
    pub fn region_of(&self, digest: Digest) -> u32 {
        part_of(digest.to_bits(), self.regions.into()) as u32
    }

    /// The [`hash_count`](Self::hash_count) bits of `digest`, for storage outside this crate.
    /// Bit `i` is bit `i % 8` of byte `i / 8`, counting from the least significant. Except in the
    /// classic layout, each run of eight lies in one block, in rising order.
    #[inline]
    pub fn bits_of(&self, digest: Digest) -> impl Iterator<Item = u64> {
        let layout = self.layout;
        self.probes(digest.to_bits()).flat_map(move |probe| {
            let start = probe.block * layout.block_bits();
            (0..layout.bits_per_probe() as usize)
                .map(move |lane| start + Probe::bit(layout, probe.pattern, lane) as u64)
        })
    }
}
