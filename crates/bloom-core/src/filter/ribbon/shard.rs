//! One shard of a ribbon filter, and the equation that a digest must satisfy in it.
//!
//! A shard is a row of slots, each `width` bits wide. A key picks a start slot and a random subset
//! of the slots that follow it closely, and is present if their XOR equals its fingerprint.
//!
//! Slots are stored in blocks of 16, as one 16-bit word for each bit of the width. A key's slots
//! all lie in four adjacent blocks, so a lookup reads `8 * width` adjacent bytes. Blocks of 64, as
//! in the paper, would have it read twice as many.

use crate::kernel::{PARITY_COLUMNS, parities};
use crate::sizing::scale;

/// The numbers of a static filter's two sections in a file.
pub(super) const DIRECTORY: usize = 0;
pub(super) const BLOCKS: usize = 1;

pub(super) const BLOCK_SLOTS: usize = 16;

/// The blocks that one equation spans.
pub(super) const WINDOW_BLOCKS: usize = 4;

/// A lookup reads eight columns at a time, so it may read this far past its last block.
pub(super) const OVERREAD_BYTES: usize = 2 * (PARITY_COLUMNS - 1);

pub(super) const MAX_WIDTH: u8 = 64;

// Odd constants with no pattern, from SplitMix64 and MurmurHash3. They are part of the file format.
const SEED_FACTOR: u64 = 0xbf58_476d_1ce4_e5b9;
const START_FACTOR: u64 = 0x94d0_49bb_1331_11eb;
const COEFFICIENT_FACTOR: u64 = 0xff51_afd7_ed55_8ccd;

/// A key's shard and fingerprint, which are known before the shard's entry is read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    point: u64,
    pub(super) shard: u64,
    /// A shard that is `w` bits wide uses the top `w` bits of this.
    fingerprint: u64,
}

impl Place {
    /// Shards divide the range of points evenly, so sorted points come shard by shard.
    #[inline(always)]
    pub(super) fn of(point: u64, shard_count: u64) -> Self {
        let (shard, fingerprint) = scale(point, shard_count);
        Self {
            point,
            shard,
            fingerprint,
        }
    }
}

/// A shard's entry in the directory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shard {
    /// The bits in a slot.
    pub(super) width: u8,
    /// The blocks in which an equation may start, or 0 if the shard has no keys. The number is
    /// also the seed, so a shard that is given more room gets new equations.
    pub(super) start_blocks: u16,
    /// Where the shard's blocks begin among all the blocks, in bytes. The field has 40 bits.
    pub(super) offset: u64,
}

impl Shard {
    pub(super) const BYTES: usize = 8;
    pub(super) const MAX_OFFSET: u64 = (1 << 40) - 1;

    /// Loads the fields one by one, which is quicker than loading one word and shifting each out of
    /// it.
    #[inline(always)]
    pub(super) fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        Self {
            width: bytes[0],
            start_blocks: u16::from_le_bytes([bytes[1], bytes[2]]),
            offset: u64::from_le_bytes(*bytes) >> 24,
        }
    }

    /// The shards of a run of whole entries.
    pub(super) fn all(entries: &[u8]) -> impl Iterator<Item = Self> {
        entries.as_chunks().0.iter().map(Self::from_bytes)
    }

    pub(super) fn to_bytes(self) -> [u8; Self::BYTES] {
        (u64::from(self.width) | u64::from(self.start_blocks) << 8 | self.offset << 24)
            .to_le_bytes()
    }

    pub(super) fn block_count(self) -> usize {
        match self.start_blocks {
            0 => 0,
            blocks => usize::from(blocks) + WINDOW_BLOCKS - 1,
        }
    }

    #[inline(always)]
    pub(super) fn block_bytes(self) -> usize {
        2 * usize::from(self.width)
    }

    pub(super) fn byte_count(self) -> usize {
        self.block_count() * self.block_bytes()
    }

    /// Whether every lookup in the shard stays inside blocks that take `all_bytes`.
    pub(super) fn fits(self, all_bytes: u64) -> bool {
        (1..=MAX_WIDTH).contains(&self.width)
            && self.offset + (self.byte_count() + OVERREAD_BYTES) as u64 <= all_bytes
    }

    #[inline(always)]
    pub(super) fn equation(self, place: Place) -> Equation {
        let blocks = u64::from(self.start_blocks);
        let seeded = (place.point ^ blocks.wrapping_mul(SEED_FACTOR)).wrapping_mul(START_FACTOR);
        let (block, within) = scale(seeded, blocks);
        let skipped = (within >> (u64::BITS - BLOCK_SLOTS.ilog2())) as u32;
        let (high, low) = scale(place.point, COEFFICIENT_FACTOR);
        Equation {
            block: block as usize,
            skipped,
            coefficients: ((high ^ low) | 1) << skipped,
            fingerprint: place.fingerprint.rotate_left(self.width.into()) & low_bits(self.width),
        }
    }

    /// The lookup of `place`, or none if the shard has no keys.
    #[inline(always)]
    pub(super) fn probe(self, place: Place) -> Option<Probe> {
        let equation = self.equation(place);
        (self.start_blocks > 0).then_some(Probe {
            offset: self.offset + (equation.block * self.block_bytes()) as u64,
            width: self.width,
            coefficients: equation.coefficients,
            fingerprint: equation.fingerprint,
        })
    }
}

/// The XOR of the slots that `coefficients` picks must equal `fingerprint`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Equation {
    /// The block of the first slot that is picked, and the slots before that one in the block.
    pub(super) block: usize,
    pub(super) skipped: u32,
    /// One bit for each slot, counted from the beginning of `block`.
    pub(super) coefficients: u64,
    pub(super) fingerprint: u64,
}

/// An equation with the address of its window, which is the four blocks that it spans.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub(super) offset: u64,
    width: u8,
    coefficients: u64,
    fingerprint: u64,
}

impl Probe {
    #[inline(always)]
    pub(super) fn window_bytes(self) -> usize {
        WINDOW_BLOCKS * 2 * usize::from(self.width)
    }

    /// Whether the equation holds in `blocks`. A window can lie outside them only if shared bytes
    /// were changed after their check. The answer is then "present", which loses no key.
    #[inline(always)]
    pub(super) fn holds(self, blocks: &[u8]) -> bool {
        parities(blocks, self.offset, self.width, self.coefficients)
            .is_none_or(|found| found & low_bits(self.width) == self.fingerprint)
    }
}

/// A mask of the lowest `count` bits. Without BMI2, a table is quicker than a variable shift.
#[inline(always)]
fn low_bits(count: u8) -> u64 {
    static MASKS: [u64; 256] = {
        let (mut masks, mut count) = ([u64::MAX; 256], 0);
        while count < MAX_WIDTH as usize {
            masks[count] = (1 << count) - 1;
            count += 1;
        }
        masks
    };
    MASKS[usize::from(count)]
}
