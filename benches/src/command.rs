//! The command line. `measure` fills a `Record`, which is saved as JSON. `render` reads that file
//! and nothing else, so the page can be rewritten without measuring again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;

use crate::contender::Contender;
use crate::key_file::KeyFormat;
use crate::measure::{KeySet, Stopwatch};
use crate::record::Record;
use crate::{ASSETS, FIGURES, PAGE, measure, render};

/// Where a user's program writes, since the workspace's docs are not its to replace.
const USERS_FOLDER: &str = "hash-report";

/// Compares the hash strategies, and writes report.md with its charts and raw figures.
#[derive(Parser)]
#[command(name = "bloom-bench", version)]
struct Options {
    /// Compare on this file's keys too, and rank the strategies by them
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,

    /// Write the report into this folder [default: hash-report for your own keys or strategies,
    /// otherwise the workspace's docs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Take seconds instead of minutes, with fewer keys and rougher timings
    #[arg(long)]
    quick: bool,

    /// Measure nothing: rewrite the page and charts from the figures already in the folder
    #[arg(long, conflicts_with_all = ["keys", "quick"])]
    render: bool,

    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,

    #[command(flatten)]
    format: KeyFormat,
}

pub(crate) fn run(contenders: &[Contender], criterion: Option<Stopwatch>) -> Result<()> {
    let options = Options::parse();
    ensure_distinct_names(contenders)?;
    let is_users = options.keys.is_some() || contenders.iter().any(|one| one.about.is_users);
    let folder = options.out.unwrap_or_else(|| match is_users {
        true => USERS_FOLDER.into(),
        false => bench_kit::docs_dir(),
    });
    let assets = folder.join(ASSETS);
    let figures = assets.join(FIGURES);
    if !options.render {
        let read = |path| KeySet::of_file(path, &options.format.read(path)?);
        let own_keys = options.keys.as_deref().map(read).transpose()?;
        // A folder that cannot be made should fail now, not after minutes of measuring.
        fs::create_dir_all(&assets)
            .with_context(|| format!("cannot create {}", assets.display()))?;
        let record = measure::everything(contenders, own_keys, options.quick, criterion)?;
        let mut json = serde_json::to_value(record)?;
        shorten_fractions(&mut json);
        bench_kit::write_page(&figures, &json.to_string())?;
    }

    let record = load(&figures).with_context(|| format!("cannot read {}", figures.display()))?;
    let rendered = render::report(&record);
    for (name, chart) in &rendered.charts {
        bench_kit::write_page(assets.join(name), chart)?;
    }
    let page = folder.join(PAGE);
    bench_kit::write_page(&page, &rendered.page)?;
    let summary = format!(
        "\n{}\n\nWrote {}\n",
        rendered.verdict.trim(),
        page.display()
    );
    Ok(io::stdout().write_all(summary.as_bytes())?)
}

fn ensure_distinct_names(contenders: &[Contender]) -> Result<()> {
    for (place, contender) in contenders.iter().enumerate() {
        let name = &contender.about.name;
        let is_taken = contenders[..place]
            .iter()
            .any(|other| other.about.name == *name);
        ensure!(
            !is_taken,
            "two strategies are named {name}: give yours another name"
        );
    }
    Ok(())
}

/// Keeps five digits of each fraction, which is more than any measurement has.
fn shorten_fractions(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(shorten_fractions),
        Value::Object(fields) => fields.values_mut().for_each(shorten_fractions),
        Value::Number(number) if number.is_f64() => {
            let short = number.as_f64().map(|value| format!("{value:.4e}"));
            *json = short.and_then(|text| text.parse::<f64>().ok()).into();
        }
        _ => {}
    }
}

fn load(path: &Path) -> Result<Record> {
    let record: Record = serde_json::from_slice(&fs::read(path)?)?;
    let is_empty = record.strategies.is_empty() || record.key_sets.is_empty();
    ensure!(!is_empty, "it holds no figures");
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Report;
    use bloom_strategies::AnyStrategy;

    #[test]
    fn a_name_that_is_taken_is_refused() {
        assert!(ensure_distinct_names(&Report::new().contenders).is_ok());
        let twice = Report::new().with_seeded(|seed| AnyStrategy::new("xxh3", seed).unwrap(), "");
        let error = ensure_distinct_names(&twice.contenders).unwrap_err();
        assert!(error.to_string().contains("named xxh3"));
    }
}
