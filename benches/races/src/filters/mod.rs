//! Our filters beside Boost.Bloom and the fastest Rust libraries, at the vector level in use.
//!
//! A row's title has its field, its keys and its operation: `plain, 200M u64, lookup`.

#[cfg(boost)]
mod boost;
mod chart;
mod fields;
mod heat;
mod keys;
mod ours;
mod peers;
mod summary;

/// Stands in when the build was not pointed to Boost's headers.
#[cfg(not(boost))]
mod boost {
    pub(super) fn entries<K>(_: super::Size) -> Vec<super::heat::Entry<K>> {
        Vec::new()
    }

    pub(super) fn version() -> Option<String> {
        None
    }
}

use std::{env, hint::black_box, panic, process::Command, thread};

use anyhow::{Result, ensure};
use bench_kit::{keys::integers, seconds};
use bloom_core::{BloomFilter, Simd};
use bloom_xxhash::Xxh3;

use self::{fields::Field, heat::Size, keys::Keys};
use crate::{Race, Row};

const WORDS: &str = "words";
const URLS: &str = "URLs";
const INTEGERS: [(&str, usize); 3] = [
    ("100k u64", 100_000),
    ("4M u64", 4_000_000),
    ("200M u64", 200_000_000),
];
const ACCENTED: &str = "accented";
const CYRILLIC: &str = "Cyrillic";
const STRUCTS: &str = "structs";

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let has_huge_pages = env::var("GLIBC_TUNABLES").is_ok_and(|list| list.contains("hugetlb=1"));
    if boost::version().is_none() || !has_huge_pages {
        let warning = "the peers lack Boost or huge pages: use benches/races/run filters";
        ensure!(!race.options.write, warning);
        eprintln!("{warning}");
    }

    // The race of two threads pins its thread to one core. Threads and processes would inherit that.
    let timed = thread::scope(|scope| scope.spawn(|| time_all(race)).join());
    timed.unwrap_or_else(|cause| panic::resume_unwind(cause))?;
    summary::publish(race)?;
    if race.options.write && summary::is_best_level() {
        Simd::available().skip(1).try_for_each(run_again_at)?;
    }
    Ok(())
}

fn time_all(race: &mut Race) -> Result<()> {
    let limit = race.size(usize::MAX, 20_000);
    let mut on_words = fields::all();
    on_words.push(fields::ignoring_case());
    heats(race, WORDS, on_words, || keys::english(limit))?;
    heats(race, URLS, fields::all(), || keys::links(limit))?;
    let [few, more, most] = INTEGERS;
    for ((name, count), fields) in [
        (few, fields::all()),
        (more, fields::all()),
        (most, fields::headline()),
    ] {
        heats(race, name, fields, || keys::numbers(count.min(limit)))?;
    }
    heats(race, ACCENTED, vec![fields::ignoring_case()], || {
        keys::accented(limit)
    })?;
    heats(race, CYRILLIC, vec![fields::ignoring_case()], || {
        keys::cyrillic(limit)
    })?;
    heats(race, STRUCTS, vec![fields::structs()], || {
        keys::visits(limit)
    })?;
    is_full(race, more.1.min(limit) as u64)?;
    memory_limit(race)
}

/// A process keeps the level that it started with, so each lower one gets its own.
fn run_again_at(level: Simd) -> Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1));
    let status = command.env("BLOOM_SIMD", level.to_string()).status()?;
    ensure!(status.success(), "the race at the level {level} failed");
    Ok(())
}

/// Races each of `fields` that is wanted on one set of keys.
fn heats<K: Copy>(
    race: &mut Race,
    key_set: &str,
    mut fields: Vec<Field<K>>,
    generate: impl FnOnce() -> Keys<K>,
) -> Result<()> {
    let heat = |field: &Field<K>| heat_name(field.name, key_set);
    fields.retain(|field| {
        heat::titles(&heat(field))
            .iter()
            .any(|title| race.wants(title))
    });
    if race.options.write && !summary::is_best_level() {
        // The largest filter waits for memory at any level, and takes most of the time.
        fields.retain(|field| field.name == summary::AT_EVERY_LEVEL && key_set != INTEGERS[2].0);
    }
    if fields.is_empty() {
        return Ok(());
    }
    let keys = generate();
    fields.iter().try_for_each(|field| {
        let size = Size {
            count: keys.inserted.len(),
            rate: field.rate,
        };
        heat::run(race, &heat(field), size, &keys, (field.entries)(size))
    })
}

fn heat_name(field: &str, key_set: &str) -> String {
    format!("{field}, {key_set}")
}

/// What a loop pays that asks after every insert whether the filter is full.
fn is_full(race: &mut Race, capacity: u64) -> Result<()> {
    const CALLS: u64 = 100;
    let mut row = Row::new("insert and is_full", "ns a call");
    for percent in [50, 100, 110] {
        let mut filter = BloomFilter::new(capacity, 0.01, Xxh3::default())?;
        let mut keys = 0..;
        row = row.ours(&format!("at {percent}% of capacity"), move || {
            let missing = (capacity * percent / 100).saturating_sub(keys.start);
            filter.extend(keys.by_ref().take(missing as usize));
            let (time, ()) = seconds(|| {
                for key in keys.by_ref().take(CALLS as usize) {
                    filter.insert(&key);
                    black_box(filter.is_full());
                }
            });
            Ok(time * 1e9 / CALLS as f64)
        });
    }
    race.time(row)
}

/// How fast one core reads cache lines at random: about the floor under a lookup in a huge filter.
fn memory_limit(race: &mut Race) -> Result<()> {
    const TITLE: &str = "memory, a random line of 256 MiB";
    if !race.wants(TITLE) {
        return Ok(());
    }
    let memory = vec![1u8; race.size(256 << 20, 1 << 20)];
    let places = integers(memory.len() / 64, 1).into_iter();
    let places = Vec::from_iter(places.map(|random| random as usize % memory.len()));
    race.time(Row::new(TITLE, "ns").peer("plain reads", || {
        let read = |&place: &usize| usize::from(memory[place]);
        let (time, sum) = seconds(|| places.iter().map(read).sum::<usize>());
        ensure!(sum == places.len(), "the reads gave {sum}");
        Ok(time * 1e9 / places.len() as f64)
    }))
}
