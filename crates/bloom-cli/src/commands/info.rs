use anyhow::Result;
use bloom_core::Stats;
use bloom_core::file::{Header, Kind, Reader};
use bloom_overlap::Overlap;

use crate::facts::{Facts, STATIC_LAYOUT};
use crate::opened::Opened;
use crate::store::Location;

/// Show a filter's settings, and how full it is
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom info users.bloom
  bloom info users.bloom --json | jq .estimated_distinct")]
pub(crate) struct Args {
    /// The filter to describe
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (header, stats) = read(&args.filter)?;
    let (identity, config) = (header.identity(), header.config());

    let source = config.source();
    let layout = match header.kind() {
        Kind::Static => STATIC_LAYOUT.into(),
        _ => config.shape()?.layout().to_string(),
    };

    let mut facts = Facts::default();
    facts.text("kind", header.kind());
    if header.kind() == Kind::Scalable {
        facts.count("stage_count", header.table_count() as u64);
    }
    if let Some(seconds) = header.window().map(|window| window.as_secs_f64()) {
        facts.add("window_seconds", seconds, seconds);
    }
    facts
        .count("capacity", stats.capacity)
        .rate("rate", stats.rate)
        .count("item_count", stats.item_count)
        .count(
            "estimated_distinct",
            stats.estimated_distinct.round() as u64,
        )
        .rate("estimated_rate", stats.estimated_rate)
        .flag("is_full", stats.is_full)
        .add("strategy", &*identity.name, identity.name.escape_debug())
        .add("seed", identity.seed, identity.seed)
        .flag("ignore_case", config.rules().ignore_case)
        .flag("trim", config.rules().trim)
        .flag("integers", config.rules().integers)
        .flag("canonical", config.rules().canonical)
        .add(
            "keys",
            source.is_known().then(|| source.to_string()),
            source,
        );
    if let Some(runs) = source.as_ngrams() {
        let overlap = Overlap::of(config).ok();
        facts
            .count("ngram", u64::from(runs.length))
            .add("overlap", runs.overlap, runs.overlap)
            .flag(
                "paragraphs",
                overlap.is_some_and(|it| it == it.by_paragraph()),
            )
            .rate("row_rate", runs.row_rate);
    }
    facts
        .text("layout", layout)
        .count("hash_count", u64::from(stats.hash_count))
        .count("bit_count", stats.bit_count)
        .count("set_bit_count", stats.set_bit_count)
        .bytes("byte_count", stats.byte_count)
        .print(args.json)
}

/// A file is read without its strategy, which may be a program's own.
fn read(location: &Location) -> Result<(Header, Stats)> {
    if location.file().is_none() {
        let filter = Opened::new(location)?;
        return Ok((filter.header().clone(), filter.stats()?));
    }
    let reader = Reader::open(location.path()?)?;
    Ok((reader.header().clone(), reader.stats()?))
}
