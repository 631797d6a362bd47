//! Saving, loading and mapping, beside plain writes and reads of as many bytes.

use std::{
    fs::{self, File},
    io::Write,
};

use anyhow::{Result, ensure};
use bench_kit::{bytes, keys, seconds};
use bloom_core::{BloomFilter, FileFilter, MappedFilter, file};
use bloom_xxhash::Xxh3;

use crate::{Race, Row};

pub(crate) fn run(race: &mut Race) -> Result<()> {
    for count in [10_000, race.size(100_000_000, 100_000)] {
        one_size(race, count)?;
    }
    Ok(())
}

fn one_size(race: &mut Race, count: u64) -> Result<()> {
    let scratch = race.scratch()?;
    let [path, copy] = ["filter", "copy"].map(|name| scratch.path().join(name));
    let mut filter = BloomFilter::new(count, 0.01, Xxh3::default())?;
    filter.extend(0..count);
    filter.save(&path)?;
    let content = fs::read(&path)?;
    let size = bytes(content.len() as u64);
    let is_large = count > 10_000;
    let row = |title: String, unit| Row::new(title, unit).rounds(if is_large { 7 } else { 51 });

    let write = || {
        let mut file = File::create(&copy)?;
        file.write_all(&content)?;
        file.sync_all()
    };
    race.time(
        row(format!("Save {size}"), "ms")
            .headline(true)
            .ours("`save`", || millis(|| filter.save(&path)))
            .peer("write and sync", || millis(write)),
    )?;
    let (unit, scale) = if is_large { ("ms", 1.0) } else { ("µs", 1e3) };
    race.time(
        row(format!("Load {size}"), unit)
            .headline(true)
            .ours("`load`", || {
                Ok(scale * millis(|| BloomFilter::load(&path, Xxh3::default()))?)
            })
            .ours("`verify`", || Ok(scale * millis(|| file::verify(&path))?))
            .peer("`fs::read`", || Ok(scale * millis(|| fs::read(&path))?)),
    )?;

    let open = || FileFilter::open(&path, Xxh3::default());
    #[allow(unsafe_code)]
    // SAFETY: nothing else knows of the file, and it is not saved again.
    let map = || unsafe { MappedFilter::open(&path, Xxh3::default()) };
    race.time(
        row(format!("Open {size} and look up one key"), "µs")
            .headline(is_large)
            .ours(
                "`FileFilter`",
                || Ok(1e3 * millis(|| open()?.contains(&7))?),
            )
            .ours("`MappedFilter`", || {
                Ok(1e3 * millis(|| map()?.contains(&7))?)
            }),
    )?;

    let mut wanted = keys::integers(race.size(1_000_000, 1_000), 1);
    wanted.iter_mut().for_each(|key| *key %= 2 * count);
    let mut expected = vec![false; wanted.len()];
    filter.contains_many(&wanted, &mut expected);
    let batch = |look_up: &dyn Fn(&mut [bool]) -> Result<()>| {
        let mut answers = vec![false; wanted.len()];
        let time = millis(|| look_up(&mut answers))?;
        ensure!(answers == expected, "the answers differ");
        Ok(time * 1e6 / wanted.len() as f64)
    };
    let (opened, mapped) = (open()?, map()?);
    race.time(
        row(format!("Batch lookups in {size}"), "ns a key")
            .ours("`FileFilter`", || {
                batch(&|out| Ok(opened.contains_many(&wanted, out)?))
            })
            .ours("`FileFilter`, first use", || {
                batch(&|out| Ok(open()?.contains_many(&wanted, out)?))
            })
            .ours("`MappedFilter`", || {
                batch(&|out| Ok(mapped.contains_many(&wanted, out)?))
            })
            .ours("`MappedFilter`, first use", || {
                batch(&|out| Ok(map()?.contains_many(&wanted, out)?))
            })
            .peer("loaded", || {
                batch(&|out| {
                    filter.contains_many(&wanted, out);
                    Ok(())
                })
            }),
    )
}

/// Freeing what `work` returns is not timed.
fn millis<T, E: Into<anyhow::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<f64> {
    let (time, outcome) = seconds(work);
    outcome.map(|_| time * 1e3).map_err(Into::into)
}
