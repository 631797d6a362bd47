//! From measurements to the page or the terminal.

mod goals;
mod tables;

use std::io::{self, Write};

use bench_kit::{Machine, crate_version, docs_dir, write_page};
use bloom_core::Simd;
use serde_json::{Map, Value, json};

use self::goals::Verdict;
pub(crate) use self::{
    goals::{Comparison, Goal},
    tables::ratio,
};
use crate::{
    Options,
    contestants::{boost, peers},
    heat::Heat,
};

/// What a section adds to the page. One that runs no heats fills in `details` and `figures` itself.
#[derive(Default)]
pub(crate) struct Findings {
    /// Rows of the table of goals.
    pub(crate) verdicts: Vec<Verdict>,
    /// Rows of "Where we lose".
    pub(crate) losses: Vec<Comparison>,
    /// Markdown, from its own `##` heading on.
    pub(crate) details: String,
    /// Its part of `speed.json`.
    pub(crate) figures: Value,
}

impl Findings {
    pub(crate) fn new(title: &str, heats: &[Heat], goals: &[Goal]) -> Self {
        let table = |heat: &Heat| format!("### {}\n\n{}\n", heat.course, tables::times(heat));
        let tables: String = heats.iter().map(table).collect();
        Self {
            verdicts: goals.iter().flat_map(|goal| goal.judge(heats)).collect(),
            losses: heats.iter().flat_map(goals::losses).collect(),
            details: match heats {
                [] => String::new(),
                _ => format!("## {title}\n\nNanoseconds per key.\n\n{tables}"),
            },
            figures: json!({ "heats": heats }),
        }
    }
}

type Sections = [(&'static str, Findings)];

pub(crate) fn print(sections: &Sections) -> io::Result<()> {
    let (details, goals) = (
        details(sections),
        tables::goals_in_full(&verdicts(sections)),
    );
    if details.is_empty() {
        return Err(io::Error::other("no contestant races on what was selected"));
    }
    let mut terminal = io::stdout().lock();
    write!(terminal, "{details}")?;
    if !goals.is_empty() {
        write!(terminal, "## Goals\n\n{goals}")?;
    }
    Ok(())
}

pub(crate) fn write(sections: &Sections, options: &Options) -> io::Result<()> {
    let folder = options.out.clone().unwrap_or_else(docs_dir);
    let (machine, versions) = (Machine::detect(), versions());
    let figures = sections
        .iter()
        .map(|(name, found)| (name.to_string(), found.figures.clone()));
    let figures = json!({
        "machine": machine,
        "simd": Simd::detect().to_string(),
        "versions": versions,
        "sections": Map::from_iter(figures),
    });
    write_page(folder.join("speed.json"), &figures.to_string())?;

    let verdicts = verdicts(sections);
    let page = format!(
        include_str!("page.md"),
        caveats = caveats(options),
        machine = machine,
        simd = Simd::detect(),
        goals = tables::goals(&verdicts),
        losses = losses(sections),
        details = details(sections),
        goals_in_full = tables::goals_in_full(&verdicts),
        versions = versions.join(", "),
    );
    let path = folder.join("speed.md");
    write_page(&path, &page)?;
    eprintln!("wrote {}", path.display());
    Ok(())
}

fn verdicts(sections: &Sections) -> Vec<&Verdict> {
    sections
        .iter()
        .flat_map(|(_, found)| &found.verdicts)
        .collect()
}

fn details(sections: &Sections) -> String {
    sections
        .iter()
        .map(|(_, found)| &found.details[..])
        .collect()
}

fn losses(sections: &Sections) -> String {
    let losses: Vec<_> = sections
        .iter()
        .flat_map(|(_, found)| &found.losses)
        .collect();
    match losses[..] {
        [] => "No peer was faster in this run.\n".into(),
        _ => tables::losses(&losses).to_string(),
    }
}

fn versions() -> Vec<String> {
    let version = |name| Some(format!("{name} {}", crate_version(name)?));
    let crates = peers::CRATES.iter().copied().filter_map(version);
    crates.chain(boost::version()).collect()
}

fn caveats(options: &Options) -> String {
    let mut caveats = String::new();
    if options.quick {
        caveats += "**This was a quick run on few keys. Its figures mean nothing.**\n\n";
    }
    if boost::version().is_none() {
        caveats += "**Boost.Bloom, often the fastest peer, took no part in this run.**\n\n";
    }
    caveats
}
