//! The atomic, scalable, counting and window filters, through their public interfaces.

mod atomic;
mod counting;
mod narrow_hash;
mod scalable;
mod window;

use bloom_core::Config;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Batch lengths on both sides of each point where the method changes.
const LENGTHS: [usize; 12] = [0, 1, 16, 17, 63, 64, 65, 257, 1023, 1024, 1025, 2500];

/// The classic layout, and the lines layout with one, two and several probes.
fn configs(capacity: u64) -> [Config; 4] {
    [0.2, 0.01, 1e-4, 1e-9].map(|rate| Config::new(capacity, rate))
}

/// A batch of each length, with repeats within and between them.
fn batches(seed: u64) -> Vec<Vec<u64>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let batch = |&len| (0..len).map(|_| random.random_range(0..6000)).collect();
    LENGTHS.iter().map(batch).collect()
}

/// What a batch call answers. The slots start as a mixture, so one that is skipped shows.
fn answers(keys: &[u64], call: impl FnOnce(&[u64], &mut [bool])) -> Vec<bool> {
    let mut answers: Vec<bool> = (0..keys.len()).map(|index| index % 3 == 0).collect();
    call(keys, &mut answers);
    answers
}

fn each(keys: &[u64], call: impl FnMut(&u64) -> bool) -> Vec<bool> {
    keys.iter().map(call).collect()
}

fn hits(keys: std::ops::Range<u64>, contains_many: impl FnOnce(&[u64], &mut [bool])) -> usize {
    let answers = answers(&keys.collect::<Vec<_>>(), contains_many);
    answers.into_iter().filter(|&hit| hit).count()
}

/// Fails if keys that no test inserts hit more often than `rate` allows, by four deviations.
#[track_caller]
fn assert_within(rate: f64, contains_many: impl FnOnce(&[u64], &mut [bool])) -> f64 {
    const TRIALS: u64 = 200_000;
    let hits = hits(1 << 40..(1 << 40) + TRIALS, contains_many) as f64;
    let mean = rate * TRIALS as f64;
    assert!(
        hits <= mean + 4.0 * mean.sqrt() + 1.0,
        "{hits} hits at {rate}"
    );
    hits / TRIALS as f64
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() <= tolerance,
        "{found} is not near {expected}"
    );
}
