//! Runs every experiment on every strategy.

mod avalanche;
mod collisions;
mod families;
mod independence;
mod key_set;
mod rates;
mod raw_values;
mod speed;
mod tutorial;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bench_kit::{Machine, crate_version, level_name};
use bloom_core::{Config, Digest, Digester, HashStrategy, KeyRules, Simd};
use rayon::prelude::*;

use self::key_set::KeySet;
pub(crate) use self::key_set::read_keys;
pub(crate) use self::speed::Timed;
use crate::contender::{Contender, SEEDS, Strategy};
use crate::record::{Avalanche, Figures, Layout, Record, Setting, Stress};

/// Seeds every generator of keys, so that only timings differ between runs.
const SEED: u64 = 1;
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

/// How hard to look.
struct Effort {
    /// The most keys in each set that is not the user's.
    keys: usize,
    seeds: usize,
    heat_map_batches: usize,
    timing_rounds: usize,
    time_per_search: Duration,
    /// Key bits flipped at each length, for a strategy that filters use unmixed.
    avalanche_flips: usize,
    collision_keys: usize,
    independence_batches: usize,
}

impl Effort {
    const FULL: Self = Self {
        keys: usize::MAX,
        seeds: SEEDS.len(),
        heat_map_batches: 400,
        timing_rounds: 41,
        time_per_search: Duration::from_secs(1),
        avalanche_flips: 8_000_000,
        collision_keys: 20_000_000,
        independence_batches: 64,
    };
    const QUICK: Self = Self {
        keys: 50_000,
        seeds: 1,
        heat_map_batches: 40,
        timing_rounds: 3,
        time_per_search: Duration::from_millis(50),
        avalanche_flips: 100_000,
        collision_keys: 200_000,
        independence_batches: 1,
    };
}

/// With `own_keys`, leaves out the tutorial and the stress tests of our own strategies, which do not
/// depend on the keys.
pub(crate) fn everything(
    contenders: &[Contender],
    own_keys: Option<KeySet>,
    quick: bool,
) -> Result<Record> {
    let start = Instant::now();
    let progress = |step: &str| eprintln!("[{:>4} s] {step}", start.elapsed().as_secs());
    if cfg!(debug_assertions) {
        progress("This is a debug build, which is very slow: build with `--release`");
    }
    let effort = if quick { Effort::QUICK } else { Effort::FULL };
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

    let mut strategies = Vec::new();
    for contender in contenders {
        let name = &contender.about.name;
        progress(&format!(
            "Counting false positives and flipping bits: {name}"
        ));
        let figures = count(contender, &splits, &effort, &pool);
        strategies.push(figures.with_context(|| format!("cannot measure {name}"))?);
    }

    let timing_rounds = speed::affordable_rounds(effort.timing_rounds, &key_sets[0]);
    progress(&format!("Timing filters, {timing_rounds} rounds"));
    speed::of_filters(contenders, &splits[0], timing_rounds, &mut strategies)?;
    progress("Timing hashes by key length");
    speed::by_length(contenders, effort.timing_rounds, &mut strategies);

    let mut tutorial = None;
    if !has_own_keys {
        progress("Running the tutorial experiment");
        tutorial = Some(tutorial::run(effort.time_per_search)?);
    }

    for (Contender { about, seeded, .. }, figures) in contenders.iter().zip(&mut strategies) {
        if about.weakness.is_some() || has_own_keys && !about.is_users {
            continue;
        }
        for strategy in seeded.iter().take(effort.seeds) {
            progress(&format!(
                "Stress tests: {}, seed {:#x}",
                about.name,
                strategy.seed()
            ));
            figures
                .stress
                .push(pool.install(|| stress(strategy, &effort)));
        }
    }

    // A user's program has a lock file of its own, with versions that we cannot see.
    let has_our_versions = contenders.iter().all(|one| !one.about.is_users);
    let version = |name: &str| Some((name.to_owned(), crate_version(name)?));
    let crates = CRATES.into_iter().filter(|_| has_our_versions);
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

/// A filter refuses a rate that the strategy's hash is too narrow for. It then gets the size that a
/// 64-bit hash would need, so that the report can show what comes of that.
fn config(
    layout: Layout,
    capacity: usize,
    rate: f64,
    strategy: &impl HashStrategy,
) -> Result<Config> {
    let config = match layout {
        Layout::Default => Config::new(capacity as u64, rate),
        Layout::Classic => Config::classic(capacity as u64, rate),
    };
    let (wide, fitted) = (config.shape()?, config.for_strategy(strategy));
    Ok(match fitted.shape() {
        Ok(_) => fitted,
        Err(_) => Config::exact(wide.bit_count(), wide.hash_count()),
    })
}

fn count(
    contender: &Contender,
    splits: &[key_set::Split],
    effort: &Effort,
    pool: &rayon::ThreadPool,
) -> Result<Figures> {
    let strategy = contender.strategy();
    raw_values::ensure_batches_agree(strategy, &splits[0].inserted)?;
    let (on_key_sets, independence) = pool.join(
        || {
            splits
                .par_iter()
                .map(|keys| raw_values::study(strategy, keys))
                .collect::<Result<_>>()
        },
        || independence::study(strategy, effort.independence_batches),
    );
    Ok(Figures {
        about: contender.about.clone(),
        is_well_mixed: strategy.is_well_mixed(),
        rates: rates::by_target(strategy, &splits[0])?,
        fill: rates::by_fill(strategy, &splits[0])?,
        on_key_sets: on_key_sets?,
        heat_map: avalanche::heat_map(strategy, effort.heat_map_batches),
        independence,
        ..Figures::default()
    })
}

fn stress(strategy: &Strategy, effort: &Effort) -> Stress {
    let seed = strategy.seed();
    // The filter's mixer follows any other hash, and leaves avalanche much less to find.
    let flips = effort.avalanche_flips / if strategy.is_well_mixed() { 1 } else { 8 };
    let digester = Digester::new(strategy.clone(), KeyRules::default());
    let digest = |keys: &[&[u8]], values: &mut [u64]| {
        let mut digests = vec![Digest::default(); keys.len()];
        digester.digest_many(keys, &mut digests);
        for (value, digest) in values.iter_mut().zip(digests) {
            *value = digest.to_bits();
        }
    };
    let count = |family| collisions::count(family, effort.collision_keys, digest);
    let flip = |length| avalanche::at_length(length, flips, digest);
    let by_risk =
        |a: &Avalanche, b: &Avalanche| a.share_of_tolerance().total_cmp(&b.share_of_tolerance());
    let (collisions, avalanche) = rayon::join(
        || families::ALL.par_iter().map(count).collect(),
        || avalanche::LENGTHS.into_par_iter().map(flip).max_by(by_risk),
    );
    Stress {
        seed,
        avalanche: avalanche.expect("there are lengths"),
        collisions,
    }
}
