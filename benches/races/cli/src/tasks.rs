//! Who runs what. The filters that one task builds are those that the next ones check.

use std::env;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use bench_kit::thousands;

use crate::Args;
use crate::inputs::{Inputs, key};

const RATE: f64 = 0.001;
/// A lookup takes milliseconds, so it needs more rounds than a build.
const ONE_KEY_ROUNDS: usize = 7;

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) path: PathBuf,
    pub(crate) version: String,
}

impl Tool {
    fn new(name: &'static str, path: PathBuf) -> Result<Self> {
        let output = Command::new(&path).arg("--version").output();
        let output = output.with_context(|| format!("cannot run {}", path.display()))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
        let version = text
            .split_whitespace()
            .find(is_number)
            .unwrap_or_default()
            .into();
        Ok(Self {
            name,
            path,
            version,
        })
    }

    fn run(&self, arguments: impl Into<String>) -> Entry<'_> {
        Entry {
            tool: self,
            arguments: arguments.into(),
            stdin: None,
            writes: None,
        }
    }
}

pub(crate) struct Tools {
    pub(crate) ours: Tool,
    pub(crate) poppy: Tool,
    pub(crate) dcso: Tool,
    pub(crate) huniq: Tool,
    pub(crate) sort: Tool,
}

impl Tools {
    pub(crate) fn find(args: &Args) -> Result<Self> {
        Ok(Self {
            ours: Tool::new("bloom", env::current_exe()?.with_file_name("bloom"))?,
            poppy: Tool::new("poppy", args.poppy.clone())?,
            dcso: Tool::new("dcso-bloom", args.dcso.clone())?,
            huniq: Tool::new("huniq", args.huniq.clone())?,
            sort: Tool::new("sort", "sort".into())?,
        })
    }
}

pub(crate) struct Entry<'a> {
    pub(crate) tool: &'a Tool,
    /// Separated by spaces.
    pub(crate) arguments: String,
    pub(crate) stdin: Option<&'static str>,
    /// The filter that the command makes, to be removed before each run.
    pub(crate) writes: Option<&'static str>,
}

impl Entry<'_> {
    fn reading(self, file: &'static str) -> Self {
        Self {
            stdin: Some(file),
            ..self
        }
    }

    fn writing(self, file: &'static str) -> Self {
        Self {
            writes: Some(file),
            ..self
        }
    }
}

pub(crate) struct Task<'a> {
    pub(crate) title: String,
    pub(crate) rounds: usize,
    /// Run once before the others, and not timed.
    pub(crate) setup: Option<Entry<'a>>,
    pub(crate) entries: Vec<Entry<'a>>,
    /// How many lines a correct command prints.
    pub(crate) printed: RangeInclusive<u64>,
}

pub(crate) fn all<'a>(tools: &'a Tools, inputs: &Inputs, rounds: usize) -> [Task<'a>; 4] {
    [
        build(tools, inputs, rounds),
        check(tools, inputs, rounds),
        dedup(tools, inputs, rounds),
        one_key(tools, inputs, rounds * ONE_KEY_ROUNDS),
    ]
}

fn build<'a>(tools: &'a Tools, inputs: &Inputs, rounds: usize) -> Task<'a> {
    let Tools {
        ours, poppy, dcso, ..
    } = tools;
    let (lines, parts) = (inputs.lines, inputs.parts.join(" "));
    let entries = vec![
        ours.run(format!("build a.bloom keys.txt --rate {RATE}"))
            .writing("a.bloom"),
        ours.run(format!(
            "build b.bloom keys.txt --rate {RATE} --capacity {lines}"
        ))
        .writing("b.bloom"),
        poppy
            .run(format!("create -p {RATE} a.pop keys.txt"))
            .writing("a.pop"),
        poppy
            .run(format!("-j 0 create -O 2 -p {RATE} b.pop {parts}"))
            .writing("b.pop"),
        dcso.run(format!("create -p {RATE} -n {lines} a.dcso"))
            .reading("keys.txt")
            .writing("a.dcso"),
    ];
    let title = format!("Build from {} lines at 0.1%", thousands(lines));
    Task {
        title,
        rounds,
        setup: None,
        entries,
        printed: 0..=0,
    }
}

fn check<'a>(tools: &'a Tools, inputs: &Inputs, rounds: usize) -> Task<'a> {
    let Tools {
        ours, poppy, dcso, ..
    } = tools;
    let entries = vec![
        ours.run("check a.bloom queries.txt"),
        ours.run("check b.bloom queries.csv --column hash"),
        poppy.run("check a.pop queries.txt"),
        poppy.run("check b.pop queries.txt"),
        dcso.run("check a.dcso").reading("queries.txt"),
    ];
    let title = format!(
        "Check {} lines, half of them present",
        thousands(inputs.queries)
    );
    // Wide enough for a peer that misses the rate: the table shows what each one printed.
    let printed = inputs.hits..=inputs.hits + inputs.queries / 100;
    Task {
        title,
        rounds,
        setup: None,
        entries,
        printed,
    }
}

fn dedup<'a>(tools: &'a Tools, inputs: &Inputs, rounds: usize) -> Task<'a> {
    let entries = vec![
        tools.ours.run("dedup repeats.txt"),
        tools.huniq.run("").reading("repeats.txt"),
        tools.sort.run("-u -S 25% repeats.txt"),
    ];
    let title = format!(
        "De-duplicate {} lines, half of them repeats",
        thousands(inputs.lines)
    );
    // At a rate of 1e-9, one run in a few hundred may drop a line.
    let printed = inputs.distinct - 1..=inputs.distinct;
    Task {
        title,
        rounds,
        setup: None,
        entries,
        printed,
    }
}

fn one_key<'a>(tools: &'a Tools, inputs: &Inputs, rounds: usize) -> Task<'a> {
    let Tools {
        ours, poppy, dcso, ..
    } = tools;
    let capacity = inputs.lines * 40;
    let setup = ours.run(format!("build large.bloom keys.txt --capacity {capacity}"));
    let entries = vec![
        ours.run("check a.bloom one.txt"),
        ours.run(format!("check large.bloom -k {}", key(0))),
        poppy.run("check a.pop one.txt"),
        dcso.run("check a.dcso").reading("one.txt"),
    ];
    let title = "Check one key".into();
    Task {
        title,
        rounds,
        setup: Some(setup),
        entries,
        printed: 1..=1,
    }
}
