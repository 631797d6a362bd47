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
    /// The first probe of `digest` among so many split blocks, as [`Shape::probe`] gives it.
    #[inline(always)]
    pub(crate) fn first_split(digest: u64, blocks: u64) -> Self {
        let (block, pattern) = Wide::scale(place(digest), blocks);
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

/// A way to multiply a fraction of 2^64 by a range.
pub(crate) trait Scale {
    const SUITS_VECTORS: bool;

    /// The whole part of the product, and at least the top 32 bits of the fraction that is left.
    fn scale(fraction: u64, range: u64) -> (u64, u64);
}

/// One scalar instruction, for any range.
pub(crate) struct Wide;

impl Scale for Wide {
    const SUITS_VECTORS: bool = false;

    #[inline(always)]
    fn scale(fraction: u64, range: u64) -> (u64, u64) {
        let product = u128::from(fraction) * u128::from(range);
        ((product >> 64) as u64, product as u64)
    }
}

/// Two 32-bit products, which vector units have. Only for shapes that are [`Shape::is_narrow`].
pub(crate) struct Narrow;

impl Scale for Narrow {
    const SUITS_VECTORS: bool = true;

    #[inline(always)]
    fn scale(fraction: u64, range: u64) -> (u64, u64) {
        let range = range & 0xffff_ffff;
        let top = (fraction >> 32) * range + (((fraction & 0xffff_ffff) * range) >> 32);
        (top >> 32, top << 32)
    }
}

/// A fraction of 2^64 whose top bits depend on all of `draw`. The bare draw would crowd the keys
/// of a set that was sharded on its digests' top bits.
#[inline(always)]
fn place(draw: u64) -> u64 {
    draw.wrapping_mul(PLACE_MULTIPLIER)
}

impl Shape {
    /// Whether every range that a probe is scaled to fits 32 bits.
    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        self.range(self.layout, self.lines) <= u32::MAX.into()
    }

    /// The first `count` probes of a digest. `layout` is this shape's own, and is passed so that
    /// callers can make it a constant.
    #[inline(always)]
    pub(crate) fn locate<S: Scale>(
        self,
        layout: Layout,
        count: usize,
        digest: u64,
    ) -> impl Iterator<Item = Probe> + Clone {
        let mut draw = digest;
        (0..count).map(
            #[inline(always)]
            move |round| {
                let probe;
                (probe, draw) = self.probe::<S>(layout, round, digest, draw);
                probe
            },
        )
    }

    /// Every probe of a digest.
    #[inline(always)]
    pub(crate) fn probes(&self, digest: u64) -> impl Iterator<Item = Probe> + Clone + use<> {
        self.locate::<Wide>(self.layout, self.probes as usize, digest)
    }

    /// The probe that `draw` gives in a digest's `round`, and the next draw.
    #[inline(always)]
    pub(crate) fn probe<S: Scale>(
        &self,
        layout: Layout,
        round: usize,
        digest: u64,
        draw: u64,
    ) -> (Probe, u64) {
        // Regions are equal, so the first probe falls in the key's region by itself.
        let (start, range) = if round == 0 || layout == Layout::Classic {
            (0, self.range(layout, self.lines))
        } else {
            let range = self.range(layout, self.region_lines & 0xffff_ffff);
            (
                S::scale(place(digest), self.regions.into()).0 * range,
                range,
            )
        };
        let (index, rest) = S::scale(place(draw), range);
        let (block, pattern) = match layout {
            // What the choice of the block leaves over is independent of it, however many blocks
            // there are.
            Layout::Split => (start + index, rest),
            // The low bytes of a product see only the low bits of its factors, hence the shift.
            Layout::Lines => {
                let pattern = (draw ^ (draw >> 32)).wrapping_mul(PATTERN_MULTIPLIER);
                (start + index, pattern)
            }
            Layout::Classic => (index / LINE_BITS, index % LINE_BITS),
        };
        // The step keeps a digest of 0 from repeating its probe.
        let next_draw = place(draw).rotate_left(32).wrapping_add(STEP);
        (Probe { block, pattern }, next_draw)
    }

    /// The number of places that a probe chooses among, in `lines` cache lines.
    #[inline(always)]
    pub(crate) fn range(&self, layout: Layout, lines: u64) -> u64 {
        match layout {
            Layout::Classic => self.bits,
            _ => lines * layout.blocks_per_line(),
        }
    }

    /// A test of whether a digest's first probe falls in some of `count` equal `slices` of a table.
    /// It scales the bounds once instead of each digest.
    #[cfg(feature = "rayon")]
    pub(crate) fn falls_in(slices: core::ops::Range<u64>, count: u64) -> impl Fn(u64) -> bool {
        let start_of = |slice: u64| (u128::from(slice) << 64).div_ceil(count.into());
        let (first, last) = (
            start_of(slices.start) as u64,
            (start_of(slices.end) - 1) as u64,
        );
        move |digest| place(digest).wrapping_sub(first) <= last - first
    }

    /// The region that holds all the bits of `digest`.
    #[inline]
    pub fn region_of(&self, digest: Digest) -> u32 {
        Wide::scale(place(digest.to_bits()), self.regions.into()).0 as u32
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    #[test]
    #[cfg(feature = "rayon")]
    fn slices_meet_exactly_where_the_first_probe_changes_its_line() {
        // Newton's method for the inverse of an odd number.
        let inverse = (0..6).fold(1u64, |x, _| x.wrapping_mul(2u64.wrapping_sub(place(x))));
        let shape = Shape::new(Layout::Lines, 1_000 * LINE_BITS, 8).unwrap();
        for lines in [0..1, 0..333, 333..667, 999..1_000, 0..1_000] {
            let is_inside = Shape::falls_in(lines.clone(), 1_000);
            for bound in [lines.start, lines.end] {
                let near = ((u128::from(bound) << 64) / 1_000) as u64;
                for offset in -2..=2 {
                    let digest = near.wrapping_add_signed(offset).wrapping_mul(inverse);
                    let line = shape.probes(digest).next().unwrap().block;
                    assert!([0, 1, 999].contains(&((line + 1_000 - bound) % 1_000)));
                    assert_eq!(is_inside(digest), lines.contains(&line), "{lines:?}");
                }
            }
        }
    }

    #[test]
    fn vector_products_give_the_bits_that_scalar_ones_do() {
        for layout in [Layout::Split, Layout::Lines] {
            for bit_count in [1, 1 << 20, 999_999_999, 1 << 39] {
                let shape = Shape::new(layout, bit_count, 16).unwrap();
                assert!(shape.is_narrow());
                let bits = |probe: Probe| {
                    let lanes = [0, 1, 2, 3, 4, 5, 6, 7];
                    (
                        probe.block,
                        lanes.map(|lane| Probe::bit(layout, probe.pattern, lane)),
                    )
                };
                for digest in (0..1_000).map(mix).chain([u64::MAX]) {
                    let narrow = shape.locate::<Narrow>(layout, 2, digest);
                    assert!(narrow.map(bits).eq(shape.probes(digest).map(bits)));
                }
            }
        }
    }
}
