//! The atomic, scalable, counting, window and static filters, through their public interfaces.

mod atomic;
mod builder;
mod counting;
mod narrow_hash;
mod ribbon;
mod scalable;
mod surface;
mod window;

use bloom_core::{Config, Layout};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Batch lengths on both sides of each point where the method changes.
const LENGTHS: [usize; 12] = [0, 1, 16, 17, 63, 64, 65, 257, 1023, 1024, 1025, 2500];

/// The classic layout, and the others with one, two and several probes.
fn configs(capacity: u64) -> [Config; 7] {
    let (split, lines) = (Layout::Split, Layout::Lines);
    let choices = [
        (0.2, Layout::Classic),
        (0.01, split),
        (1e-4, split),
        (1e-9, split),
        (0.01, lines),
        (1e-4, lines),
        (1e-9, lines),
    ];
    choices.map(|(rate, layout)| Config::new(capacity, rate).layout(layout))
}

/// Sizes whose batches prefetch, into L1 and into L2, and sizes of several regions.
fn large_configs() -> [Config; 4] {
    let regions = Config::new(3_400_000, 1e-4);
    let configs = [
        Config::new(1_000_000, 0.01),
        Config::classic(1_000_000, 0.01),
        regions,
        regions.layout(Layout::Lines),
    ];
    assert!(
        configs[2..]
            .iter()
            .all(|config| config.shape().unwrap().region_count() > 1)
    );
    configs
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
