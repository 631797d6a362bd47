//! Compares the hash strategies and writes the report.
//!
//! `measure` fills a `Record`, which is saved as JSON. `render` reads that file and nothing else,
//! so the page can be rewritten without measuring again.

mod measure;
mod record;
mod render;
mod stats;
mod verdict;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::record::Record;

const PAGE: &str = "report.md";
/// The folder beside the page that holds its charts and figures.
const ASSETS: &str = "report";
const FIGURES: &str = "figures.json";

/// Compares the hash strategies, and writes report.md with its charts and raw figures.
#[derive(Parser)]
#[command(name = "bloom-bench", version)]
struct Options {
    /// Compare on this file's keys, one per line, instead of the word list
    #[arg(long, value_name = "FILE", requires = "out")]
    keys: Option<PathBuf>,

    /// Write the report into this folder [default: the workspace's docs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Take seconds instead of minutes, for rougher timings and weaker stress tests
    #[arg(long)]
    quick: bool,

    /// Measure nothing: rewrite the page and charts from the figures already in the folder
    #[arg(long, conflicts_with_all = ["keys", "quick"])]
    render: bool,

    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs the command that this process's arguments describe.
pub fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let folder = options.out.unwrap_or_else(bench_kit::docs_dir);
    let assets = folder.join(ASSETS);
    let figures = assets.join(FIGURES);
    if !options.render {
        let own_keys = options
            .keys
            .as_deref()
            .map(measure::read_keys)
            .transpose()?;
        // A folder that cannot be made should fail now, not after minutes of measuring.
        fs::create_dir_all(&assets)
            .with_context(|| format!("cannot create {}", assets.display()))?;
        let record = measure::everything(own_keys, options.quick)?;
        bench_kit::write_page(&figures, &serde_json::to_string_pretty(&record)?)?;
    }

    let record = load(&figures).with_context(|| format!("cannot read {}", figures.display()))?;
    let report = render::report(&record);
    for (name, chart) in &report.charts {
        bench_kit::write_page(assets.join(name), chart)?;
    }
    let page = folder.join(PAGE);
    bench_kit::write_page(&page, &report.page)?;
    println!("\n{}\n\nWrote {}", report.verdict.trim(), page.display());
    Ok(())
}

fn load(path: &Path) -> Result<Record> {
    let record: Record = serde_json::from_slice(&fs::read(path)?)?;
    let is_empty = record.strategies.is_empty() || record.key_sets.is_empty();
    ensure!(!is_empty, "it holds no figures");
    Ok(record)
}
