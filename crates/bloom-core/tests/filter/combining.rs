//! Merging, intersecting and comparing.

use bloom_core::{BloomFilter, Config, HashStrategy};
use bloom_fnv::Fnv1a;
use bloom_xxhash::Xxh3;

use crate::{filter, most_hits};

fn holding(keys: std::ops::Range<u32>) -> BloomFilter<Xxh3> {
    let mut filter = filter(Config::default());
    filter.extend(keys);
    filter
}

#[test]
fn a_merge_is_the_filter_of_all_the_keys() {
    let mut merged = holding(0..3_000);
    let mut other = filter(Config::like(&merged));
    other.extend(3_000..5_000);
    assert_ne!(merged, other);
    merged.merge(&other).unwrap();
    assert_eq!(merged, holding(0..5_000));
    assert_eq!(merged.item_count(), 5_000);

    let before = merged.stats();
    merged.merge(&merged.clone()).unwrap();
    assert_eq!(merged.stats().estimated_distinct, before.estimated_distinct);
    assert_eq!(merged.item_count(), 10_000);
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    let mut common = holding(0..6_000);
    common.intersect(&holding(4_000..10_000)).unwrap();
    assert!((4_000..6_000).all(|key| common.contains(&key)));
    let others = (0..4_000)
        .chain(6_000..10_000)
        .filter(|key| common.contains(key));
    assert!(others.count() <= most_hits(8_000, 0.01));
}

#[test]
fn a_difference_is_named_and_changes_nothing() {
    /// Another algorithm under the same name.
    struct Impostor;
    impl HashStrategy for Impostor {
        fn name(&self) -> &str {
            "xxh3"
        }

        fn hash(&self, key: &[u8]) -> u64 {
            Fnv1a.hash(key)
        }
    }

    let (config, xxh3) = (Config::default(), Xxh3::default());
    let cases: [(Config, &dyn HashStrategy, &str); 7] = [
        (Config::new(20_000, 0.01), &xxh3, "size: "),
        (config, &Xxh3::with_seed(7), "seed: 0 against 7"),
        (config, &Fnv1a, "strategy: xxh3 against fnv1a"),
        (config, &Impostor, "the strategy's check value: "),
        (
            config.ignore_case(),
            &xxh3,
            "ignore_case: false against true",
        ),
        (config.trim(), &xxh3, "trim: false against true"),
        (config.integers(), &xxh3, "integers: false against true"),
    ];
    for (config, strategy, difference) in cases {
        let mut other = BloomFilter::with_config(config, strategy).unwrap();
        assert!(filter(Config::default()) != other);
        other.extend(100..200);
        let mut target = holding(0..100);
        for error in [target.merge(&other), target.intersect(&other)].map(Result::unwrap_err) {
            assert!(error.to_string().contains(difference), "{error}");
        }
        assert_eq!((&target, target.item_count()), (&holding(0..100), 100));
    }
}
