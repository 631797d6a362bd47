//! What one lookup costs a new process, from its start to its exit.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use bench_kit::{Table, bytes, figure, rounds, seconds};
use bloom_core::MappedFilter;
use bloom_xxhash::Xxh3;

use crate::{Outcome, Plain, ROUNDS, Subject};

pub(crate) fn table(plain: &Subject, scalable: &Subject) -> Outcome<Table> {
    let tasks = [
        ("nothing", plain, "Does nothing".into()),
        ("map", plain, format!("Maps {}", plain.label)),
        ("map", scalable, format!("Maps {}", scalable.label)),
        ("load", plain, format!("Loads {}", plain.label)),
    ];
    let (program, mut peaks) = (env::current_exe()?, [None; 4]);
    let times = rounds(ROUNDS, tasks.len(), |index| {
        let (task, subject, _) = &tasks[index];
        let mut child = Command::new(&program);
        child.args(["--child", task]).arg(&subject.path);
        let (time, output) = seconds(|| child.output().expect("this program can run itself"));
        assert!(output.status.success(), "{output:?}");
        peaks[index] = peaks[index].max(String::from_utf8_lossy(&output.stdout).parse().ok());
        time
    });

    let mut table = Table::new([
        "A new process, for one lookup",
        "Start to exit, ms",
        "Peak resident memory",
    ]);
    for (((_, _, label), times), peak) in tasks.into_iter().zip(times).zip(peaks) {
        table.row([
            label,
            figure(times.median() * 1e3),
            peak.map_or("unknown".into(), bytes),
        ]);
    }
    Ok(table)
}

/// The new process. It prints its peak memory, where the system tells.
pub(crate) fn act(task: &str, path: &Path) -> Outcome {
    match task {
        "map" => assert!(MappedFilter::open(path, Xxh3::default())?.contains(&7)?),
        "load" => assert!(Plain::load(path, Xxh3::default())?.contains(&7)),
        _ => {}
    }
    if let Some(bytes) = peak_memory() {
        print!("{bytes}");
    }
    Ok(())
}

fn peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mut words = status.split_once("VmHWM:")?.1.split_whitespace();
    Some(words.next()?.parse::<u64>().ok()? << 10)
}
