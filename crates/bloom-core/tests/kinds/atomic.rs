use std::sync::Barrier;
use std::thread;

use bloom_core::{AtomicFilter, BloomFilter, Config, Error, Simd};
use bloom_xxhash::Xxh3;

use crate::{answers, assert_near, batches, configs, each, large_configs};

fn pair(config: Config) -> (AtomicFilter<Xxh3>, BloomFilter<Xxh3>) {
    let atomic = AtomicFilter::with_config(config, Xxh3::default()).unwrap();
    (
        atomic,
        BloomFilter::with_config(config, Xxh3::default()).unwrap(),
    )
}

#[test]
fn every_call_gives_the_bits_and_answers_of_a_plain_filter() {
    for simd in Simd::available() {
        for config in configs(3000)
            .into_iter()
            .chain(large_configs())
            .chain([Config::exact(100, 3), Config::new(15_000_000, 0.01)])
        {
            let (mut batched, mut plain) = pair(config);
            batched.set_simd(simd);
            let (single, mut silent) = (batched.clone(), batched.clone());
            for keys in batches(1) {
                let present = each(&keys, |key| plain.contains(key));
                assert_eq!(answers(&keys, |k, a| batched.contains_many(k, a)), present);
                assert_eq!(each(&keys, |key| single.contains(key)), present);
                let new = each(&keys, |key| plain.insert(key));
                assert_eq!(answers(&keys, |k, a| batched.insert_many_new(k, a)), new);
                assert_eq!(each(&keys, |key| single.insert(key)), new);
                silent.extend(&keys);
            }
            for atomic in [batched, single, silent] {
                assert_eq!(atomic.snapshot().unwrap(), plain);
                assert_eq!(BloomFilter::from(atomic), plain);
            }
        }
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn eight_threads_lose_no_key() {
    let keys: Vec<u64> = (0..80_000).collect();
    for config in configs(keys.len() as u64) {
        let (atomic, mut plain) = pair(config);
        let start = Barrier::new(8);
        thread::scope(|threads| {
            for (thread, keys) in keys.chunks(10_000).enumerate() {
                let (atomic, start) = (&atomic, &start);
                threads.spawn(move || {
                    start.wait();
                    if thread % 3 == 0 {
                        atomic.insert_many(keys);
                    } else if thread % 3 == 1 {
                        keys.chunks(100).for_each(|keys| atomic.insert_many(keys));
                    } else {
                        for key in keys {
                            atomic.insert(key);
                            assert!(atomic.contains(key));
                        }
                    }
                });
            }
        });
        plain.insert_many(&keys);
        assert_eq!(BloomFilter::from(atomic), plain);
    }
}

#[test]
fn conversions_keep_keys_rules_and_count() {
    let (_, mut plain) = pair(Config::new(1000, 0.01).ignore_case());
    plain.insert_many(&["Alice"; 5]);
    let atomic = AtomicFilter::from(plain.clone());
    assert!(atomic.contains("ALICE"));
    assert_eq!(Config::like(&atomic), Config::like(&plain));
    assert_eq!(atomic.stats(), plain.stats());
    assert_eq!(BloomFilter::from(atomic).item_count(), 5);
}

#[test]
fn the_item_count_follows_the_bits_so_an_overfilled_filter_says_so() {
    let (mut atomic, _) = pair(Config::new(20_000, 0.01));
    atomic.extend(0..19_000u64);
    assert_near(atomic.item_count() as f64, 19_000.0, 0.02);
    assert!(!atomic.is_full());
    atomic.extend(19_000..25_000u64);
    assert!(atomic.is_full());
    assert!(BloomFilter::from(atomic.clone()).is_full());
    atomic.clear();
    assert_eq!(
        (atomic.stats().set_bit_count, atomic.stats().item_count),
        (0, 0)
    );
}

#[test]
fn merging_unites_like_filters_and_refuses_others() {
    let (mut ours, mut both) = pair(Config::new(1000, 0.01));
    let (mut theirs, _) = pair(Config::like(&ours));
    ours.extend(0..500u64);
    theirs.extend(500..1000u64);
    both.extend(0..1000u64);
    ours.merge(&theirs).unwrap();
    for config in [Config::new(5000, 0.01), Config::like(&ours).trim()] {
        let (mut unlike, _) = pair(config);
        unlike.extend(1000..2000u64);
        assert!(matches!(ours.merge(&unlike), Err(Error::Mismatch { .. })));
    }
    assert_eq!(BloomFilter::from(ours), both);
}

#[test]
fn a_shared_filter_has_each_key_of_an_iterator_before_the_next_is_drawn() {
    let (atomic, _) = pair(Config::new(1000, 1e-6));
    let keys = (0..500u64).inspect(|&key| assert!(key == 0 || atomic.contains(&(key - 1))));
    (&atomic).extend(keys);
    assert!(atomic.contains(&499));
}
