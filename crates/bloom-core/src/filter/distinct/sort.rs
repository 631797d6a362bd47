//! Sorting the points of one bucket.

use alloc::{vec, vec::Vec};

use super::BUCKET_BITS;

/// Below this many points, clearing the counts costs more than a radix sort saves.
const FEWEST_FOR_RADIX: usize = 256;

/// Sorts `points`, of which the first `sorted` are in order already, and drops repeats.
pub(super) fn sort_distinct(points: &mut Vec<u64>, sorted: usize) {
    sort(&mut points[sorted..]);
    if sorted > 0 {
        // The stable sort finds the two runs and merges them.
        points.sort();
    }
    points.dedup();
}

/// Points are spread evenly, so two passes of a radix sort on the bits below the bucket's own leave
/// few ties, and a comparison sort settles those.
fn sort(points: &mut [u64]) {
    if points.len() < FEWEST_FOR_RADIX {
        return points.sort_unstable();
    }
    let digit_bits = (points.len().ilog2() / 2 + 3).min(13);
    let high = u64::BITS - BUCKET_BITS - digit_bits;
    let low = high - digit_bits;
    let scratch = &mut vec![0; points.len()];
    sort_by_digit(points, scratch, low, digit_bits);
    sort_by_digit(scratch, points, high, digit_bits);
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
}

/// A stable counting sort.
fn sort_by_digit(from: &[u64], to: &mut [u64], shift: u32, bits: u32) {
    let mut places = vec![0; 1 << bits];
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
}
