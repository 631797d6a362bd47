use std::cell::Cell;

use bloom_core::{Config, Error, HashStrategy, Layout, ScalableFilter, Simd};
use bloom_xxhash::Xxh3;

use crate::{answers, assert_near, assert_within, batches, configs, each, hits};

fn filter(config: Config) -> ScalableFilter<Xxh3> {
    ScalableFilter::with_config(config, Xxh3::default()).unwrap()
}

#[test]
fn batches_give_the_answers_and_state_of_a_loop_across_growths() {
    let configs = [0, 100, 1500, 10_000].into_iter().flat_map(configs);
    for config in configs.chain([Config::new(100, 0.99)]) {
        for simd in Simd::available() {
            let mut batched = filter(config);
            batched.set_simd(simd);
            let (mut single, mut silent, mut extended) =
                (filter(config), batched.clone(), batched.clone());
            for keys in batches(4).into_iter().chain(batches(5)) {
                let present = each(&keys, |key| single.contains(key));
                assert_eq!(answers(&keys, |k, a| batched.contains_many(k, a)), present);
                let new = each(&keys, |key| single.insert(key).unwrap());
                assert_eq!(
                    answers(&keys, |k, a| batched.insert_many_new(k, a).unwrap()),
                    new
                );
                silent.insert_many(&keys).unwrap();
                extended.try_extend(&keys).unwrap();
                assert!(keys.iter().all(|key| batched.contains(key)));
                for other in [&batched, &silent, &extended] {
                    assert_eq!(other.stats(), single.stats());
                }
            }
        }
    }
}

#[test]
fn the_rate_holds_and_no_key_is_lost_from_100_keys_to_a_million() {
    let (mut filter, mut keys) = (filter(Config::new(100, 0.01)), 0);
    while keys < 1_000_000 {
        // The rate is highest just before a growth.
        let capacity = filter.current_capacity();
        filter.try_extend(keys..capacity).unwrap();
        assert_within(0.01, |k, a| filter.contains_many(k, a));
        assert!(filter.stats().estimated_rate < 0.01);
        keys = capacity;
        while filter.current_capacity() == capacity {
            filter.insert(&keys).unwrap();
            keys += 1;
        }
    }
    assert_eq!(
        hits(0..keys, |k, a| filter.contains_many(k, a)) as u64,
        keys
    );
    let stats = filter.stats();
    assert_eq!((stats.item_count, stats.is_full), (keys, false));
    assert_near(stats.estimated_distinct, keys as f64, 0.02);
    let measured = assert_within(0.01, |k, a| filter.contains_many(k, a));
    assert_near(stats.estimated_rate, measured, 0.2);
    assert_eq!(
        Config::like(&filter).scalable_byte_count(filter.current_capacity()),
        Ok(stats.byte_count)
    );
}

#[test]
fn repeated_keys_do_not_make_it_grow() {
    let mut filter = filter(Config::new(2000, 1e-9));
    for _ in 0..20 {
        filter.try_extend(0..2000u64).unwrap();
        assert_eq!(filter.insert(&5), Ok(false));
    }
    assert_eq!(filter.stage_count(), 1);
    assert_eq!(filter.insert(&2000), Ok(true));
    assert_eq!((filter.stage_count(), filter.current_capacity()), (2, 4000));
}

#[test]
fn a_key_is_hashed_once() {
    struct Counted<'a>(&'a Cell<u64>);
    impl HashStrategy for Counted<'_> {
        fn name(&self) -> &str {
            "counted"
        }
        fn hash(&self, key: &[u8]) -> u64 {
            self.0.set(self.0.get() + 1);
            Xxh3::default().hash(key)
        }
    }
    let hashes = Cell::new(0);
    let mut filter = ScalableFilter::new(100, 0.01, Counted(&hashes)).unwrap();
    // Making the filter hashed some samples, to check the strategy.
    hashes.set(0);
    filter.try_extend(0..5000u64).unwrap();
    filter.insert("alice").unwrap();
    assert!(!filter.contains("bob"));
    hits(0..1000, |k, a| filter.contains_many(k, a));
    assert_eq!(hashes.get(), 6002);
}

#[test]
fn a_failed_growth_changes_nothing() {
    // The digest floor leaves room for fewer than 1,845 keys at this rate.
    let mut filter = filter(Config::new(100, 1e-16));
    let keys: Vec<u64> = (0..3000).collect();
    let mut was_new = vec![true; keys.len()];
    let error = filter.insert_many_new(&keys, &mut was_new).unwrap_err();
    let capacity = filter.current_capacity();
    assert_eq!(
        error,
        Error::CannotGrow {
            hash_bits: 64,
            capacity,
            rate: 1e-16
        }
    );
    assert_eq!(was_new, each(&keys, |&key| key < capacity));
    assert_eq!(was_new, each(&keys, |key| filter.contains(key)));

    let before = filter.stats();
    assert_eq!(filter.insert("alice"), Err(error));
    assert_eq!(filter.stats(), before);
    assert_eq!(before.item_count, capacity);
    assert_eq!(filter.insert(&0), Ok(false));
}

#[test]
fn the_last_stage_is_named_as_the_limit_and_can_be_forced() {
    let mut filter = filter(Config::new(1, 0.01).growth(1));
    let keys = Vec::from_iter(0..2_000u64);
    let message = filter.insert_many(&keys).unwrap_err().to_string();
    assert!(message.contains("1,024 stages"), "{message}");
    let before = filter.item_count();
    filter.force_many(&keys);
    assert_eq!(filter.item_count(), before + 2_000);
    #[cfg(feature = "std")]
    let filter =
        ScalableFilter::read_from(&filter.to_bytes().unwrap()[..], Xxh3::default()).unwrap();
    assert!(!filter.contains_each(&keys).contains(&false));
}

/// RedisBloom gives its first stage the textbook size for half the rate.
#[test]
fn the_first_stage_takes_at_most_a_fifth_more_than_redisbloom() {
    for rate in [0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6, 1e-9] {
        for capacity in [10_000, 1_000_000, 100_000_000] {
            let theirs = Config::textbook(capacity, rate / 2.0).shape().unwrap();
            let config = Config::new(capacity, rate).growth(2);
            let (first, ours) = config.scalable_stages().unwrap().next().unwrap();
            assert_eq!(first, capacity);
            assert!(
                5 * ours.byte_count() <= 6 * theirs.byte_count(),
                "{config:?}"
            );
        }
    }
}

#[test]
fn clearing_starts_again() {
    let mut cleared = filter(Config::new(100, 0.01));
    let mut fresh = filter(Config::like(&cleared));
    cleared.try_extend(0..5000u64).unwrap();
    cleared.clear();
    assert_eq!(cleared.stats(), fresh.stats());
    cleared.try_extend(5000..9000u64).unwrap();
    fresh.try_extend(5000..9000u64).unwrap();
    assert_eq!(cleared.stats(), fresh.stats());
}

#[test]
fn memory_stays_near_that_of_a_filter_sized_in_advance() {
    for rate in [0.01, 0.005, 1e-3, 1e-4, 1e-6] {
        for first in [64, 100, 1000, 123_456] {
            let config = Config::new(first, rate);
            for keys in (0..=20).map(|growths| first << growths) {
                let plain = Config::new(keys, rate).shape().unwrap().byte_count() as f64;
                let ratio = |keys| config.scalable_byte_count(keys).unwrap() as f64 / plain;
                assert!(
                    ratio(keys) <= 2.5 && ratio(keys + 1) <= 4.5,
                    "{config:?} at {keys}"
                );
            }
        }
    }
}

#[test]
fn it_reaches_billions_of_keys_at_one_in_a_billion() {
    for first in [0, 75, 100, 10_000, 1_300_000, 2_400_000_000, 4_999_999_999] {
        let config = Config::new(first, 1e-9);
        assert!(config.scalable_byte_count(2_500_000_000).is_ok(), "{first}");
        // Stored filters have this share, which leaves more of the rate for shared digests.
        let config = config.first_share(1.0 / 32.0);
        assert!(config.scalable_byte_count(5_000_000_000).is_ok(), "{first}");
        let past_the_floor = config.scalable_byte_count(19_000_000_000);
        assert!(matches!(past_the_floor, Err(Error::CannotGrow { .. })));
    }
}

#[test]
fn bad_settings_are_refused() {
    let error = |config| ScalableFilter::with_config(config, Xxh3::default()).unwrap_err();
    for rate in [0.0, 1.0, 2.0, -1.0, f64::NAN] {
        assert!(matches!(
            error(Config::new(100, rate)),
            Error::InvalidRate(_)
        ));
    }
    assert!(matches!(
        error(Config::new(500_000_000, 1e-12)),
        Error::RateBelowFloor { .. }
    ));
    assert!(
        error(Config::new(u64::MAX, 0.01))
            .to_string()
            .contains(&u64::MAX.to_string())
    );
    assert_eq!(error(Config::exact(100, 3)), Error::NeedsCapacity);
    for share in [0.0, 1.0, f64::NAN] {
        let message = error(Config::default().first_share(share)).to_string();
        assert!(message.contains("first stage's share"), "{message}");
    }
}

#[test]
fn a_growth_factor_sets_each_stage_and_keeps_the_rate() {
    for (factor, capacities) in [(1, [10, 20, 30, 40]), (4, [10, 50, 210, 850])] {
        let mut filter = filter(Config::new(10, 0.01).growth(factor));
        let mut seen = Vec::new();
        for key in 0..2_000u64 {
            filter.insert(&key).unwrap();
            seen.push(filter.current_capacity());
        }
        seen.dedup();
        assert_eq!(seen[..4], capacities);
        assert_within(0.01, |k, a| filter.contains_many(k, a));
    }
}

#[test]
fn reserving_allocates_what_it_said_and_changes_no_bit() {
    let (mut reserved, mut plain) = (
        filter(Config::new(100, 0.01)),
        filter(Config::new(100, 0.01)),
    );
    let (before, bytes) = (reserved.byte_count(), reserved.growth_bytes(800).unwrap());
    reserved.reserve(800).unwrap();
    assert_eq!(
        (reserved.growth_bytes(800), reserved.stage_count()),
        (Ok(0), 1)
    );
    reserved.try_extend(0..800u64).unwrap();
    plain.try_extend(0..800u64).unwrap();
    assert_eq!(reserved, plain);
    assert_eq!(reserved.byte_count(), before + bytes);
    assert!(matches!(
        filter(Config::new(100, 1e-16)).reserve(3_000),
        Err(Error::CannotGrow { .. })
    ));
}

#[test]
fn filters_merge_while_their_keys_fit_one_stage() {
    let holding = |keys| {
        let mut filter = filter(Config::new(1_000, 0.01));
        filter.try_extend::<u64>(keys).map(|()| filter).unwrap()
    };
    let mut ours = holding(0..600);
    ours.merge(&holding(100..700)).unwrap();
    assert_eq!(hits(0..700, |k, a| ours.contains_many(k, a)), 700);
    let before = ours.clone();
    for too_many in [700..1_400, 0..2_000] {
        assert!(matches!(
            ours.merge(&holding(too_many)),
            Err(Error::Unsupported { .. })
        ));
        assert_eq!(ours, before);
    }
}

#[test]
fn stages_keep_the_layout_that_was_asked_for() {
    for layout in [Layout::Split, Layout::Lines, Layout::Classic] {
        let config = Config::new(100_000, 0.01).layout(layout);
        let stage = Config::new(100_000, 0.005).layout(layout).shape().unwrap();
        assert_eq!(filter(config).stats().hash_count, stage.hash_count());
        assert_eq!(filter(config).byte_count(), stage.byte_count());
        assert_eq!(config.window_byte_count(), Ok(3 * stage.byte_count()));
    }
    let textbook = Config::textbook(100, 0.01);
    assert_eq!(textbook.scalable_byte_count(1), Err(Error::NeedsCapacity));
    assert_eq!(textbook.window_byte_count(), Err(Error::NeedsCapacity));
}
