//! De-duplication by shared runs of words, beside `dolma`'s de-duplicator.

mod shards;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use bench_kit::thousands;

use crate::{Race, Row, process};

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let scratch = race.scratch()?;
    let folder = scratch.path();
    let shards = shards::write(folder, race.size(4_000, 20))?;
    let words = shards.documents * shards::WORDS_PER_DOCUMENT;
    let (bloom, python) = (process::ours("bloom")?, process::peer("DOLMA_PYTHON")?);
    let ensure_right = |kept: u64| {
        let expected = shards.originals;
        ensure!(kept == expected, "kept {kept} documents, not {expected}");
        Ok(())
    };

    let ours = |rate: &str, threads: &str| {
        let output = folder.join("kept.jsonl");
        let usage = process::measure(
            Command::new(&bloom)
                .args("dedup --json-field text --ngram 13 --overlap 0.8".split(' '))
                .args(["--rate", rate, "--threads", threads])
                .args(&shards.names)
                .current_dir(folder)
                .stdout(File::create(&output)?),
        )?;
        ensure_right(count_lines(&output, |_| true)?).map(|()| usage)
    };
    let dolma = |rate: &str| {
        let usage = process::measure(
            Command::new(&python)
                .args(["-c", include_str!("run_dolma.py"), &words.to_string(), rate])
                .current_dir(folder),
        )?;
        let mut kept = 0;
        for marks in fs::read_dir(folder.join("attributes/marks"))? {
            kept += count_lines(&marks?.path(), |line| line.contains(r#""repeat":[]"#))?;
        }
        for made in ["attributes", "dolma"] {
            fs::remove_dir_all(folder.join(made))?;
        }
        ensure_right(kept).map(|()| usage)
    };

    for (title, rate) in [
        (
            format!("De-duplicate {} words by overlap", thousands(words)),
            "1e-6",
        ),
        ("The same at a rate of 1%".into(), "0.01"),
    ] {
        race.time(
            (Row::new(title, "ms of CPU").rounds(3).headline(true))
                .ours("`bloom`", || Ok(ours(rate, "1")?.cpu()))
                .peer("`dolma`", || Ok(dolma(rate)?.cpu())),
        )?;
    }
    race.time(
        (Row::new("Overlap on two threads", "ms").headline(true))
            .ours("`bloom`", || Ok(ours("1e-6", "2")?.elapsed()))
            .peer("one thread", || Ok(ours("1e-6", "1")?.elapsed())),
    )
}

fn count_lines(path: &Path, counts: impl Fn(&str) -> bool) -> Result<u64> {
    let mut lines = BufReader::new(File::open(path)?).lines();
    lines.try_fold(0, |count, line| Ok(count + u64::from(counts(&line?))))
}
