//! From a digest to its probes. Stored filters depend on every line of this arithmetic.

use crate::shape::{LINE_BITS, LINE_WORDS};
use crate::{Digest, Layout, Shape};

// Odd constants with no pattern: the fractional parts of the golden ratio, √3 and √5.
const PLACE_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
const PATTERN_MULTIPLIER: u64 = 0xbb67_ae85_84ca_a73b;
const STEP: u64 = 0x3c6e_f372_fe94_f82b;

/// One visit to one line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    pub(crate) line: u64,
    /// In the lines layout, byte `i` modulo 64 is the bit of word `i`. In the classic layout it is
    /// the number of the one bit in the line.
    pub(crate) pattern: u64,
}

/// The state that one probe is drawn from. A key's first draw is its digest.
#[derive(Clone, Copy)]
pub(crate) struct Draw(pub(crate) u64);

impl Draw {
    /// A fraction of 2^64 whose top bits depend on all of the draw. Using the draw bare would
    /// crowd the keys of a set that was sharded on its top bits.
    #[inline(always)]
    fn place(self) -> u64 {
        self.0.wrapping_mul(PLACE_MULTIPLIER)
    }

    /// Folded first, since a product's low bytes see only the low bits of its factors.
    #[inline(always)]
    fn pattern(self) -> u64 {
        (self.0 ^ (self.0 >> 32)).wrapping_mul(PATTERN_MULTIPLIER)
    }

    /// The step keeps a digest of 0 from repeating its probe.
    #[inline(always)]
    pub(crate) fn next(self) -> Self {
        Self(self.place().rotate_left(32).wrapping_add(STEP))
    }
}

/// A way to compute `fraction * range >> 64`. Both give the same number.
pub(crate) trait Scale {
    fn scale(fraction: u64, range: u64) -> u64;
}

/// One scalar instruction, for any range.
pub(crate) struct Wide;

impl Scale for Wide {
    #[inline(always)]
    fn scale(fraction: u64, range: u64) -> u64 {
        ((u128::from(fraction) * u128::from(range)) >> 64) as u64
    }
}

/// Two 32-bit products, which vector units have. Only for shapes that are [`Shape::is_narrow`].
pub(crate) struct Narrow;

impl Scale for Narrow {
    #[inline(always)]
    fn scale(fraction: u64, range: u64) -> u64 {
        let range = range & 0xffff_ffff;
        ((fraction >> 32) * range + (((fraction & 0xffff_ffff) * range) >> 32)) >> 32
    }
}

impl Shape {
    /// Whether every range that a probe is scaled to fits 32 bits.
    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        let range = match self.layout {
            Layout::Lines => self.lines,
            Layout::Classic => self.bits,
        };
        range <= u32::MAX.into()
    }

    /// The probe that `draw` gives in a key's `round`, where `first` is its draw for round 0.
    /// `layout` is this shape's, passed so that callers can make it a constant.
    #[inline(always)]
    pub(crate) fn probe<S: Scale>(
        &self,
        layout: Layout,
        round: usize,
        first: Draw,
        draw: Draw,
    ) -> Probe {
        let line = match (layout, round) {
            // Regions are equal, so this falls in the key's region by itself.
            (Layout::Lines, 0) => S::scale(draw.place(), self.lines),
            (Layout::Lines, _) => {
                let start =
                    u64::from(self.region::<S>(first)) * u64::from(self.region_lines as u32);
                start + S::scale(draw.place(), self.region_lines)
            }
            (Layout::Classic, _) => {
                let bit = S::scale(draw.place(), self.bits);
                return Probe {
                    line: bit / LINE_BITS,
                    pattern: bit % LINE_BITS,
                };
            }
        };
        Probe {
            line,
            pattern: draw.pattern(),
        }
    }

    #[inline(always)]
    pub(crate) fn region<S: Scale>(&self, first: Draw) -> u32 {
        S::scale(first.place(), self.regions.into()) as u32
    }

    /// Every probe of a digest, in order.
    #[inline(always)]
    pub(crate) fn probes(&self, digest: Digest) -> impl Iterator<Item = Probe> {
        let first = Draw(digest.to_bits());
        let mut upcoming = first;
        (0..self.probes as usize).map(move |round| {
            let draw = upcoming;
            upcoming = draw.next();
            self.probe::<Wide>(self.layout, round, first, draw)
        })
    }

    /// The region that holds all the bits of `digest`.
    #[inline]
    pub fn region_of(&self, digest: Digest) -> u32 {
        self.region::<Wide>(Draw(digest.to_bits()))
    }

    /// The [`hash_count`](Self::hash_count) bits of `digest`, for storage outside this crate.
    /// Bit `i` is bit `i % 8` of byte `i / 8`, counting from the least significant. In the lines
    /// layout each run of eight lies in one line, in rising order.
    #[inline]
    pub fn bits_of(&self, digest: Digest) -> impl Iterator<Item = u64> {
        let (words, bit_mask) = match self.layout {
            Layout::Lines => (u64::from(LINE_WORDS), 63),
            Layout::Classic => (1, LINE_BITS - 1),
        };
        self.probes(digest)
            .flat_map(move |Probe { line, pattern }| {
                (0..words).map(move |word| {
                    line * LINE_BITS + word * 64 + (pattern >> (8 * word) & bit_mask)
                })
            })
    }
}
