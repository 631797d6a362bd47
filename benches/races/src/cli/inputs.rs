//! The input files. They are streamed: a child's peak memory starts at this program's own.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::thread;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// What the files hold.
pub(crate) struct Inputs {
    /// Lines in `keys.txt`, all distinct, and in `repeats.txt`.
    pub(crate) lines: u64,
    /// The names of `keys.txt` cut into one file for each core.
    pub(crate) parts: Vec<String>,
    /// Lines in `queries.txt`.
    pub(crate) queries: u64,
    /// How many of the queries are in `keys.txt`.
    pub(crate) hits: u64,
    /// Distinct lines in `repeats.txt`.
    pub(crate) distinct: u64,
}

/// Forty hexadecimal digits, like an entry of a list of SHA-1 hashes.
pub(crate) fn key(number: u64) -> String {
    let (high, low): (u32, u128) = Xoshiro256PlusPlus::seed_from_u64(number).random();
    format!("{high:08x}{low:032x}")
}

pub(crate) fn write(folder: &Path, lines: u64) -> io::Result<Inputs> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(u64::MAX);
    write_lines(&folder.join("keys.txt"), 0..lines, key)?;
    write_lines(&folder.join("one.txt"), 0..1, key)?;

    let cores = thread::available_parallelism()?.get() as u64;
    let parts: Vec<_> = (0..cores).map(|part| format!("part{part}.txt")).collect();
    for (part, name) in (0..).zip(&parts) {
        let numbers = lines * part / cores..lines * (part + 1) / cores;
        write_lines(&folder.join(name), numbers, key)?;
    }

    let (queries, mut hits) = (lines / 4, 0);
    write_lines(&folder.join("queries.txt"), 0..queries, |_| {
        let number = random.random_range(0..2 * lines);
        hits += u64::from(number < lines);
        key(number)
    })?;

    let mut distinct = 0;
    write_lines(&folder.join("repeats.txt"), 0..lines, |_| {
        key(new_or_repeated(&mut random, &mut distinct))
    })?;
    Ok(Inputs {
        lines,
        parts,
        queries,
        hits,
        distinct,
    })
}

/// Writes an export of `rows` orders to `orders.csv`, and about half of them to `known.csv`.
/// Returns how many those are.
pub(crate) fn write_orders(folder: &Path, rows: u64) -> io::Result<u64> {
    let line = |row: u64| match row {
        0 => "id,customer,email,placed,total,note".into(),
        _ => order(row),
    };
    let is_known = |row: &u64| *row == 0 || Xoshiro256PlusPlus::seed_from_u64(!row).random();
    write_lines(&folder.join("orders.csv"), 0..=rows, line)?;
    write_lines(&folder.join("known.csv"), (0..=rows).filter(is_known), line)?;
    Ok((1..=rows).filter(is_known).count() as u64)
}

/// A row with fields of uneven length, of which some are quoted and a few hold quotes.
fn order(id: u64) -> String {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(id);
    let (first, last) = (word(random), word(random));
    let customer = match random.random_ratio(1, 3) {
        true => format!("\"{last}, {first}\""),
        false => format!("{first} {last}"),
    };
    let note = match random.random_range(0..20) {
        0 => format!("\"a 5\"\" {}\"", word(random)),
        1..10 => word(random),
        _ => String::new(),
    };
    let (day, total) = (random.random_range(1..29), random.random_range(1..5000));
    format!("{id},{customer},{first}{id}@example.com,2024-05-{day:02},{total}.50,{note}")
}

/// Writes `rows` events to `events.jsonl`, and returns how many distinct URLs they have.
pub(crate) fn write_events(folder: &Path, rows: u64) -> io::Result<u64> {
    let (mut random, mut distinct) = (Xoshiro256PlusPlus::seed_from_u64(0), 0);
    write_lines(&folder.join("events.jsonl"), 0..rows, |id| {
        let page = new_or_repeated(&mut random, &mut distinct);
        let path = word(&mut Xoshiro256PlusPlus::seed_from_u64(page));
        let [user, tag, title] = [(); 3].map(|()| word(&mut random));
        let meta = format!(r#"{{"status":200,"url":"https://example.com/{path}/{page}"}}"#);
        format!(
            r#"{{"id":{id},"user":"{user}","tags":["{tag}","web"],"meta":{meta},"title":"A \"{title}\" page"}}"#
        )
    })?;
    Ok(distinct)
}

/// Cuts the file `name` into gzipped shards of whole lines, and returns their names.
pub(crate) fn cut_and_gzip(folder: &Path, name: &str, count: u32) -> anyhow::Result<Vec<String>> {
    let mut split = Command::new("split");
    split.args([
        "-d",
        &format!("--number=l/{count}"),
        "--filter=gzip >$FILE.gz",
        name,
        "shard",
    ]);
    crate::process::time(split.current_dir(folder))?;
    Ok((0..count)
        .map(|shard| format!("shard{shard:02}.gz"))
        .collect())
}

/// Half of the time one of the `distinct` numbers so far, and otherwise the next.
fn new_or_repeated(random: &mut Xoshiro256PlusPlus, distinct: &mut u64) -> u64 {
    if *distinct > 0 && random.random() {
        return random.random_range(0..*distinct);
    }
    *distinct += 1;
    *distinct - 1
}

fn word(random: &mut Xoshiro256PlusPlus) -> String {
    let length = random.random_range(3..12);
    (0..length)
        .map(|_| random.random_range('a'..='z'))
        .collect()
}

fn write_lines(
    path: &Path,
    numbers: impl Iterator<Item = u64>,
    line: impl FnMut(u64) -> String,
) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    for line in numbers.map(line) {
        writeln!(file, "{line}")?;
    }
    // Otherwise the write-back would compete with the first commands.
    file.into_inner()?.sync_all()
}
