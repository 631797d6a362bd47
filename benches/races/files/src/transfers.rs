//! Saves and loads beside plain writes and reads of as many bytes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use bench_kit::{Table, figure, rounds, seconds};
use bloom_xxhash::Xxh3;

use crate::{Outcome, Plain, ROUNDS, Subject, child};

pub(crate) fn table(subjects: &[Subject], scratch: &Path) -> Outcome<Table> {
    let mut table = Table::new([
        "Filter",
        "`save`, ms",
        "Write and sync, ms",
        "Ratio",
        "`load`, ms",
        "`fs::read`, ms",
        "Ratio",
        "`verify`, ms",
    ]);
    for Subject { path, label, .. } in subjects {
        let (filter, bytes) = (Plain::load(path, Xxh3::default())?, fs::read(path)?);
        write_and_sync(scratch, &bytes)?;
        let writes = rounds(ROUNDS, 2, |contestant| match contestant {
            0 => seconds(|| filter.save(path).expect("the save works")).0,
            _ => seconds(|| write_and_sync(scratch, &bytes).expect("the write works")).0,
        });
        drop((filter, bytes));
        // Within one process the allocator would hand `fs::read` the same warm memory each time.
        let tasks = ["load", "read", "verify"];
        let reads = rounds(ROUNDS, 3, |task| child::run(tasks[task], path).seconds);
        let [save, write, load, read, verify] =
            [&writes[0], &writes[1], &reads[0], &reads[1], &reads[2]]
                .map(|times| times.median() * 1e3);
        let figures = [save, write, save / write, load, read, load / read, verify].map(figure);
        table.row([label].into_iter().chain(&figures));
    }
    Ok(table)
}

fn write_and_sync(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}
