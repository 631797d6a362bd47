//! Saving, loading and reading in place.
#![allow(unsafe_code)]
#![cfg(feature = "std")]

mod damage;
mod forged;
mod in_place;
#[cfg(unix)]
mod interrupted;
mod large;
mod ribbon;
mod round_trip;
mod writers;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bloom_core::file::{FileError, Save};
use bloom_core::{
    BloomFilter, Config, CountingFilter, KeySource, MappedFilter, Picked, ScalableFilter,
    StaticFilter, WindowFilter,
};
use bloom_xxhash::Xxh3;
use tempfile::TempDir;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Plain = BloomFilter<Xxh3>;

const PART: usize = 64 << 10;
const HOUR: Duration = Duration::from_secs(3600);

/// In the year 2312, so that the system's clock expires nothing.
const FUTURE: Duration = Duration::from_secs(3_000_000 * HOUR.as_secs());

fn xxh3() -> Xxh3 {
    Xxh3::default()
}

fn map(path: &Path) -> Result<MappedFilter<Xxh3>, FileError> {
    // SAFETY: no test writes into a mapped file during a call, or shortens it.
    unsafe { MappedFilter::open(path, xxh3()) }
}

/// A folder that goes when it is dropped, and a free path in it.
fn scratch() -> Outcome<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("seen.bloom");
    Ok((folder, path))
}

fn names_in(folder: &TempDir) -> Outcome<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

/// A filter that holds `0..keys`.
fn plain(config: Config, keys: u64) -> Outcome<Plain> {
    let mut filter = Plain::with_config(config, xxh3())?;
    filter.extend(0..keys);
    Ok(filter)
}

fn bytes_of(filter: &impl Save) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    filter.contents().write_to(&mut bytes)?;
    Ok(bytes)
}

/// A small file of each kind and layout.
fn samples() -> Outcome<Vec<Vec<u8>>> {
    let mut scalable = ScalableFilter::new(64, 0.01, xxh3())?;
    scalable.try_extend(0..200)?;
    let mut counting = CountingFilter::with_config(Config::exact(100, 3), xxh3())?;
    counting.extend((0..20).chain([7; 20]));
    let mut window = WindowFilter::new(20, 0.01, HOUR, xxh3())?;
    window.set_time(FUTURE)?;
    window.extend(0..20);
    let source = KeySource::fields(Picked::Column, ["a", "b"]);
    Ok(vec![
        bytes_of(&plain(
            Config::new(100, 1e-6)
                .trim()
                .canonical()
                .with_source(source),
            100,
        )?)?,
        bytes_of(&plain(Config::exact(100, 3), 20)?)?,
        bytes_of(&scalable)?,
        bytes_of(&counting)?,
        bytes_of(&window)?,
        bytes_of(&StaticFilter::from_keys(0..20, 0.01, xxh3())?)?,
    ])
}

#[track_caller]
fn assert_says<T>(outcome: Result<T, FileError>, words: &str) {
    let message = outcome.err().expect("it should fail").to_string();
    assert!(message.contains(words), "{message}");
}
