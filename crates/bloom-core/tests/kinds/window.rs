use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

use bloom_core::{Config, Error, Simd, WindowFilter};
use bloom_xxhash::Xxh3;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{answers, assert_near, assert_within, batches, configs, each, hits, large_configs};

const WINDOW: Duration = Duration::from_secs(100);

fn filter(config: Config) -> WindowFilter<Xxh3> {
    let mut filter = WindowFilter::with_config(config, WINDOW, Xxh3::default()).unwrap();
    at(&mut filter, 0);
    filter
}

fn at(filter: &mut WindowFilter<Xxh3>, seconds: u64) -> &mut WindowFilter<Xxh3> {
    filter.set_time(Duration::from_secs(seconds)).unwrap();
    filter
}

#[test]
fn a_key_stays_a_window_after_its_last_insert_and_is_gone_in_one_and_a_half() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    let (mut filter, mut last_inserts) = (filter(Config::new(1000, 1e-9)), HashMap::new());
    let mut now = 1_800_000_000;
    for _ in 0..3000 {
        let longest_pause = if random.random_ratio(1, 50) { 250 } else { 5 };
        now += random.random_range(0..longest_pause);
        at(&mut filter, now);
        for (key, inserted) in &last_inserts {
            match now - inserted {
                0..=100 => assert!(filter.contains(key)),
                150.. => assert!(!filter.contains(key)),
                _ => {}
            }
        }
        let key = random.random_range(0..60u64);
        let was_there = filter.contains(&key);
        assert_eq!(filter.insert(&key), !was_there);
        last_inserts.insert(key, now);
    }
}

#[test]
fn batches_give_the_answers_and_state_of_a_loop() {
    for simd in Simd::available() {
        for config in configs(2000).into_iter().chain(large_configs()) {
            let mut batched = filter(config);
            batched.set_simd(simd);
            let (mut single, mut silent) = (filter(config), batched.clone());
            for (step, keys) in (0..).zip(batches(7).into_iter().chain(batches(8))) {
                for filter in [&mut batched, &mut single, &mut silent] {
                    at(filter, step * 30);
                }
                let present = each(&keys, |key| single.contains(key));
                assert_eq!(answers(&keys, |k, a| batched.contains_many(k, a)), present);
                let new = each(&keys, |key| single.insert(key));
                assert_eq!(answers(&keys, |k, a| batched.insert_many_new(k, a)), new);
                silent.extend(&keys);
                assert_eq!(
                    [batched.item_count(), silent.item_count()],
                    [single.item_count(); 2]
                );
                assert!(batched == single && silent == single);
            }
        }
    }
}

#[test]
fn the_rate_holds_for_bursts_steady_streams_and_keys_that_keep_coming() {
    let bursts = [0..20_000u64, 0..0, 20_000..40_000];
    let steady = [0..10_000, 10_000..20_000, 20_000..30_000];
    let repeats = [0..20_000, 0..20_000, 0..20_000];
    for rate in [0.2, 0.01, 1e-3] {
        for periods in [&bursts, &steady, &repeats] {
            let mut filter = filter(Config::new(20_000, rate));
            for (period, keys) in (0..).zip(periods) {
                at(&mut filter, 49 + period * 50).extend(keys.clone());
            }
            let distinct = periods[2].end;
            assert_eq!(
                hits(0..distinct, |k, a| filter.contains_many(k, a)) as u64,
                distinct
            );
            let measured = assert_within(rate, |k, a| filter.contains_many(k, a));
            let stats = filter.stats();
            let deviation = (stats.estimated_rate / 200_000.0).sqrt();
            assert!(
                (stats.estimated_rate - measured).abs() < 4.0 * deviation,
                "{stats:?}"
            );
            assert_near(stats.estimated_distinct, distinct as f64, 0.02);
            assert!(!filter.is_full());
        }
    }
}

#[test]
fn an_overfilled_filter_says_so_until_the_keys_expire() {
    let mut filter = filter(Config::new(1000, 0.01));
    filter.extend(0..3000u64);
    assert!(filter.is_full());
    let stats = at(&mut filter, 150).stats();
    assert_eq!(
        (stats.item_count, stats.set_bit_count, stats.is_full),
        (0, 0, false)
    );
    assert_eq!((stats.estimated_rate, stats.estimated_distinct), (0.0, 0.0));
}

#[test]
fn time_runs_backwards_only_after_a_clear() {
    let mut filter = filter(Config::default());
    at(&mut filter, 1000).insert("old");
    assert!(!at(&mut filter, 1150).contains("old"));
    assert!(!at(&mut filter, 1000).contains("old"));
    assert_eq!(filter.time(), Duration::from_secs(1150));
    filter.insert("late");
    assert!(at(&mut filter, 1250).contains("late"));
    filter.clear();
    assert!(!filter.contains("late"));
    assert_eq!(at(&mut filter, 10).time(), Duration::from_secs(10));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs a clock")]
fn it_follows_the_system_clock_until_it_is_given_a_time() {
    let day = Duration::from_secs(86_400);
    let mut filter = WindowFilter::new(100, 0.01, day, Xxh3::default()).unwrap();
    filter.insert("alice");
    let now = UNIX_EPOCH.elapsed().unwrap();
    assert!(filter.time().abs_diff(now) < day / 24);
    filter.set_time(now + day * 23 / 24).unwrap();
    assert!(filter.contains("alice"));
    filter.set_time(now + day * 3 / 2).unwrap();
    assert!(!filter.contains("alice"));
}

#[test]
fn it_takes_at_most_five_times_the_memory_of_a_plain_filter() {
    for rate in [0.3, 0.1, 0.05, 0.01, 1e-3, 1e-9] {
        for capacity in [1000, 1_000_000] {
            let config = Config::new(capacity, rate);
            let bytes = config.window_byte_count().unwrap();
            assert!(
                bytes <= 5 * config.shape().unwrap().byte_count(),
                "{config:?}"
            );
            assert_eq!(filter(config).stats().byte_count, bytes);
            assert_eq!(Config::like(&filter(config)), config.window(WINDOW));
        }
    }
}

#[test]
fn bad_settings_and_times_are_refused() {
    let error =
        |config, window| WindowFilter::with_config(config, window, Xxh3::default()).unwrap_err();
    assert_eq!(error(Config::new(10, 1.5), WINDOW), Error::InvalidRate(1.5));
    assert_eq!(error(Config::exact(100, 3), WINDOW), Error::NeedsCapacity);
    for window in [Duration::ZERO, Duration::MAX] {
        assert!(
            error(Config::default(), window)
                .to_string()
                .contains("window")
        );
    }

    let mut filter = filter(Config::default());
    filter.insert("alice");
    assert!(
        filter
            .set_time(Duration::from_secs(1_800_000_000_000))
            .is_err()
    );
    assert!(filter.contains("alice"));
}

#[test]
fn a_replay_can_start_after_an_empty_filter_was_read() {
    let mut filter = WindowFilter::new(100, 1e-6, WINDOW, Xxh3::default()).unwrap();
    assert_eq!(filter.stats().item_count, 0);
    filter.insert_many::<u64>(&[]);
    at(&mut filter, 1000).insert("old");
    assert_eq!(filter.time(), Duration::from_secs(1000));
    assert!(at(&mut filter, 1100).contains("old"));
    assert!(!at(&mut filter, 1150).contains("old"));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs a clock")]
fn a_filter_with_keys_does_not_leave_the_system_clock_for_the_past() {
    let mut filter = WindowFilter::new(100, 1e-6, WINDOW, Xxh3::default()).unwrap();
    let time = filter.time();
    filter.insert("alice");
    assert!(at(&mut filter, 1000).time() >= time);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs a clock")]
fn a_filter_from_the_future_resumes_at_the_present_with_its_keys() {
    let now = UNIX_EPOCH.elapsed().unwrap();
    let mut filter = filter(Config::default());
    at(&mut filter, now.as_secs() + 365 * 86_400).insert("alice");
    filter.follow_system_clock();
    assert!(filter.contains("alice") && filter.time() < now + 2 * WINDOW);
    filter.set_time(filter.time() + 2 * WINDOW).unwrap();
    assert!(!filter.contains("alice"));
}
