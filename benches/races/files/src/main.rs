//! Times saving, loading and mapping, and writes the figures of `docs/files.md`.
//!
//! `--quick` uses small filters, to show that everything runs.

mod child;
mod lookups;
mod process;
mod transfers;

use std::path::PathBuf;
use std::{env, fs};

use bench_kit::{Machine, docs_dir, workspace_dir, write_section};
use bloom_core::{BloomFilter, Config, ScalableFilter};
use bloom_xxhash::Xxh3;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Plain = BloomFilter<Xxh3>;

const ROUNDS: usize = 9;

/// A saved filter that holds `0..keys`.
struct Subject {
    path: PathBuf,
    keys: u64,
    label: String,
}

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => measure(1),
        ["--quick"] => measure(1_000),
        ["--child", task, path] => child::act(task, path.as_ref()),
        _ => Err("usage: race-files [--quick]".into()),
    }
}

fn measure(shrink: u64) -> Outcome {
    // The system's temporary folder may be in memory, where a sync is free.
    let target = workspace_dir().join("target");
    fs::create_dir_all(&target)?;
    let folder = tempfile::tempdir_in(target)?;
    let subject = |name: &str, keys: u64, bytes: u64| Subject {
        path: folder.path().join(keys.to_string()),
        keys,
        label: format!("{name}, {}", bench_kit::bytes(bytes)),
    };

    let mut plain = Vec::new();
    for keys in [10_000, 4_000_000, 100_000_000, 800_000_000].map(|keys| keys / shrink) {
        let mut filter = Plain::with_config(Config::new(keys, 0.01), Xxh3::default())?;
        filter.extend(0..keys);
        plain.push(subject("Plain", keys, filter.shape().byte_count()));
        filter.save(&plain[plain.len() - 1].path)?;
    }
    let keys = 30_000_000 / shrink;
    let mut filter = ScalableFilter::new(keys / 30, 1e-9, Xxh3::default())?;
    filter.try_extend(0..keys)?;
    let name = format!("Scalable, {} stages", filter.stage_count());
    let scalable = subject(&name, keys, filter.stats().byte_count);
    filter.save(&scalable.path)?;
    drop(filter);

    let largest = &plain[plain.len() - 1];
    let text = [
        format!(
            "Measured on {}. Medians of {ROUNDS} interleaved rounds.",
            Machine::detect()
        ),
        transfers::table(&plain, &folder.path().join("scratch"))?.to_string(),
        process::table(largest, &scalable).to_string(),
        lookups::table(&plain)?.to_string(),
    ];
    let text = text.map(|part| part.trim().to_owned()).join("\n\n");
    println!("{text}");
    Ok(write_section(docs_dir().join("files.md"), "speed", &text)?)
}
