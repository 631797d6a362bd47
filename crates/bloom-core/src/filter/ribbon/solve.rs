//! Solving one shard's equations, by Gaussian elimination on a band matrix over GF(2).

use alloc::{vec, vec::Vec};

use super::shard::{BLOCK_SLOTS, Place, Shard};
use crate::cpu::Simd;

/// An equation whose lowest coefficient belongs to the slot where it is kept. Zero is no equation.
#[derive(Clone, Copy, Default)]
struct Row {
    coefficients: u64,
    fingerprint: u64,
}

/// The entry and blocks of the shard that holds `points`, which are distinct. The offset is 0.
///
/// A shard that has no solution gets more room, and with it new equations. Only about a million
/// points that were chosen to share one shard can exhaust the room, and give `None`.
pub(super) fn solve(points: &[u64], shard_count: u64, width: u8) -> Option<(Shard, Vec<u8>)> {
    let mut shard = Shard {
        width,
        start_blocks: first_try(points.len()).try_into().ok()?,
        offset: 0,
    };
    Simd::detect().vectorize(
        #[inline(always)]
        || loop {
            if let Some(band) = eliminate(points, shard_count, shard) {
                return Some((shard, substitute(&band, shard)));
            }
            let more = 1 + shard.start_blocks / 512;
            shard.start_blocks = shard.start_blocks.checked_add(more)?;
        },
    )
}

/// The equations in echelon form, as the row of each slot, unless they contradict each other.
///
/// Each row moves right, XORed with the rows that it meets, until it finds a free slot.
#[inline(always)]
fn eliminate(points: &[u64], shard_count: u64, shard: Shard) -> Option<Vec<Row>> {
    let mut band = vec![Row::default(); shard.block_count() * BLOCK_SLOTS];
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
                0 => return None,
                _ => {}
            }
            let step = row.coefficients.trailing_zeros();
            row.coefficients >>= step;
            slot += step as usize;
        }
    }
    Some(band)
}

/// Back substitution, from the last slot to the first. Slots without a row are zero, which
/// makes the solution the same whatever the order of elimination was.
#[inline(always)]
fn substitute(band: &[Row], shard: Shard) -> Vec<u8> {
    /// As many columns as stay in registers.
    const COLUMNS: usize = 8;
    let width = usize::from(shard.width);
    let mut words = vec![[0; 2]; shard.block_count() * width];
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
    words.into_flattened()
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
