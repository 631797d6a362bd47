//! Counts and estimates.

use bloom_core::{Config, Digest, Fill};

use crate::{filter, random_words};

#[test]
fn repeats_raise_the_count_but_not_the_estimate() {
    let mut filter = filter(Config::new(100, 0.01));
    filter.extend(std::iter::repeat_n("again", 1_000));
    let stats = filter.stats();
    assert_eq!(stats.item_count, 1_000);
    assert!((stats.estimated_distinct - 1.0).abs() < 0.05, "{stats:?}");
    assert!(!stats.is_full && !filter.is_full());
}

#[test]
fn empty_and_saturated_filters_have_finite_estimates() {
    for config in [
        Config::new(10, 0.01),
        Config::new(10, 0.5),
        Config::exact(1, 1),
    ] {
        let mut filter = filter(config);
        assert_eq!(filter.stats().estimated_distinct.to_bits(), 0f64.to_bits());
        assert_eq!(filter.stats().estimated_rate, 0.0);
        filter.extend(0..10_000);
        let stats = filter.stats();
        assert!(stats.estimated_distinct.is_finite() && stats.estimated_distinct > 0.0);
        assert_eq!(
            (stats.set_bit_count, stats.estimated_rate),
            (stats.bit_count, 1.0)
        );
        assert_eq!(filter.is_full(), config.capacity().is_some());
    }
}

#[test]
fn a_filter_is_full_only_past_both_its_capacity_and_its_rate() {
    let mut filter = filter(Config::default());
    filter.extend(0..10_001);
    assert!(!filter.is_full());
    filter.extend(10_001..11_000);
    assert!(filter.is_full() && filter.stats().is_full);
}

#[test]
fn the_distinct_estimate_is_within_two_percent() {
    let mut digests = random_words(4).map(Digest::from_bits);
    for (capacity, rate) in [
        (10_000, 0.5),
        (10_000, 0.1),
        (10_000, 0.03),
        (10_000, 1e-9),
        (200_000, 0.01),
    ] {
        let mut filter = filter(Config::new(capacity, rate));
        let mut is_off = || {
            filter.clear();
            filter.extend(digests.by_ref().take(10_000));
            (filter.stats().estimated_distinct - 10_000.0).abs() > 200.0
        };
        let off = (0..300).filter(|_| is_off()).count();
        assert!(off <= 3, "{off} of 300 for {capacity} at {rate}");
    }
}

#[test]
fn the_model_predicts_the_rate() {
    for config in [
        Config::new(1_000_000, 0.01),
        Config::classic(1_000_000, 0.01),
    ] {
        let mut filter = filter(config);
        filter.extend(0..1_000_000);
        // Sizing leaves three deviations between the model and the ceiling.
        let expected = filter.shape().expected_rate(1_000_000);
        assert!((filter.stats().estimated_rate - expected).abs() < 0.01 - expected);
    }
}

#[test]
fn pieces_of_any_size_give_the_same_statistics() {
    let mut filter = filter(Config::new(4_000_000, 1e-4));
    filter.extend(0..500_000);
    let mut fill = Fill::new(&Config::like(&filter)).unwrap();
    filter
        .bits()
        .chunks(64 * 999)
        .for_each(|piece| fill.add(piece));
    assert_eq!(fill.stats(500_000), filter.stats());
}

#[test]
#[cfg(panic = "unwind")]
fn keys_yielded_before_an_iterator_panics_are_kept() {
    let mut filter = filter(Config::default());
    let keys = (0..).inspect(|&key| assert!(key < 1_500, "the iterator fails"));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| filter.extend(keys))).unwrap_err();
    assert_eq!(filter.item_count(), 1_500);
    assert!((0..1_500).all(|key| filter.contains(&key)));
}
