//! One task in a new process, which is this program again.

use std::path::Path;
use std::process::Command;
use std::{env, fs, str};

use bench_kit::seconds;
use bloom_core::{MappedFilter, file};
use bloom_xxhash::Xxh3;

use crate::{Outcome, Plain};

/// What the child measured of itself.
pub(crate) struct Report {
    pub(crate) seconds: f64,
    pub(crate) peak_bytes: Option<u64>,
}

pub(crate) fn run(task: &str, path: &Path) -> Report {
    let run = || -> Outcome<Report> {
        let mut child = Command::new(env::current_exe()?);
        let output = child.args(["--child", task]).arg(path).output()?;
        assert!(output.status.success(), "{output:?}");
        let (seconds, peak) = str::from_utf8(&output.stdout)?
            .split_once(' ')
            .ok_or("no report")?;
        Ok(Report {
            seconds: seconds.parse()?,
            peak_bytes: peak.parse().ok(),
        })
    };
    run().expect("this program can run itself")
}

/// The child's side of [`run`]. Freeing what was read is not timed.
pub(crate) fn act(task: &str, path: &Path) -> Outcome {
    let (mut loaded, mut bytes) = (None, Vec::new());
    let (time, outcome) = seconds(|| -> Outcome {
        match task {
            "map" => assert!(MappedFilter::open(path, Xxh3::default())?.contains(&7)?),
            "load" => assert!(
                loaded
                    .insert(Plain::load(path, Xxh3::default())?)
                    .contains(&7)
            ),
            "read" => bytes = fs::read(path)?,
            "verify" => drop(file::verify(path)?),
            _ => {}
        }
        Ok(())
    });
    print!(
        "{time} {}",
        peak_memory().map_or("unknown".into(), |bytes| bytes.to_string())
    );
    outcome
}

fn peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mut words = status.split_once("VmHWM:")?.1.split_whitespace();
    Some(words.next()?.parse::<u64>().ok()? << 10)
}
