//! The plain filter, through its public interface.

mod combining;
mod keys;
#[cfg(feature = "rayon")]
mod parallel;
mod parameters;
mod rate;
mod reference;
mod source;
mod spelling;
mod stats;

use bloom_core::{BloomFilter, Config, Layout};
use bloom_xxhash::Xxh3;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const BLOCKED: [Layout; 2] = [Layout::Split, Layout::Lines];

fn filter(config: Config) -> BloomFilter<Xxh3> {
    BloomFilter::with_config(config, Xxh3::default()).unwrap()
}

fn random_words(seed: u64) -> impl Iterator<Item = u64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::repeat_with(move || random.next_u64())
}

/// The count that `trials` at chance `rate` exceed less than about once in 10,000 runs.
fn most_hits(trials: usize, rate: f64) -> usize {
    let mean = trials as f64 * rate;
    (mean + 4.0 * (mean * (1.0 - rate)).sqrt() + 1.0) as usize
}
