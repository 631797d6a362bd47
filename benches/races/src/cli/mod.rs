//! The `bloom` command beside `poppy`, DCSO's `bloom`, `huniq`, `sort -u` and `jq`.

mod inputs;

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    ops::RangeInclusive,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use bench_kit::thousands;

use crate::{Race, Row, Turn, process};

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let scratch = race.scratch()?;
    let folder = scratch.path();
    let inputs = inputs::write(folder, race.size(4_000_000, 20_000))?;
    let (bloom, dcso) = (process::ours("bloom")?, process::peer("DCSO_BLOOM")?);
    let (poppy, huniq) = (process::peer("POPPY")?, process::peer("HUNIQ")?);
    let lines = inputs.lines;

    // Later rows check the filters that this one builds.
    let build = |program: &Path, filter: &str, words: &str| {
        if folder.join(filter).exists() {
            fs::remove_file(folder.join(filter))?;
        }
        command(folder, program, words, &(0..=0))
    };
    let in_parts = format!("-j 0 create -O 2 -p 0.001 b.pop {}", inputs.parts.join(" "));
    let with_capacity = format!("build b.bloom keys.txt --rate 0.001 --capacity {lines}");
    let sized = format!("create -p 0.001 -n {lines} a.dcso < keys.txt");
    race.time(
        row(format!("Build from {} lines", thousands(lines)))
            .ours("`bloom`", || {
                build(&bloom, "a.bloom", "build a.bloom keys.txt --rate 0.001")
            })
            .ours("`bloom`, given the capacity", || {
                build(&bloom, "b.bloom", &with_capacity)
            })
            .peer("`poppy`", || build(&poppy, "b.pop", &in_parts))
            .peer("DCSO's `bloom`", || build(&dcso, "a.dcso", &sized)),
    )?;

    let hits = inputs.hits..=inputs.hits + inputs.queries / 100;
    let check = |program, words| command(folder, program, words, &hits);
    race.time(
        row(format!("Check {} lines", thousands(inputs.queries)))
            .ours("`bloom`", || check(&bloom, "check a.bloom queries.txt"))
            .peer("`poppy`", || check(&poppy, "check b.pop queries.txt"))
            .peer("DCSO's `bloom`", || {
                check(&dcso, "check a.dcso < queries.txt")
            }),
    )?;

    let check = |program, words| command(folder, program, words, &(1..=1));
    race.time(
        Row::new("Check one key", "ms")
            .rounds(15)
            .ours("`bloom`", || check(&bloom, "check a.bloom one.txt"))
            .peer("`poppy`", || check(&poppy, "check b.pop one.txt"))
            .peer("DCSO's `bloom`", || check(&dcso, "check a.dcso < one.txt")),
    )?;

    // At a rate of 1e-9, one run in a few hundred may drop a line.
    let distinct = inputs.distinct - 1..=inputs.distinct;
    let dedup = |program, words| command(folder, program, words, &distinct);
    let huniq = || dedup(&huniq, "< repeats.txt");
    race.time(
        row(format!("De-duplicate {} lines", thousands(lines)))
            .ours("`bloom`", || dedup(&bloom, "dedup repeats.txt"))
            .peer("`huniq`", huniq),
    )?;

    let distinct = inputs.distinct..=inputs.distinct;
    let dedup = |program, words| command(folder, program, words, &distinct);
    race.time(
        row("The same, exactly".into())
            .ours("`bloom`", || dedup(&bloom, "dedup --exact repeats.txt"))
            .peer("`huniq`", huniq)
            .peer("`sort -u`", || {
                dedup(Path::new("sort"), "-u -S 25% repeats.txt")
            }),
    )?;

    csv_column(race, folder, &bloom)?;
    json_field(race, folder, &bloom)?;
    shards(race, folder, &bloom)
}

fn row<'a>(title: String) -> Row<'a> {
    Row::new(title, "ms").rounds(3).headline(true)
}

/// The yardstick is the same file with each line as a key, of which the same ones are printed.
fn csv_column(race: &mut Race, folder: &Path, bloom: &Path) -> Result<()> {
    let rows = race.size(2_000_000, 10_000);
    let title = format!("Check {} CSV rows by column", thousands(rows));
    if !race.wants(&title) {
        return Ok(());
    }
    let known = inputs::write_orders(folder, rows)?;
    for words in [
        "rows.bloom known.csv",
        "emails.bloom known.csv --column email",
    ] {
        command(folder, bloom, &format!("build {words}"), &(0..=0))?;
    }
    let check = |words| command(folder, bloom, words, &(known..=known + rows / 100));
    race.time(
        row(title)
            .rounds(7)
            .ours("`bloom`", || {
                check("check emails.bloom orders.csv --column email")
            })
            .peer("`bloom`, by line", || check("check rows.bloom orders.csv")),
    )
}

/// The pipeline prints only the field, which is less work than printing the line.
fn json_field(race: &mut Race, folder: &Path, bloom: &Path) -> Result<()> {
    let rows = race.size(500_000, 5_000);
    let title = format!("De-duplicate {} JSON lines by field", thousands(rows));
    if !race.wants(&title) {
        return Ok(());
    }
    let distinct = inputs::write_events(folder, rows)?;
    fs::write(
        folder.join("jq.sh"),
        "jq -r .meta.url events.jsonl | awk '!seen[$0]++'",
    )?;
    let dedup = |program, words| command(folder, program, words, &(distinct - 1..=distinct));
    race.time(
        row(title)
            .ours("`bloom`", || {
                dedup(bloom, "dedup events.jsonl --json-field meta.url")
            })
            .peer("`jq` and `awk`", || dedup(Path::new("sh"), "jq.sh")),
    )
}

/// The yardstick is the same command on one thread.
fn shards(race: &mut Race, folder: &Path, bloom: &Path) -> Result<()> {
    let titles = ["Build from", "Check", "De-duplicate"]
        .map(|verb| format!("{verb} gzipped shards on two threads"));
    if !titles.iter().any(|title| race.wants(title)) {
        return Ok(());
    }
    let rows = race.size(2_000_000, 5_000);
    let distinct = inputs::write_events(folder, rows)?;
    let shards = inputs::cut_and_gzip(folder, "events.jsonl", 8)?.join(" ");
    let run = |words: &str, threads: u32, expected: &RangeInclusive<u64>| {
        let words = format!("{words} {shards} --json-field meta.url --threads {threads}");
        command(folder, bloom, &words, expected)
    };
    let build = "build urls.bloom --force";
    run(build, 2, &(0..=0))?;
    let jobs = [
        (build, 0..=0),
        ("check urls.bloom", rows..=rows),
        ("dedup", distinct - 1..=distinct),
    ];
    for (title, (words, expected)) in titles.into_iter().zip(jobs) {
        race.time(
            row(title)
                .ours("`bloom`", || run(words, 2, &expected))
                .peer("one thread", || run(words, 1, &expected)),
        )?;
    }
    Ok(())
}

/// Times `program` with `words`, which may end in `< FILE`, and checks how many lines it prints.
fn command(
    folder: &Path,
    program: &Path,
    words: &str,
    expected: &RangeInclusive<u64>,
) -> Result<Turn> {
    let (arguments, stdin) = match words.split_once("< ") {
        Some((arguments, name)) => (arguments, File::open(folder.join(name))?.into()),
        None => (words, Stdio::null()),
    };
    let stdout = folder.join("stdout");
    let turn = process::time(
        Command::new(program)
            .args(arguments.split_whitespace())
            .current_dir(folder)
            .env("LC_ALL", "C")
            .stdin(stdin)
            .stdout(File::create(&stdout)?),
    )?;
    let printed = BufReader::new(File::open(stdout)?).split(b'\n').count() as u64;
    ensure!(
        expected.contains(&printed),
        "printed {printed} lines, not {expected:?}"
    );
    Ok(turn)
}
