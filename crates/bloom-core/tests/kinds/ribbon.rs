//! The static filter.

use bloom_core::{Builder, Config, Contains, Digest, Error, HashStrategy, StaticFilter, mix};
use bloom_xxhash::Xxh3;

use crate::{LENGTHS, answers, assert_near, assert_within, each, hits};

type Outcome<T = ()> = Result<T, Error>;

fn of(keys: impl IntoIterator<Item = u64>, rate: f64) -> Outcome<StaticFilter<Xxh3>> {
    StaticFilter::from_keys(keys, rate, Xxh3::default())
}

fn bits_a_key(filter: &StaticFilter<Xxh3>) -> f64 {
    8.0 * filter.byte_count() as f64 / filter.item_count() as f64
}

#[track_caller]
fn assert_has(filter: &StaticFilter<impl HashStrategy>, keys: std::ops::Range<u64>) {
    let found = hits(keys.clone(), |k, a| filter.contains_many(k, a));
    assert_eq!(found, keys.count());
}

#[test]
fn an_empty_filter_has_no_key() -> Outcome {
    let filter = of(0..0, 0.5)?;
    assert_eq!(hits(0..1_000, |k, a| filter.contains_many(k, a)), 0);
    assert!(filter.is_empty() && !filter.contains(&0));
    assert_eq!(filter.stats().estimated_rate, 0.0);
    Ok(())
}

#[test]
fn every_small_set_builds_with_and_without_repeats() -> Outcome {
    for count in 1..=300 {
        let filter = of(0..count, 0.01)?;
        assert_has(&filter, 0..count);
        let repeated = of((0..count).chain(0..count).chain([0; 600]), 0.01)?;
        assert_eq!((repeated.item_count(), &repeated), (count, &filter));
    }
    Ok(())
}

/// The usual sizing of a binary fuse filter fails a third of the time on the last of these ranges.
/// The others are where this filter gets another shard.
#[test]
fn awkward_sizes_build() -> Outcome {
    for count in (4_090..4_100).chain(8_190..8_196).chain(11_480..=11_521) {
        assert_has(&of(0..count, 1e-4)?, 0..count);
    }
    Ok(())
}

#[test]
fn every_rate_is_a_ceiling_and_is_nearly_reached() -> Outcome {
    for rate in [0.9, 0.5, 0.3, 0.25, 0.1, 0.01, 1.0 / 256.0, 0.003, 0.001] {
        for count in [3, 100, 100_000] {
            let filter = of(0..count, rate)?;
            let measured = assert_within(rate, |k, a| filter.contains_many(k, a));
            let estimate = filter.stats().estimated_rate;
            assert!(estimate <= rate, "{estimate} at {rate}");
            // Four deviations of the count of hits.
            assert_near(measured, estimate, 4.0 / (estimate * 200_000.0).sqrt());
            assert!(count < 100_000 || estimate > 0.95 * rate.min(0.5));
        }
    }
    Ok(())
}

#[test]
fn every_width_keeps_its_keys_singly_and_in_batches() -> Outcome {
    for width in 1..=60 {
        let count = if width <= 48 { 5_000 } else { 3 };
        let rate = 1.7 * 0.5f64.powi(width);
        let filter = of(0..count, rate)?;
        assert_has(&filter, 0..count);
        assert_within(rate, |k, a| filter.contains_many(k, a));
        assert!(filter.stats().estimated_rate <= rate, "{width}");
        for length in LENGTHS {
            let keys = Vec::from_iter((0..length as u64).map(|key| key * 7));
            let singly = each(&keys, |key| filter.contains(key));
            assert_eq!(answers(&keys, |k, a| filter.contains_many(k, a)), singly);
            assert_eq!(Contains::contains_each(&filter, &keys), Ok(singly));
        }
    }
    Ok(())
}

#[test]
fn a_rate_out_of_reach_is_refused() -> Outcome {
    for rate in [0.0, 1.0, -0.1, f64::NAN] {
        assert!(matches!(of(0..10, rate), Err(Error::InvalidRate(_))));
    }
    // The floor for 10,000 keys is 5.4e-16.
    let refusal = of(0..10_000, 5e-16).unwrap_err();
    assert!(matches!(refusal, Error::RateBelowFloor { .. }), "{refusal}");
    assert_has(&of(0..10_000, 6e-16)?, 0..10_000);

    let exact = Builder::with_config(Config::exact(1_000, 3), Xxh3::default())?;
    assert_eq!(exact.build_static().unwrap_err(), Error::NeedsCapacity);
    Ok(())
}

#[test]
fn it_is_close_to_the_least_possible_size_and_to_its_forecast() -> Outcome {
    for (count, rate, most) in [
        (1_000_000, 1.0 / 256.0, 1.08 * 8.0),
        (1_000_000, 0.5, 1.13),
        (200_000, 1e-6, 1.08 * 20.0),
        (200_000, 0.01, 7.25),
        // A binary fuse filter takes 10.24.
        (10_000, 1.0 / 256.0, 9.0),
    ] {
        let filter = of(0..count, rate)?;
        assert!(bits_a_key(&filter) <= most, "{}", bits_a_key(&filter));
        let forecast = Config::new(count, rate).static_byte_count()?;
        assert_near(filter.byte_count() as f64, forecast as f64, 0.01);
    }
    assert!(Config::new(1 << 50, 0.01).static_byte_count().is_err());
    Ok(())
}

/// Gives one of seven hashes, and claims that they need no mixing.
struct Weak;

impl HashStrategy for Weak {
    fn name(&self) -> &str {
        "weak"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        u64::from(key[0] % 7)
    }

    fn is_well_mixed(&self) -> bool {
        true
    }
}

#[test]
fn a_strategy_with_few_digests_builds() -> Outcome {
    let filter = StaticFilter::from_keys(0..100_000u64, 0.001, Weak)?;
    assert_has(&filter, 0..100_000);
    assert_eq!(filter.item_count(), 7);
    Ok(())
}

#[test]
fn digests_with_a_pattern_keep_the_rate_and_the_size() -> Outcome {
    /// Multiples of this, the inverse of the filter's own factor, all fall in the first shard.
    const CROWDING: u64 = 0xf1de_83e1_9937_733d;
    type Pattern = fn(u64) -> u64;
    let patterns: [(&str, Pattern); 5] = [
        ("sharded by the top", |n| mix(n) >> 12),
        ("sharded by the bottom", |n| mix(n) << 12),
        ("counting", |n| n),
        ("counting in the top", |n| n << 22),
        ("one shard", |n| (mix(n) >> 5).wrapping_mul(CROWDING)),
    ];
    for (name, pattern) in patterns {
        let digests =
            |keys: &[u64]| Vec::from_iter(keys.iter().map(|&n| Digest::from_bits(pattern(n))));
        let members = digests(&Vec::from_iter(0..50_000));
        let filter = StaticFilter::from_keys(&members, 1.0 / 127.0, Xxh3::default())?;
        assert!(members.iter().all(|key| filter.contains(key)), "{name}");
        assert!(bits_a_key(&filter) < 1.15 * 7.0, "{name}");
        if name != "one shard" {
            assert_within(1.0 / 127.0, |k, a| filter.contains_many(&digests(k), a));
        }
    }
    Ok(())
}

#[test]
fn key_rules_hold() -> Outcome {
    let config = Config::new(0, 1e-9).ignore_case().trim().integers();
    let mut builder = Builder::with_config(config, Xxh3::default())?;
    builder.extend([" Straße", "STRASSE ", "042"]);
    let filter = builder.build_static()?;
    assert_eq!(filter.item_count(), 2);
    assert!(filter.contains("strasse") && filter.contains(&42) && !filter.contains("street"));
    assert_eq!(Config::like(&filter).rules(), config.rules());
    Ok(())
}
