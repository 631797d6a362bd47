//! Solving one shard's equations, by Gaussian elimination on a band matrix over GF(2).

use alloc::vec::Vec;
use core::iter::repeat_n;

use super::plan::Plan;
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

/// The entry and blocks of the shard of this number, which holds `points`. They are distinct, and
/// the offset is 0.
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
            if eliminate(points, plan.shard_count, shard, band) {
                return Ok((shard, substitute(band, shard)?));
            }
            start_blocks += 1 + start_blocks / 512;
        },
    )
}

/// Puts the equations in `band` in echelon form, as the row of each slot, and says whether they agree.
///
/// Each row moves right, XORed with the rows that it meets, until it finds a free slot.
#[inline(always)]
fn eliminate(points: &[u64], shard_count: u64, shard: Shard, band: &mut [Row]) -> bool {
    for &point in points {
        let equation = shard.equation(Place::of(point, shard_count));
        let mut slot = equation.start;
        let mut row = Row {
            coefficients: equation.coefficients >> (slot % BLOCK_SLOTS),
            fingerprint: equation.fingerprint,
        };
        loop {
            let held = &mut band[slot];
            if held.coefficients == 0 {
                *held = row;
                break;
            }
            row.coefficients ^= held.coefficients;
            row.fingerprint ^= held.fingerprint;
            match row.coefficients {
                0 if row.fingerprint == 0 => break,
                0 => return false,
                _ => {}
            }
            let step = row.coefficients.trailing_zeros();
            row.coefficients >>= step;
            slot += step as usize;
        }
    }
    true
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

/// The start blocks to try first.
///
/// With a fifteenth of the slots spare, a filter takes 1.075 times its fingerprints' bits. A tenth
/// would save a sixth of the time to solve it, and a twentieth would add a fifth.
pub(super) fn first_try(keys: usize) -> usize {
    // The blocks after the last start take some keys too.
    let slots = (keys + keys / 15).saturating_sub(2 * BLOCK_SLOTS);
    slots.div_ceil(BLOCK_SLOTS).max(keys.min(1))
}
