//! The rate is a ceiling.

use bloom_core::{BloomFilter, Config, Digest, HashStrategy, Key, Layout, Shape};
use bloom_fnv::Fnv1a;
use bloom_polynomial::Polynomial;
use bloom_xxhash::Xxh3;

use crate::{filter, most_hits, random_words};

/// Inserts the first `capacity` keys and counts the others that seem present.
fn assert_within_rate<K: Key>(capacity: usize, rate: f64, strategy: impl HashStrategy, keys: &[K]) {
    let (inserted, absent) = keys.split_at(capacity);
    let mut filter = BloomFilter::new(capacity as u64, rate, strategy).unwrap();
    filter.insert_many(inserted);
    assert!(inserted.iter().all(|key| filter.contains(key)));
    let hits = absent.iter().filter(|key| filter.contains(key)).count();
    assert!(
        hits <= most_hits(absent.len(), rate),
        "{hits} hits at {rate} in {filter:?}"
    );
}

/// A filter's own rate follows exactly from its bits, so even 1e-9 needs no lookups.
#[test]
fn ninety_nine_filters_in_a_hundred_are_under_the_rate() {
    let mut digests = random_words(1).map(Digest::from_bits);
    for capacity in [1, 2, 3, 10, 30, 100, 300, 1_000, 10_000] {
        for rate in [0.5, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7, 1e-9] {
            let trials = (300_000 / capacity).clamp(200, 2_000);
            let mut filter = filter(Config::new(capacity as u64, rate));
            let mut is_over = || {
                filter.clear();
                filter.extend(digests.by_ref().take(capacity));
                filter.stats().estimated_rate > rate
            };
            let over = (0..trials).filter(|_| is_over()).count();
            assert!(
                over <= trials / 100,
                "{over} of {trials} with {capacity} keys at {rate}"
            );
        }
    }
}

#[test]
fn filters_of_several_regions_are_under_the_rate() {
    for (capacity, rate) in [(7_000_000, 0.01), (3_000_000, 1e-9)] {
        let mut filter = filter(Config::new(capacity, rate));
        filter.extend(0..capacity);
        let reached = filter.stats().estimated_rate;
        assert!(
            filter.shape().region_count() > 1 && reached <= rate,
            "{reached} at {rate}"
        );
    }
}

/// The tests above trust the rate from the bits; this one holds it to real lookups.
#[test]
fn lookups_hit_as_often_as_the_bits_say() {
    let absent: Vec<u64> = random_words(2).take(2_000_000).collect();
    let mut answers = vec![false; absent.len()];
    // Overfilled, so that shapes with many probes give hits to count, and tiny, so that their
    // probes share lines and any tie between them shows.
    let cases = [
        (100_000, 0.01, 100_000),
        (100_000, 0.1, 100_000),
        (10_000, 1e-9, 30_000),
        (10, 1e-12, 200),
    ];
    for (capacity, rate, keys) in cases {
        let mut filter = filter(Config::new(capacity, rate));
        filter.extend(0..keys);
        filter.contains_many(&absent, &mut answers);
        let hits = answers.iter().filter(|&&hit| hit).count() as f64;
        let expected = filter.stats().estimated_rate * absent.len() as f64;
        assert!(
            expected > 300.0,
            "{expected} hits are too few to judge {filter:?}"
        );
        assert!(
            (hits - expected).abs() < 4.0 * expected.sqrt(),
            "{hits} against {expected}"
        );
    }
}

#[test]
fn tiny_filters_keep_low_rates() {
    for capacity in [1, 2, 10, 100] {
        let keys: Vec<usize> = (0..capacity + 300_000).collect();
        assert_within_rate(capacity, 1e-7, Xxh3::default(), &keys);
    }
}

#[test]
fn weak_hashes_of_sequential_keys_keep_the_rate() {
    struct Itself;
    impl HashStrategy for Itself {
        fn name(&self) -> &str {
            "itself"
        }

        fn hash(&self, key: &[u8]) -> u64 {
            u64::from_le_bytes(key.try_into().unwrap())
        }
    }

    let numbers: Vec<u64> = (0..400_000).collect();
    let names: Vec<_> = numbers
        .iter()
        .map(|number| format!("user_{number}"))
        .collect();
    for rate in [0.1, 0.01, 1e-4] {
        assert_within_rate(100_000, rate, Itself, &numbers);
        for strategy in [&Fnv1a as &dyn HashStrategy, &Polynomial::default()] {
            assert_within_rate(100_000, rate, strategy, &numbers);
            assert_within_rate(100_000, rate, strategy, &names);
        }
    }
}

#[test]
fn one_shard_of_a_partitioned_set_keeps_the_rate() {
    for fixed in [
        0xff,
        0xffff,
        0xff << 16,
        0xff << 28,
        0xff << 32,
        0xff << 56,
        0xffff << 48,
    ] {
        let in_shard = |word: u64| Digest::from_bits(word & !fixed | 0x5a5a_5a5a_5a5a_5a5a & fixed);
        let shard: Vec<_> = random_words(3).take(1_000_000).map(in_shard).collect();
        for rate in [0.1, 0.01, 1e-4] {
            assert_within_rate(100_000, rate, Xxh3::default(), &shard);
        }
    }
}

/// Such a filter takes terabytes, so this fills just a few of its blocks, with digests that are
/// made to fall there.
#[test]
fn a_filter_of_far_more_than_two_to_the_32_blocks_keeps_the_rate() {
    const BLOCKS: u64 = 4_096;
    // The inverse, modulo 2^64, of the multiplier that spreads a digest.
    const GATHER: u64 = 0xf1de_83e1_9937_733d;
    for capacity in [1 << 37, 1 << 40, 3 << 42] {
        let shape: Shape = Config::new(capacity, 0.01).shape().unwrap();
        let blocks = shape.bit_count() / 256;
        assert!(shape.layout() == Layout::Split && blocks > 1 << 32);
        let span = u64::MAX / blocks * BLOCKS;
        let digest = |word: u64| Digest::from_bits((word % span).wrapping_mul(GATHER));
        let (mut digests, mut bits) = (
            random_words(4).map(digest),
            vec![false; 256 * BLOCKS as usize],
        );
        for digest in digests.by_ref().take((capacity * BLOCKS / blocks) as usize) {
            shape
                .bits_of(digest)
                .for_each(|bit| bits[bit as usize] = true);
        }
        // So few blocks vary by chance, which the 0.2% margin of the whole filter does not cover.
        let ceiling = 0.01 * (1.0 + 4.0 * 1.2 / (BLOCKS as f64).sqrt());
        let absent = digests.take(300_000);
        let hits = absent.filter(|&digest| shape.bits_of(digest).all(|bit| bits[bit as usize]));
        assert!(hits.count() <= most_hits(300_000, ceiling));
    }
}
