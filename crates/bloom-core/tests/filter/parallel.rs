//! Batches on several threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Barrier, Mutex};
use std::time::Duration;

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

/// A key that calls a function whenever it is hashed.
struct Hooked(u64, fn(u64));

impl Key for Hooked {
    fn encode(&self, fields: &mut Encoder<'_>) {
        (self.1)(self.0);
        self.0.encode(fields);
    }
}

/// The keys that a thread takes at a time, if the table is not cut into slices.
const RUN: u64 = 1 << 15;

#[test]
fn a_batch_that_is_flushed_during_a_panic_loses_no_key() {
    struct Flush<F: FnMut()>(F);

    impl<F: FnMut()> Drop for Flush<F> {
        fn drop(&mut self) {
            (self.0)();
        }
    }

    // The pauses make the caller finish first, while the last run still waits for the one before.
    let pause = |key| {
        if key == 0 || key == 3 * RUN {
            std::thread::sleep(Duration::from_millis(500));
        }
    };
    let keys = Vec::from_iter((0..5 * RUN).map(|key| Hooked(key, pause)));
    let mut seen = filter(Config::classic(5 * RUN, 0.01));
    let mut was_new = vec![false; keys.len()];
    let outcome = pool(3).install(|| {
        catch_unwind(AssertUnwindSafe(|| {
            let _flush = Flush(|| seen.par_insert_many_new(&keys, &mut was_new));
            panic!("an unrelated failure");
        }))
    });
    assert!(outcome.is_err());
    assert_eq!((0..5 * RUN).filter(|key| !seen.contains(key)).count(), 0);
}

#[test]
fn a_key_that_uses_the_pool_itself_causes_no_deadlock() {
    let run_other_jobs = |key| {
        if key == 0 {
            rayon::yield_now();
        }
    };
    let keys = Vec::from_iter((0..2 * RUN).map(|key| Hooked(key, run_other_jobs)));
    let seen = Mutex::new(filter(Config::classic(2 * RUN, 0.01)));

    // One of the two threads is kept busy, so the caller picks up the job that was meant for it.
    let (pool, barrier) = (pool(2), Barrier::new(2));
    pool.broadcast(|thread| {
        barrier.wait();
        if thread.index() == 0 {
            let was_new = &mut vec![false; keys.len()];
            seen.lock().unwrap().par_insert_many_new(&keys, was_new);
        }
        barrier.wait();
    });
    let seen = seen.into_inner().unwrap();
    assert!((0..2 * RUN).all(|key| seen.contains(&key)));
}
