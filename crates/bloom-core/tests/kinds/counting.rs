use std::collections::BTreeMap;

use bloom_core::{BloomFilter, Config, CountingFilter, Error, Simd};
use bloom_xxhash::Xxh3;

use crate::{answers, assert_within, batches, configs, each, hits, large_configs};

fn filter(config: Config) -> CountingFilter<Xxh3> {
    CountingFilter::with_config(config, Xxh3::default()).unwrap()
}

/// One number for each bit.
struct Reference {
    plain: BloomFilter<Xxh3>,
    counts: BTreeMap<usize, u32>,
}

impl Reference {
    fn new(config: Config) -> Self {
        let plain = BloomFilter::with_config(config, Xxh3::default()).unwrap();
        let counts = BTreeMap::new();
        Self { plain, counts }
    }

    fn places(&self, key: &u64) -> Vec<usize> {
        let shape = self.plain.shape();
        let bits = shape.bits_of(self.plain.digester().digest(key));
        bits.map(|bit| bit as usize).collect()
    }

    fn contains(&self, key: &u64) -> bool {
        self.places(key)
            .iter()
            .all(|place| self.counts.contains_key(place))
    }

    fn insert(&mut self, key: &u64) -> bool {
        let is_new = !self.contains(key);
        for place in self.places(key) {
            *self.counts.entry(place).or_default() += 1;
        }
        is_new
    }

    fn remove(&mut self, key: &u64) {
        for place in self.places(key) {
            let count = self.counts.remove(&place).unwrap() - 1;
            self.counts.extend((count > 0).then_some((place, count)));
        }
    }

    fn bits(&self) -> Vec<u8> {
        let mut bytes = self.plain.bits().to_vec();
        (self.counts.keys()).for_each(|place| bytes[place / 8] |= 1 << (place % 8));
        bytes
    }
}

#[test]
fn every_call_agrees_with_a_counter_for_each_bit() {
    // The smaller capacity takes many counters past 15.
    let configs = configs(500)
        .into_iter()
        .chain(configs(5000))
        .chain(large_configs());
    for (simd, config) in configs.flat_map(|config| Simd::available().map(move |s| (s, config))) {
        let (mut batched, mut reference) = (filter(config), Reference::new(config));
        batched.set_simd(simd);
        let (mut single, mut silent) = (batched.clone(), batched.clone());
        for keys in batches(2) {
            let present = each(&keys, |key| reference.contains(key));
            assert_eq!(answers(&keys, |k, a| batched.contains_many(k, a)), present);
            assert_eq!(each(&keys, |key| single.contains(key)), present);
            let new = each(&keys, |key| reference.insert(key));
            assert_eq!(answers(&keys, |k, a| batched.insert_many_new(k, a)), new);
            assert_eq!(each(&keys, |key| single.insert(key)), new);
            silent.extend(&keys);
        }
        assert_eq!(silent.snapshot().unwrap().bits(), reference.bits());
        for keys in batches(2) {
            keys.iter().for_each(|key| reference.remove(key));
            assert!(!answers(&keys, |k, a| batched.remove_many(k, a)).contains(&false));
            assert!(keys.iter().all(|key| single.remove(key)));
            assert_eq!(batched.snapshot().unwrap().bits(), reference.bits());
            assert_eq!(single.snapshot().unwrap().bits(), reference.bits());
        }
        assert_eq!((batched.item_count(), single.item_count()), (0, 0));
    }
}

#[test]
fn batches_remove_as_a_loop_would_even_keys_that_are_absent_or_repeated() {
    for config in configs(5000) {
        let mut batched = filter(config);
        batched.extend(0..4000u64);
        let mut single = batched.clone();
        for keys in batches(3) {
            let was_there = each(&keys, |key| single.remove(key));
            assert_eq!(answers(&keys, |k, a| batched.remove_many(k, a)), was_there);
        }
        assert_eq!(batched.snapshot(), single.snapshot());
        assert_eq!(batched.item_count(), single.item_count());
    }
}

#[test]
fn a_key_inserted_300_times_and_removed_299_takes_no_key_with_it() {
    for config in configs(1000) {
        let mut filter = filter(config);
        filter.extend(0..1000u64);
        filter.insert_many(&[7u64; 299]);
        assert!((0..299).all(|_| filter.remove(&7)));
        assert_eq!(hits(0..1000, |k, a| filter.contains_many(k, a)), 1000);
    }
}

#[test]
fn a_key_leaves_after_as_many_removals_as_inserts() {
    for inserts in (1..=18).chain([300]) {
        let mut filter = filter(Config::default());
        filter.extend(std::iter::repeat_n("alice", inserts));
        assert!((0..inserts).all(|_| filter.remove("alice")));
        assert!(filter.is_empty());
        filter.extend(std::iter::repeat_n("alice", inserts));
        filter.clear();
        assert!(filter.insert("alice") && filter.remove("alice") && !filter.contains("alice"));
    }
}

#[test]
fn removing_a_key_that_is_reported_absent_changes_nothing() {
    for config in configs(1000) {
        let mut filter = filter(config);
        filter.extend(0..1000u64);
        let absent: Vec<u64> = (1000..20_000).filter(|key| !filter.contains(key)).collect();
        assert!(!absent.iter().any(|key| filter.remove(key)));
        assert!(!answers(&absent, |k, a| filter.remove_many(k, a)).contains(&true));
        assert!((0..1000u64).all(|key| filter.remove(&key)));
        assert_eq!(filter.stats().set_bit_count, 0);
    }
}

#[test]
fn the_rate_holds_after_every_key_has_been_replaced_many_times() {
    let mut filter = filter(Config::new(10_000, 0.01));
    for round in 0..40 {
        let keys: Vec<u64> = (round * 10_000..).take(10_000).collect();
        // Repeats take counters past 15, from where they must come back.
        let keys = keys.repeat(4);
        filter.insert_many(&keys);
        if round < 39 {
            answers(&keys, |k, a| filter.remove_many(k, a));
        }
    }
    assert_within(0.01, |k, a| filter.contains_many(k, a));
    assert!(!filter.is_full());
    filter.extend(0..3000u64);
    assert!(filter.is_full());
}

#[test]
fn stats_are_those_of_a_plain_filter_in_four_times_the_memory() {
    let config = Config::new(20_000, 0.001).ignore_case();
    let mut counting = filter(config);
    let mut plain = BloomFilter::with_config(config, Xxh3::default()).unwrap();
    counting.extend(["Alice", "ALICE"]);
    plain.extend(["alice", "alice"]);
    let mut expected = plain.stats();
    expected.byte_count *= 4;
    assert_eq!(counting.stats(), expected);
    assert_eq!(config.counting_byte_count(), Ok(expected.byte_count));
    assert_eq!(Config::like(&counting), Config::like(&plain));
}

#[test]
fn merging_adds_counts() {
    for (here, there) in [
        (0, 1),
        (3, 5),
        (7, 7),
        (8, 7),
        (9, 9),
        (15, 15),
        (20, 3),
        (30, 40),
    ] {
        let (mut ours, mut theirs) = (filter(Config::default()), filter(Config::default()));
        ours.extend(std::iter::repeat_n("alice", here));
        theirs.extend(std::iter::repeat_n("alice", there));
        ours.merge(&theirs).unwrap();
        assert_eq!(ours.item_count(), (here + there) as u64);
        let removals = (0..100).take_while(|_| ours.remove("alice")).count();
        assert_eq!(removals, here + there);
    }
    for unlike in [Config::new(5, 0.01), Config::default().trim()] {
        let merged = filter(Config::default()).merge(&filter(unlike));
        assert!(matches!(merged, Err(Error::Mismatch { .. })));
    }
}
