//! Filters that are sized by their keys.

use bloom_core::{
    BloomFilter, Builder, Config, CountingFilter, Error, Layout, ScalableFilter, StaticFilter,
};
use bloom_xxhash::Xxh3;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::assert_within;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn builder(config: Config) -> Outcome<Builder<Xxh3>> {
    Ok(Builder::with_config(config, Xxh3::default())?)
}

/// Each of `0..count` at least once, and as many repeats, in a random order.
fn jumbled(count: u64) -> Vec<u64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(count);
    let mut keys = Vec::from_iter(0..count);
    keys.extend((0..count).map(|_| random.random_range(0..count)));
    for last in 1..keys.len() {
        keys.swap(last, random.random_range(0..=last));
    }
    keys
}

#[test]
fn a_filter_of_keys_is_that_of_their_distinct_number() -> Outcome {
    for count in [0, 1, 121, 5_000, 300_000] {
        let mut expected = BloomFilter::new(count, 0.01, Xxh3::default())?;
        expected.extend(0..count);
        let collected = BloomFilter::from_keys(jumbled(count), 0.01, Xxh3::default()).unwrap();
        assert_eq!(collected, expected);
        assert_eq!(collected.stats(), expected.stats());
        assert_within(0.01, |k, a| collected.contains_many(k, a));
    }
    Ok(())
}

#[test]
fn the_count_is_exact_at_any_time() -> Outcome {
    let (mut builder, mut seen) = (builder(Config::default())?, vec![false; 200_000]);
    for keys in jumbled(200_000).chunks(70_001) {
        builder.insert(&keys[0]);
        builder.insert_many(&keys[1..]);
        keys.iter().for_each(|&key| seen[key as usize] = true);
        let distinct = seen.iter().filter(|&&is_seen| is_seen).count();
        assert_eq!(builder.distinct_count()?, distinct as u64);
    }
    Ok(())
}

#[test]
fn the_capacity_is_a_minimum_and_the_other_settings_stay() -> Outcome {
    let like = Config::like(&BloomFilter::with_config(
        Config::classic(50, 0.01),
        Xxh3::default(),
    )?);
    for (given, expected) in [
        (Config::new(5_000, 0.01), Config::new(5_000, 0.01)),
        (Config::new(5, 0.01).trim(), Config::new(900, 0.01).trim()),
        (
            Config::new(0, 0.01).compact(),
            Config::new(900, 0.01).compact(),
        ),
        (Config::textbook(1, 0.01), Config::textbook(900, 0.01)),
        (Config::exact(700, 3), Config::exact(700, 3)),
        (like, Config::new(900, 0.01).layout(Layout::Classic)),
    ] {
        let mut builder = builder(given)?;
        builder.extend(0..900);
        let mut filter = BloomFilter::with_config(expected, Xxh3::default())?;
        filter.extend(0..900);
        let built = builder.build()?;
        assert_eq!((built.stats(), built), (filter.stats(), filter));
    }
    Ok(())
}

#[test]
fn room_can_be_made_after_counting() -> Outcome {
    let mut builder = builder(Config::new(0, 0.01))?;
    builder.extend(0..900);
    builder.make_room_for(1_000);
    assert_eq!(builder.build()?.stats().capacity, Some(1_000));
    Ok(())
}

#[test]
fn a_bad_rate_is_refused_before_any_key() {
    let refusal = Builder::new(1.5, Xxh3::default()).unwrap_err();
    assert_eq!(refusal, Error::InvalidRate(1.5));
}

#[test]
fn the_types_of_key_are_recorded() -> Outcome {
    let types = |add: fn(&mut Builder<Xxh3>)| -> Outcome<_> {
        let (mut one, mut other) = (builder(Config::default())?, builder(Config::default())?);
        add(&mut one);
        add(&mut other);
        let types = one.build()?.key_types();
        assert_eq!(other.build_static()?.key_types(), types);
        Ok([types.text, types.integers, types.unknown])
    };
    assert_eq!(types(|builder| builder.insert("8"))?, [true, false, false]);
    assert_eq!(types(|builder| builder.extend(0..9))?, [false, true, false]);
    assert_eq!(
        types(|builder| builder.insert_many(&[(1, 2)]))?,
        [false, false, true]
    );
    Ok(())
}

#[test]
fn other_kinds_get_each_key_once() -> Outcome {
    let filled = || -> Outcome<_> {
        let mut builder = builder(Config::new(0, 1e-6))?;
        builder.extend(jumbled(3_000));
        Ok(builder)
    };
    let too_small = filled()?.build_with(|_, strategy| ScalableFilter::new(1, 0.01, strategy));
    assert!(too_small.is_err_and(|error| error.to_string().contains("capacity")));
    let scalable = filled()?.build_with(ScalableFilter::with_config)?;
    assert!((0..3_000).all(|key| scalable.contains(&key)));
    assert_eq!(scalable.stage_count(), 1);

    let mut counting = filled()?.build_with(CountingFilter::with_config)?;
    assert!((0..3_000).all(|key| counting.remove(&key)) && counting.is_empty());

    let reseeded =
        filled()?.build_with(|config, _| BloomFilter::with_config(config, Xxh3::with_seed(1)));
    assert!(matches!(reseeded, Err(Error::Mismatch { .. })));
    Ok(())
}

#[test]
#[cfg(feature = "std")]
fn order_and_repeats_change_no_byte() -> Outcome {
    let in_order: StaticFilter<Xxh3> = (0..200_000u64).collect();
    let jumbled: StaticFilter<Xxh3> = jumbled(200_000).into_iter().collect();
    assert!(in_order.to_bytes()? == jumbled.to_bytes()?);
    Ok(())
}

#[test]
#[cfg(feature = "rayon")]
fn the_number_of_threads_changes_no_byte() -> Outcome {
    let on = |threads| -> Outcome<_> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let filter: StaticFilter<Xxh3> = pool.install(|| (0..400_000u64).collect());
        Ok(filter.to_bytes()?)
    };
    assert!(on(1)? == on(5)?);
    Ok(())
}

#[test]
#[cfg(feature = "spill")]
fn a_memory_limit_changes_no_byte_and_leaves_no_file() -> Outcome {
    let (folder, keys) = (tempfile::tempdir()?, jumbled(600_000));
    let limited = || -> Outcome<_> {
        let mut builder = builder(Config::default())?.with_memory_limit(4 << 20, &folder)?;
        builder.insert_many(&keys[..700_000]);
        assert!(builder.distinct_count()? < 600_000);
        builder.insert_many(&keys[700_000..]);
        builder.ensure_ok()?;
        Ok(builder)
    };
    assert_eq!(
        limited()?.build()?,
        BloomFilter::from_keys(&keys, 0.01, Xxh3::default())?
    );
    let unlimited = StaticFilter::<Xxh3>::from_iter(&keys);
    assert!(limited()?.build_static()?.to_bytes()? == unlimited.to_bytes()?);
    assert_eq!(std::fs::read_dir(&folder)?.count(), 0);
    Ok(())
}

#[test]
#[cfg(feature = "spill")]
fn a_limit_that_cannot_work_is_refused() -> Outcome {
    let folder = tempfile::tempdir()?;
    let refusal = |limit, path: &std::path::Path| -> Outcome<_> {
        let limited = builder(Config::default())?.with_memory_limit(limit, path);
        Ok(limited.unwrap_err().to_string())
    };
    assert!(refusal(1 << 20, folder.path())?.contains("at least 4 MiB"));
    assert!(refusal(1 << 30, &folder.path().join("absent"))?.contains("absent"));
    Ok(())
}
