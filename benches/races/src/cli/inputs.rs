//! The input files. They are streamed: a child's peak memory starts at this program's own.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::thread;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// What the files hold.
pub(crate) struct Inputs {
    /// Lines in `keys.txt`, all distinct, and in `repeats.txt`.
    pub(crate) lines: u64,
    /// The names of `keys.txt` cut into one file for each core.
    pub(crate) parts: Vec<String>,
    /// Lines in `queries.txt`, and rows in `queries.csv`.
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
    let mut same_random = random.clone();
    write_lines(&folder.join("queries.txt"), 0..queries, |_| {
        let number = random.random_range(0..2 * lines);
        hits += u64::from(number < lines);
        key(number)
    })?;
    write_lines(
        &folder.join("queries.csv"),
        0..queries + 1,
        |row| match row {
            0 => "id,name,hash,country".into(),
            _ => {
                let key = key(same_random.random_range(0..2 * lines));
                format!("{row},\"Lee, Ann\",{key},NZ")
            }
        },
    )?;

    let mut distinct = 0;
    write_lines(&folder.join("repeats.txt"), 0..lines, |_| {
        if distinct > 0 && random.random() {
            return key(random.random_range(0..distinct));
        }
        distinct += 1;
        key(distinct - 1)
    })?;
    Ok(Inputs {
        lines,
        parts,
        queries,
        hits,
        distinct,
    })
}

fn write_lines(
    path: &Path,
    numbers: Range<u64>,
    line: impl FnMut(u64) -> String,
) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    for line in numbers.map(line) {
        writeln!(file, "{line}")?;
    }
    // Otherwise the write-back would compete with the first commands.
    file.into_inner()?.sync_all()
}
