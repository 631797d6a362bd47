//! Runs commands, and checks what they print.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bench_kit::{Samples, rounds, seconds};
use wait4::Wait4;

use crate::tasks::{Entry, Task};

/// What one run of a command took and gave.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    seconds: f64,
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_memory: u64,
    pub(crate) printed_lines: u64,
    pub(crate) filter_bytes: u64,
}

/// For each entry, its wall times in seconds and its last run.
pub(crate) fn task(task: &Task<'_>, folder: &Path) -> Result<Vec<(Samples, Run)>> {
    if let Some(setup) = &task.setup {
        run(setup, folder)?;
    }
    let mut last_runs = vec![Run::default(); task.entries.len()];
    let mut failure = None;
    let times = rounds(task.rounds, task.entries.len(), |index| {
        match run_checked(task, &task.entries[index], folder) {
            Ok(run) => last_runs[index] = run,
            Err(error) => failure = Some(error),
        }
        last_runs[index].seconds
    });
    failure.map_or_else(|| Ok(times.into_iter().zip(last_runs).collect()), Err)
}

fn run_checked(task: &Task<'_>, entry: &Entry<'_>, folder: &Path) -> Result<Run> {
    let command = || format!("{} {}", entry.tool.name, entry.arguments);
    let run = run(entry, folder).with_context(command)?;
    let (printed, expected) = (run.printed_lines, &task.printed);
    ensure!(
        expected.contains(&printed),
        "{} printed {printed} lines, not {expected:?}",
        command()
    );
    Ok(run)
}

fn run(entry: &Entry<'_>, folder: &Path) -> Result<Run> {
    let filter = entry.writes.map(|name| folder.join(name));
    if let Some(filter) = filter.as_ref().filter(|filter| filter.exists()) {
        fs::remove_file(filter)?;
    }
    let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
    let stdin = entry
        .stdin
        .map(|name| File::open(folder.join(name)))
        .transpose()?;
    let mut command = Command::new(&entry.tool.path);
    command
        .args(entry.arguments.split_whitespace())
        .current_dir(folder)
        .env("LC_ALL", "C")
        .stdin(stdin.map_or_else(Stdio::null, Stdio::from))
        .stdout(File::create_new(&stdout)?)
        .stderr(File::create(&stderr)?);

    let (seconds, exit) = seconds(|| command.spawn()?.wait4());
    let printed_lines = count_lines(&stdout)?;
    fs::remove_file(stdout)?;
    let exit = exit?;
    ensure!(
        exit.status.success(),
        "{}: {}",
        exit.status,
        fs::read_to_string(stderr)?
    );
    Ok(Run {
        seconds,
        cpu_seconds: (exit.rusage.utime + exit.rusage.stime).as_secs_f64(),
        peak_memory: exit.rusage.maxrss,
        printed_lines,
        filter_bytes: filter
            .map(fs::metadata)
            .transpose()?
            .map_or(0, |file| file.len()),
    })
}

fn count_lines(path: &Path) -> Result<u64> {
    let (mut file, mut count) = (BufReader::new(File::open(path)?), 0);
    while file.skip_until(b'\n')? > 0 {
        count += 1;
    }
    Ok(count)
}
