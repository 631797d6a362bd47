//! Runs every experiment on every strategy of the table.

mod avalanche;
mod collisions;
mod families;
mod key_set;
mod rates;
mod raw_values;
mod speed;
mod tutorial;

use std::time::{Duration, Instant};

use anyhow::Result;
use bench_kit::{Machine, crate_version};
use bloom_core::{Config, Digest, Digester, HashStrategy, KeyRules, Simd};
use bloom_strategies::{ALL, AnyStrategy, Entry};
use rayon::prelude::*;

use self::key_set::KeySet;
pub(crate) use self::key_set::read_keys;
use crate::record::{Figures, Layout, Record, Setting, Stress};

/// Seeds every generator of keys, so that only timings differ between runs.
const SEED: u64 = 1;
/// The default, a small one, and one with bits set throughout; cut to the width a strategy takes.
const HASH_SEEDS: [u64; 3] = [0, 1, 0x9e37_79b9_7f4a_7c15];
/// Each counts collisions in a few hundred megabytes.
const MAX_THREADS: usize = 4;
const CRATES: [&str; 7] = [
    "bloom-core",
    "twox-hash",
    "murmur3",
    "fnv",
    "criterion",
    "rand",
    "dictionary2",
];

/// How hard to look.
struct Effort {
    timing_rounds: usize,
    time_per_search: Duration,
    /// Key bits flipped at each length, for a strategy that filters use unmixed.
    avalanche_flips: usize,
    collision_keys: usize,
}

impl Effort {
    const FULL: Self = Self {
        timing_rounds: 41,
        time_per_search: Duration::from_secs(1),
        avalanche_flips: 8_000_000,
        collision_keys: 20_000_000,
    };
    const QUICK: Self = Self {
        timing_rounds: 3,
        time_per_search: Duration::from_millis(50),
        avalanche_flips: 100_000,
        collision_keys: 200_000,
    };
}

/// With `own_keys`, leaves out the stress tests and the tutorial, which do not depend on them.
pub(crate) fn everything(own_keys: Option<KeySet>, quick: bool) -> Result<Record> {
    let start = Instant::now();
    let progress = |step: &str| eprintln!("[{:>4} s] {step}", start.elapsed().as_secs());
    let effort = if quick { Effort::QUICK } else { Effort::FULL };
    let has_own_keys = own_keys.is_some();
    let key_sets = own_keys.map_or_else(KeySet::standard, |keys| vec![keys]);
    let splits: Vec<_> = key_sets.iter().map(KeySet::split).collect();
    let main = &splits[0];

    let mut strategies = Vec::new();
    for entry in ALL {
        progress(&format!("Counting false positives: {}", entry.name()));
        strategies.push(count(entry, &splits)?);
    }

    let timing_rounds = speed::affordable_rounds(effort.timing_rounds, &key_sets[0]);
    progress(&format!("Timing filters, {timing_rounds} rounds"));
    speed::of_filters(main, timing_rounds, &mut strategies)?;
    progress("Timing hashes by key length");
    speed::by_length(effort.timing_rounds, &mut strategies);

    let mut tutorial = None;
    if !has_own_keys {
        progress("Running the tutorial experiment");
        tutorial = Some(tutorial::run(effort.time_per_search)?);
        stress_all(&effort, &mut strategies, progress)?;
    }

    let version = |name: &str| Some((name.to_owned(), crate_version(name)?));
    Ok(Record {
        setting: Setting {
            machine: Machine::detect(),
            simd: Simd::detect().to_string(),
            versions: CRATES.into_iter().filter_map(version).collect(),
            quick,
            own_keys: has_own_keys,
            timing_rounds,
            seconds: start.elapsed().as_secs_f64(),
        },
        key_sets: key_sets.iter().map(KeySet::summary).collect(),
        strategies,
        tutorial,
    })
}

fn config(layout: Layout, capacity: usize, rate: f64) -> Config {
    match layout {
        Layout::Default => Config::new(capacity as u64, rate),
        Layout::Classic => Config::classic(capacity as u64, rate),
    }
}

fn count(entry: &Entry, splits: &[key_set::Split]) -> Result<Figures> {
    let strategy = entry.strategy();
    let on_key_sets = splits.iter().map(|keys| raw_values::study(&strategy, keys));
    Ok(Figures {
        name: entry.name().into(),
        description: entry.description().into(),
        weakness: entry.weakness().map(Into::into),
        is_default: entry.name() == bloom_strategies::DEFAULT,
        is_well_mixed: strategy.is_well_mixed(),
        rates: rates::by_target(&strategy, &splits[0])?,
        fill: rates::by_fill(&strategy, &splits[0])?,
        on_key_sets: on_key_sets.collect::<Result<_>>()?,
        heat_map: avalanche::heat_map(&strategy),
        ..Figures::default()
    })
}

/// Nothing here is timed, so it may share the cores.
fn stress_all(effort: &Effort, strategies: &mut [Figures], progress: impl Fn(&str)) -> Result<()> {
    let threads = std::thread::available_parallelism()?.get().min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?;
    let entries = ALL.iter().zip(strategies);
    for (entry, figures) in entries.filter(|(entry, _)| !entry.is_baseline()) {
        let mut seeds = HASH_SEEDS.map(|seed| seed & entry.max_seed()).to_vec();
        seeds.dedup();
        for seed in seeds {
            progress(&format!("Stress tests: {}, seed {seed:#x}", entry.name()));
            let strategy = entry.with_seed(seed)?;
            figures
                .stress
                .push(pool.install(|| stress(strategy, effort)));
        }
    }
    Ok(())
}

fn stress(strategy: AnyStrategy, effort: &Effort) -> Stress {
    let seed = strategy.seed();
    // The filter's mixer follows any other hash, and leaves avalanche much less to find.
    let flips = effort.avalanche_flips / if strategy.is_well_mixed() { 1 } else { 8 };
    let digester = Digester::new(strategy, KeyRules::default());
    let digest = |keys: &[&[u8]], values: &mut [u64]| {
        let mut digests = vec![Digest::default(); keys.len()];
        digester.digest_many(keys, &mut digests);
        for (value, digest) in values.iter_mut().zip(digests) {
            *value = digest.to_bits();
        }
    };
    let count = |family| collisions::count(family, effort.collision_keys, digest);
    let flip = |length| avalanche::at_length(length, flips, digest);
    let (collisions, avalanche) = rayon::join(
        || families::ALL.par_iter().map(count).collect(),
        || avalanche::LENGTHS.into_par_iter().map(flip).collect(),
    );
    Stress {
        seed,
        avalanche,
        collisions,
    }
}
