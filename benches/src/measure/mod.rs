//! Runs every experiment on every strategy.

mod avalanche;
mod effort;
mod independence;
mod key_set;
mod rates;
mod raw_values;
mod speed;
mod stress;
mod tutorial;

use std::time::Instant;

use anyhow::{Context, Result};
use bench_kit::{Machine, crate_version, level_name};
use bloom_core::Simd;
use rayon::prelude::*;

use self::effort::Effort;
pub(crate) use self::key_set::KeySet;
pub(crate) use self::speed::Timed;
pub(crate) use self::tutorial::Stopwatch;
use crate::contender::Contender;
use crate::record::{Figures, Record, Setting};

/// Each counts collisions in a few hundred megabytes.
const MAX_THREADS: usize = 4;
/// What is measured, and the word list.
const CRATES: [&str; 6] = [
    "bloom-core",
    "twox-hash",
    "rapidhash",
    "murmur3",
    "fnv",
    "dictionary2",
];

/// A user's run leaves out the tutorial. With `own_keys`, it also leaves out the stress tests of our
/// own strategies, which do not depend on the keys.
pub(crate) fn everything(
    contenders: &[Contender],
    own_keys: Option<KeySet>,
    quick: bool,
    criterion: Option<Stopwatch>,
) -> Result<Record> {
    let start = Instant::now();
    let progress = |step: &str| eprintln!("[{:>4} s] {step}", start.elapsed().as_secs());
    if cfg!(debug_assertions) {
        progress("This is a debug build, which is very slow: build with `--release`");
    }
    let effort = if quick { Effort::QUICK } else { Effort::FULL };
    let has_users_strategy = contenders.iter().any(|one| one.about.is_users);
    let has_own_keys = own_keys.is_some();
    let key_sets: Vec<_> = own_keys
        .into_iter()
        .chain(KeySet::standard(effort.keys))
        .collect();
    let splits: Vec<_> = key_sets.iter().map(KeySet::split).collect();
    // Only what is not timed may share the cores.
    let threads = std::thread::available_parallelism()?.get().min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?;

    progress("Counting false positives and flipping bits");
    let mut strategies = Vec::new();
    for contender in contenders {
        let figures = count(contender, &splits, &effort, &pool);
        strategies
            .push(figures.with_context(|| format!("cannot measure {}", contender.about.name))?);
    }

    let timing_rounds = speed::affordable_rounds(effort.timing_rounds, &key_sets[0]);
    progress(&format!("Timing filters, {timing_rounds} rounds"));
    speed::of_filters(contenders, &splits[0], timing_rounds, &mut strategies)?;
    progress("Timing hashes by key length");
    speed::by_length(contenders, effort.timing_rounds, &mut strategies);

    let mut tutorial = None;
    if !has_own_keys && !has_users_strategy {
        progress("Running the tutorial experiment");
        tutorial = Some(tutorial::run(effort.time_per_search, criterion)?);
    }

    for (contender, figures) in contenders.iter().zip(&mut strategies) {
        let about = &contender.about;
        if about.weakness.is_some() || has_own_keys && !about.is_users {
            continue;
        }
        progress(&format!("Stress tests: {}", about.name));
        let seeded = contender.seeded.par_iter().take(effort.seeds).enumerate();
        let test = |(place, strategy)| stress::run(strategy, &effort.for_seed(place));
        figures.stress = pool.install(|| seeded.map(test).collect());
        figures.dead_seed = stress::dead_seed(contender.strategy(), &contender.reseeded);
    }

    // A user's program has a lock file of its own, with versions that we cannot see.
    let version = |name: &str| Some((name.to_owned(), crate_version(name)?));
    let crates = CRATES.into_iter().filter(|_| !has_users_strategy);
    Ok(Record {
        setting: Setting {
            machine: Machine::detect(),
            simd: level_name(Simd::detect()).to_string(),
            versions: crates.filter_map(version).collect(),
            quick,
            is_debug_build: cfg!(debug_assertions),
            own_keys: has_own_keys,
            timing_rounds,
            seconds: start.elapsed().as_secs_f64(),
        },
        key_sets: key_sets.iter().map(KeySet::summary).collect(),
        strategies,
        tutorial,
    })
}

fn count(
    contender: &Contender,
    splits: &[key_set::Split],
    effort: &Effort,
    pool: &rayon::ThreadPool,
) -> Result<Figures> {
    let strategy = contender.strategy();
    let hash_bits = strategy.hash_bits().clamp(1, u64::BITS);
    let (on_key_sets, independence) = pool.join(
        || {
            splits
                .par_iter()
                .map(|keys| raw_values::study(strategy, hash_bits, keys))
                .collect::<Result<_>>()
        },
        || independence::study(strategy, hash_bits, effort.independence_batches),
    );
    Ok(Figures {
        about: contender.about.clone(),
        hash_bits,
        is_well_mixed: strategy.is_well_mixed(),
        rates: rates::by_target(strategy, &splits[0])?,
        fill: rates::by_fill(strategy, &splits[0])?,
        on_key_sets: on_key_sets?,
        heat_map: avalanche::heat_map(strategy, hash_bits, effort.heat_map_batches),
        independence,
        ..Figures::default()
    })
}
