//! What all the kinds have in common.

use std::fmt::Debug;
use std::time::Duration;

use bloom_core::{
    AtomicFilter, BloomFilter, Config, Contains, CountingFilter, Digest, Insert, Merge, Remove,
    ScalableFilter, WindowFilter,
};
use bloom_xxhash::Xxh3;

fn plain(config: Config) -> BloomFilter<Xxh3> {
    BloomFilter::with_config(config, Xxh3::default()).unwrap()
}

fn use_generically<F: Insert + Contains + Clone + PartialEq + Debug>(empty: &F) -> F {
    let (mut filter, mut was_new) = (empty.clone(), [false; 3]);
    assert_eq!(&filter, empty);
    assert!(filter.insert("alice").unwrap());
    filter.insert_many(&[1, 2]).unwrap();
    filter.insert_many_new(&[2, 3, 3], &mut was_new).unwrap();
    assert_eq!(was_new, [false, true, false]);
    assert!(filter.contains("alice").unwrap());
    assert_eq!(filter.contains_each(&[3, 4]).unwrap(), [true, false]);
    assert_ne!(&filter, empty);
    filter
}

fn merge_generically<F: Insert + Contains + Merge + Clone + PartialEq + Debug>(mut empty: F) {
    let filled = use_generically(&empty);
    empty.merge(&filled).unwrap();
    assert_eq!(empty, filled);
}

#[test]
fn code_can_be_generic_over_the_kind() {
    merge_generically(BloomFilter::new(10_000, 0.01, Xxh3::default()).unwrap());
    merge_generically(AtomicFilter::new(10_000, 0.01, Xxh3::default()).unwrap());
    merge_generically(ScalableFilter::<Xxh3>::default());
    merge_generically(CountingFilter::new(10_000, 0.01, Xxh3::default()).unwrap());
    use_generically(
        &WindowFilter::new(100, 1e-6, Duration::from_secs(9_999), Xxh3::default()).unwrap(),
    );
    let mut counting =
        use_generically(&CountingFilter::new(10_000, 0.01, Xxh3::default()).unwrap());
    assert_eq!(Remove::remove(&mut counting, "alice"), Ok(true));
    assert!(!counting.is_empty() && !counting.contains("alice"));
}

#[test]
fn a_filter_knows_the_types_of_its_keys() {
    let types = |filter: &BloomFilter<Xxh3>| {
        let types = filter.key_types();
        [types.text, types.integers, types.unknown]
    };
    let (mut numbers, mut names) = (plain(Config::default()), plain(Config::default()));
    assert!(numbers.is_empty() && types(&numbers) == [false; 3]);
    numbers.extend(0..100u8);
    names.insert("alice");
    assert_eq!(
        [types(&numbers), types(&names)],
        [[false, true, false], [true, false, false]]
    );
    numbers.merge(&names).unwrap();
    assert_eq!(types(&numbers), [true, true, false]);

    let shared = AtomicFilter::from(names);
    shared.insert(&("a", 1));
    assert_eq!(types(&shared.into()), [true, false, true]);
}

#[test]
#[cfg(debug_assertions)]
#[cfg_attr(target_family = "wasm", ignore = "needs unwinding")]
fn a_digest_from_another_digester_is_caught() {
    let filter = plain(Config::default());
    let seeded = BloomFilter::new(10, 0.01, Xxh3::with_seed(1)).unwrap();
    for other in [seeded, plain(Config::default().trim())] {
        let digest = other.digester().digest("alice");
        let fails = |ask: &dyn Fn() -> bool| {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(ask)).is_err()
        };
        assert!(fails(&|| filter.contains(&digest)));
        assert!(fails(&|| filter.contains_each(&[digest; 100])[0]));
        assert!(!filter.contains(&Digest::from_bits(digest.to_bits())));
    }
}

#[test]
fn asking_whether_a_filter_is_full_agrees_with_its_bits_after_every_insert() {
    for rate in [0.1, 0.01, 1e-6] {
        let mut filter = plain(Config::new(3_000, rate));
        filter.insert_many(&[0u64; 4_000]);
        for key in 0..4_500u64 {
            filter.insert(&key);
            assert_eq!(filter.is_full(), filter.stats().is_full, "{key} at {rate}");
        }
        assert!(filter.is_full());
        filter.clear();
        filter.insert_many(&[0u64; 4_000]);
        assert!(!filter.is_full());
    }
}
