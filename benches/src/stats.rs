//! What chance alone explains. Every tolerance in the report comes from here.

use crate::record::Tally;

/// The most often that one test may fail an ideal hash.
pub(crate) const FALSE_ALARM: f64 = 1e-6;

/// Wilson's 95% interval for the rate behind `tally`.
pub(crate) fn interval(tally: Tally) -> (f64, f64) {
    const Z: f64 = 1.96;
    let (hits, asked) = (tally.hits as f64, tally.asked as f64);
    let centre = hits + Z * Z / 2.0;
    let reach = Z * (hits * (1.0 - tally.rate()) + Z * Z / 4.0).sqrt();
    let scale = asked + Z * Z;
    (
        ((centre - reach) / scale).max(0.0),
        ((centre + reach) / scale).min(1.0),
    )
}

/// How many keys it takes, with half of them held out, to expect ten false positives at `rate`.
pub(crate) fn keys_needed(rate: f64) -> u64 {
    (2.0 * 10.0 / rate).round() as u64
}

/// Whether a count of independent events is too far above its mean to be chance (Chernoff's bound).
pub(crate) fn is_excess(observed: u64, expected: f64) -> bool {
    let observed = observed as f64;
    let surprise = observed * (observed / expected).ln() - (observed - expected);
    observed > expected && surprise > -FALSE_ALARM.ln()
}

/// Whether `tally` is too high for a filter whose true rate is at most `target`.
pub(crate) fn is_over(tally: Tally, target: f64) -> bool {
    is_excess(tally.hits, target * tally.asked as f64)
}

/// How many of `keys` random values of `bits` bits repeat an earlier one, on average.
pub(crate) fn expected_collisions(keys: u64, bits: u32) -> f64 {
    let (keys, values) = (keys as f64, f64::from(bits).exp2());
    let load = keys / values;
    if load < 1e-6 {
        // The exact form cancels to nothing here.
        return load * (keys - 1.0) / 2.0;
    }
    keys + values * (-load).exp_m1()
}

/// The bias that an ideal hash stays under in each of `cells` counts, when one bit is flipped in
/// keys of `length` bytes (Hoeffding's bound, summed over the cells).
pub(crate) fn bias_tolerance(cells: usize, length: usize, samples: u64) -> f64 {
    // Keys of one byte form only 128 pairs, however often they are sampled.
    let pairs = (8.0 * length as f64 - 1.0).exp2();
    let variance = 1.0 / samples as f64 + 1.0 / pairs;
    (2.0 * variance * (2.0 * cells as f64 / FALSE_ALARM).ln()).sqrt()
}

/// Chi-squared per degree of freedom against equal counts: near 1 for random draws.
pub(crate) fn unevenness(counts: &[u64]) -> f64 {
    let buckets = counts.len() as f64;
    let mean = counts.iter().sum::<u64>() as f64 / buckets;
    let squares = counts.iter().map(|&count| (count as f64 - mean).powi(2));
    squares.sum::<f64>() / mean / (buckets - 1.0)
}

/// The [`unevenness`] that random draws stay under (Laurent and Massart's bound).
pub(crate) fn unevenness_tolerance(buckets: u64) -> f64 {
    let share = -FALSE_ALARM.ln() / (buckets - 1) as f64;
    1.0 + 2.0 * share.sqrt() + 2.0 * share
}

pub(crate) fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logs: Vec<_> = values.into_iter().map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: f64, expected: f64) {
        let error = (found / expected - 1.0).abs();
        assert!(error < 1e-3, "{found} is not {expected}");
    }

    #[test]
    fn the_interval_is_wilsons() {
        let of_100 = |hits| interval(Tally { hits, asked: 100 });
        assert_near(of_100(10).0, 0.05523);
        assert_near(of_100(10).1, 0.17437);
        assert_near(of_100(0).1, 0.03700);
    }

    #[test]
    fn only_counts_far_above_the_mean_are_an_excess() {
        assert!(!is_excess(0, 10_000.0));
        assert!(!is_excess(10_500, 10_000.0));
        assert!(is_excess(10_550, 10_000.0));
        assert!(!is_excess(1, 1e-5));
        assert!(is_excess(2, 1e-5));
    }

    #[test]
    fn collisions_follow_the_birthday_problem() {
        assert_near(expected_collisions(20_000_000, 32), 46_494.0);
        assert_near(expected_collisions(20_000_000, 64), 1.0842e-5);
    }

    #[test]
    fn unevenness_is_chi_squared_per_degree_of_freedom() {
        assert_eq!(unevenness(&[5, 5, 5]), 0.0);
        assert_near(unevenness(&[15, 0, 0]), 15.0);
    }
}
