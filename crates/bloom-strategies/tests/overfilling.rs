//! The rule against overfilling, on every kind of filter that can be full.

use std::ops::Range;
use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{Config, Error, ScalableFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

const WINDOW: Duration = Duration::from_secs(100);

fn empty(kind: Kind, capacity: u64, rate: f64) -> AnyFilter {
    let config = match kind {
        Kind::Window => Config::new(capacity, rate).window(WINDOW),
        _ => Config::new(capacity, rate),
    };
    let mut filter = AnyFilter::new(kind, config, AnyStrategy::default()).unwrap();
    filter.set_time(Duration::ZERO).unwrap();
    filter
}

fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

/// Adds keys from `first` on, and returns the one that is refused.
fn fill(filter: &mut AnyFilter, first: u64) -> u64 {
    let mut candidates = first..first + 100_000;
    candidates
        .find(|key| filter.try_insert(key).is_err())
        .unwrap()
}

#[test]
fn single_keys_are_refused_just_when_the_filter_is_full() {
    for kind in [Kind::Plain, Kind::Counting, Kind::Window] {
        for (capacity, rate) in [(1, 0.01), (100, 1e-6), (2_000, 0.01), (2_000, 0.3)] {
            let mut filter = empty(kind, capacity, rate);
            let refused = fill(&mut filter, 0);
            assert!(refused >= capacity && filter.stats().is_full);
            assert!(!filter.contains(&refused));
            assert_eq!(filter.try_insert(&0), Ok(false));
            assert_eq!(filter.try_insert_many(&keys(0..refused)), Ok(()));

            let last_new = (0..refused).rev().find(|&last| {
                let mut before = empty(kind, capacity, rate);
                before.insert_many(&keys(0..last)).unwrap();
                !before.contains(&last)
            });
            let mut before = empty(kind, capacity, rate);
            before.insert_many(&keys(0..last_new.unwrap())).unwrap();
            assert!(!before.stats().is_full, "{kind} of {capacity} at {rate}");
        }
    }
}

#[test]
fn a_batch_fits_whole_or_changes_nothing() {
    let mut filter = empty(Kind::Plain, 1_000, 0.01);
    let refusal = filter.try_insert_many(&keys(0..1_200)).unwrap_err();
    assert!(matches!(refusal, Error::Full { wanted: 1_200, .. }));
    assert!(filter.is_empty());
    filter.try_insert_many(&keys(0..1_000).repeat(3)).unwrap();
}

#[test]
fn repeats_do_not_use_up_the_capacity() {
    for first in (0..30).map(|trial| trial << 32) {
        let mut filter = empty(Kind::Plain, 2_000, 0.01);
        let half = keys(first..first + 1_000);
        (0..3).for_each(|_| filter.try_insert_many(&half).unwrap());
        filter.try_insert_many(&keys(first..first + 2_000)).unwrap();
    }
}

#[test]
fn room_comes_back_with_clearing_removal_and_expiry() {
    let mut plain = empty(Kind::Plain, 1_000, 0.01);
    let refused = fill(&mut plain, 0);
    plain.clear().unwrap();
    assert_eq!(fill(&mut plain, 0), refused);

    let mut counting = empty(Kind::Counting, 1_000, 0.01);
    let refused = fill(&mut counting, 0);
    (counting.remove_many(&keys(0..500), &mut [false; 500])).unwrap();
    assert!(fill(&mut counting, refused) > refused + 400);

    let mut window = empty(Kind::Window, 1_000, 0.01);
    let refused = fill(&mut window, 0);
    window.set_time(WINDOW).unwrap();
    assert!(window.try_insert(&refused).is_err());
    window.set_time(WINDOW * 3 / 2).unwrap();
    assert!(fill(&mut window, refused) >= refused + 1_000);
}

#[test]
fn a_merge_that_would_overfill_changes_nothing() {
    let of = |range| {
        let mut filter = empty(Kind::Plain, 1_000, 0.01);
        filter.insert_many(&keys(range)).map(|()| filter).unwrap()
    };
    let mut filter = of(0..900);
    let refusal = filter.try_merge(&of(900..1_800)).unwrap_err();
    assert!(matches!(refusal, Error::WouldBeFull { needed: 1_800, .. }));
    assert_eq!(filter, of(0..900));
    filter.try_merge(&of(50..950)).unwrap();
    assert_eq!(filter, of(0..950));
}

#[test]
fn a_collected_filter_keeps_its_rate_as_more_keys_come() {
    let mut seen: ScalableFilter<AnyStrategy> = (0..3u64).collect();
    let taken_for_seen = (3..50_003u64).filter(|key| !seen.insert(key).unwrap());
    assert!(taken_for_seen.count() <= 500);
    assert_eq!(AnyFilter::from(seen).ensure_room(u64::MAX), Ok(()));
}
