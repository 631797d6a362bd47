//! Sorting the points of one bucket.

use alloc::vec::Vec;

use super::fallible::zeroed;
use super::point::BUCKET_BITS;
use crate::error::Error;

/// Below this many points, clearing the counts costs more than a radix sort saves.
const FEWEST_FOR_RADIX: usize = 256;

/// Sorts `points`, of which the first `sorted` are in order already, and drops repeats.
pub(super) fn sort_distinct(points: &mut Vec<u64>, sorted: usize) -> Result<(), Error> {
    let scratch = &mut zeroed(points.len() - sorted)?;
    sort(&mut points[sorted..], scratch)?;
    if sorted > 0 {
        scratch.copy_from_slice(&points[sorted..]);
        merge(points, scratch);
    }
    points.dedup();
    Ok(())
}

/// Merges `newer` with the run at the start of `points`, which has just room for both. The standard
/// library's stable sort would end the process if its memory were refused.
fn merge(points: &mut [u64], newer: &[u64]) {
    let (mut old, mut new) = (points.len() - newer.len(), newer.len());
    while old > 0 && new > 0 {
        let (ours, theirs) = (points[old - 1], newer[new - 1]);
        points[old + new - 1] = ours.max(theirs);
        old -= usize::from(ours > theirs);
        new -= usize::from(ours <= theirs);
    }
    points[..new].copy_from_slice(&newer[..new]);
}

/// Points are spread evenly, so two passes of a radix sort on the bits below the bucket's own leave
/// few ties, which a comparison sort settles.
fn sort(points: &mut [u64], scratch: &mut [u64]) -> Result<(), Error> {
    if points.len() < FEWEST_FOR_RADIX {
        points.sort_unstable();
        return Ok(());
    }
    let digit_bits = (points.len().ilog2() / 2 + 3).min(13);
    let high = u64::BITS - BUCKET_BITS - digit_bits;
    let low = high - digit_bits;
    sort_by_digit(points, scratch, low, digit_bits)?;
    sort_by_digit(scratch, points, high, digit_bits)?;
    let mut next = 1;
    while next < points.len() {
        if points[next - 1] > points[next] {
            let is_tied = |point: &&u64| **point >> low == points[next] >> low;
            let start = next - points[..next].iter().rev().take_while(is_tied).count();
            next += points[next..].iter().take_while(is_tied).count();
            points[start..next].sort_unstable();
        }
        next += 1;
    }
    Ok(())
}

/// A stable counting sort.
fn sort_by_digit(from: &[u64], to: &mut [u64], shift: u32, bits: u32) -> Result<(), Error> {
    let mut places = zeroed::<usize>(1 << bits)?;
    let digit = |point: u64| (point >> shift) as usize & ((1 << bits) - 1);
    for &point in from {
        places[digit(point)] += 1;
    }
    let mut total = 0;
    for place in &mut places {
        total += core::mem::replace(place, total);
    }
    for &point in from {
        let place = &mut places[digit(point)];
        to[*place] = point;
        *place += 1;
    }
    Ok(())
}
