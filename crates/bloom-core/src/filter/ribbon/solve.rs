//! Solving one shard's equations, by Gaussian elimination on a band matrix over GF(2).

use alloc::vec::Vec;
use core::iter::repeat_n;

use super::plan::{Plan, first_try};
use super::shard::{BLOCK_SLOTS, Place, Shard};
use crate::cpu::Simd;
use crate::error::Error;
use crate::filter::distinct::fallible::{collect, zeroed};

/// An equation whose lowest coefficient belongs to the slot where it is kept. Zero is no equation.
#[derive(Clone, Copy, Default)]
struct Row {
    coefficients: u64,
    fingerprint: u64,
}

/// The directory entry, with an offset of 0, and the blocks of shard `number`, whose distinct
/// `points` are given.
///
/// A shard that has no solution gets more room, and with it new equations. Only about a million
/// points that were chosen to share one shard can exhaust the room.
pub(super) fn solve(points: &[u64], plan: Plan, number: u64) -> Result<(Shard, Vec<u8>), Error> {
    let mut start_blocks = first_try(points.len());
    Simd::detect().vectorize(
        #[inline(always)]
        || loop {
            let shard = Shard {
                width: plan.width_of(number),
                start_blocks: start_blocks.try_into().map_err(|_| plan.goal.too_large())?,
                offset: 0,
            };
            let band = &mut collect(repeat_n(Row::default(), shard.block_count() * BLOCK_SLOTS))?;
            if eliminate(points, plan.shard_count, shard, band).is_ok() {
                return Ok((shard, substitute(band, shard)?));
            }
            start_blocks += 1 + start_blocks / 512;
        },
    )
}

/// A row on its way to a free slot. Its lowest coefficient belongs to `slot`.
#[derive(Clone, Copy, Default)]
struct Mover {
    row: Row,
    slot: usize,
}

/// The equations of a shard have no solution.
struct Contradiction;

/// Puts the equations in `band` in echelon form, as the row of each slot.
///
/// Each row moves right, XORed with the rows that it meets, until it finds a free slot. That takes
/// about five steps, each of which waits for the one before, and the last is mispredicted. So 64
/// rows move in turns, with no branch on the outcome, and their waits overlap.
#[inline(always)]
fn eliminate(
    points: &[u64],
    shard_count: u64,
    shard: Shard,
    band: &mut [Row],
) -> Result<(), Contradiction> {
    let mut movers = [Mover::default(); u64::BITS as usize];
    // Bit `i` is set if `movers[i]` has no row to place.
    let mut idle = u64::MAX;
    for &point in points {
        while idle == 0 {
            for mover in movers.iter_mut().rev() {
                idle = idle << 1 | u64::from(mover.step(&mut band[mover.slot])?);
            }
        }
        let equation = shard.equation(Place::of(point, shard_count));
        movers[idle.trailing_zeros() as usize] = Mover {
            row: Row {
                coefficients: equation.coefficients >> equation.skipped,
                fingerprint: equation.fingerprint,
            },
            slot: equation.block * BLOCK_SLOTS + equation.skipped as usize,
        };
        idle &= idle - 1;
    }
    for (index, mover) in movers.iter_mut().enumerate() {
        while idle >> index & 1 == 0 && !mover.step(&mut band[mover.slot])? {}
    }
    Ok(())
}

impl Mover {
    /// Stores this row in its slot, in place of the row `held` there, and moves on with the XOR of
    /// the two. Returns whether nothing is left to place: the slot was free, or the rows were
    /// equal.
    #[inline(always)]
    fn step(&mut self, held: &mut Row) -> Result<bool, Contradiction> {
        let displaced = core::mem::replace(held, self.row);
        let coefficients = self.row.coefficients ^ displaced.coefficients;
        self.row.fingerprint ^= displaced.fingerprint;
        if coefficients == 0 {
            return (self.row.fingerprint == 0)
                .then_some(true)
                .ok_or(Contradiction);
        }
        let distance = coefficients.trailing_zeros();
        self.row.coefficients = coefficients >> distance;
        self.slot += distance as usize;
        Ok(coefficients & 1 == 1)
    }
}

/// Back substitution, from the last slot to the first. Slots without a row are zero, which
/// makes the solution the same whatever the order of elimination was.
#[inline(always)]
fn substitute(band: &[Row], shard: Shard) -> Result<Vec<u8>, Error> {
    /// As many columns as stay in registers.
    const COLUMNS: usize = 8;
    let width = usize::from(shard.width);
    let mut words = zeroed::<[u8; 2]>(shard.block_count() * width)?;
    for first in (0..width).step_by(COLUMNS) {
        // Each column's bits in the 64 slots that were solved last.
        let mut solved = [0u64; COLUMNS];
        let (blocks, _) = band.as_chunks::<BLOCK_SLOTS>();
        for (rows, words) in blocks.iter().zip(words.chunks_exact_mut(width)).rev() {
            for row in rows.iter().rev() {
                let (later, fingerprint) = (row.coefficients >> 1, row.fingerprint >> first);
                for (column, bits) in solved.iter_mut().enumerate() {
                    let ones = u64::from((*bits & later).count_ones());
                    *bits = *bits << 1 | (ones ^ fingerprint >> column) & 1;
                }
            }
            for (word, bits) in words[first..].iter_mut().zip(solved) {
                *word = (bits as u16).to_le_bytes();
            }
        }
    }
    Ok(words.into_flattened())
}
