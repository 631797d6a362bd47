//! Batches on several threads.

use bloom_core::{Config, Encoder, Key, Layout};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{filter, random_words};

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

#[test]
fn any_number_of_threads_gives_the_bits_and_answers_of_one() {
    let keys: Vec<_> = random_words(5).take(700_001).collect();
    let configs = [
        Config::new(30_000_000, 0.01),
        Config::new(4_000_000, 1e-12),
        Config::new(20_000_000, 0.01).layout(Layout::Lines),
        Config::default(),
    ];
    for (config, threads) in configs
        .into_iter()
        .flat_map(|config| [(config, 2), (config, 3), (config, 4)])
    {
        let pool = pool(threads);
        for count in [0, 100, 65_536, 600_001] {
            let (mut alone, mut together) = (filter(config), filter(config));
            alone.insert_many(&keys[..count]);
            pool.install(|| together.par_insert_many(&keys[..count]));
            assert_eq!((&together, together.item_count()), (&alone, count as u64));

            let (mut expected, mut answers) = (vec![false; keys.len()], vec![false; keys.len()]);
            alone.contains_many(&keys, &mut expected);
            pool.install(|| together.par_contains_many(&keys, &mut answers));
            assert!(answers == expected);
        }
    }
}

#[test]
fn any_number_of_threads_calls_the_same_keys_new() {
    // A third of the keys are repeats, and the small filters have many false positives.
    let keys = Vec::from_iter(random_words(6).take(420_001).map(|word| word % 500_000));
    let configs = [
        Config::new(30_000_000, 0.01),
        Config::new(10_000_000, 1e-4),
        Config::new(100_000, 0.01).layout(Layout::Lines),
        Config::new(100_000, 0.01),
        Config::classic(100_000, 0.01),
    ];
    for config in configs {
        let (mut alone, mut expected) = (filter(config), vec![false; keys.len()]);
        alone.insert_many_new(&keys, &mut expected);
        for threads in [2, 3] {
            let (mut together, mut was_new) = (filter(config), vec![false; keys.len()]);
            pool(threads).install(|| together.par_insert_many_new(&keys, &mut was_new));
            assert!(was_new == expected, "{threads} threads, {config:?}");
            assert_eq!(together, alone);
            assert_eq!(together.item_count(), alone.item_count());
            assert_eq!(together.key_types(), alone.key_types());
        }
    }
}

#[test]
fn threads_that_only_share_the_hashing_call_the_same_keys_new() {
    let words = random_words(7).take(70_001);
    let keys = Vec::from_iter(words.map(|word| (word % 50_000).to_string()));
    for config in [Config::new(20_000, 1e-4), Config::classic(20_000, 0.01)] {
        let (mut alone, mut expected) = (filter(config), vec![false; keys.len()]);
        alone.insert_many_new(&keys, &mut expected);
        let (mut together, mut was_new) = (filter(config), vec![false; keys.len()]);
        pool(2).install(|| together.par_insert_many_new(&keys, &mut was_new));
        assert!(was_new == expected && together == alone, "{config:?}");
    }
}

#[test]
#[should_panic(expected = "a bad key")]
fn a_key_that_panics_leaves_no_thread_waiting() {
    struct Fragile(u64);

    impl Key for Fragile {
        fn encode(&self, fields: &mut Encoder<'_>) {
            assert!(self.0 != 60_000, "a bad key");
            self.0.encode(fields);
        }
    }

    let keys = Vec::from_iter((0..100_000).map(Fragile));
    // In a filter this large, keys are hashed while their thread holds a slice.
    let config = Config::new(20_000_000, 0.01);
    let (mut seen, mut was_new) = (filter(config), vec![false; keys.len()]);
    pool(2).install(|| seen.par_insert_many_new(&keys, &mut was_new));
}
