use anyhow::Result;
use bloom_core::Stats;
use bloom_core::file::{Cause, FileError, Header, Kind};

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
        .count(
            "capacity",
            stats.map_or(config.capacity(), |stats| stats.capacity),
        )
        .rate("rate", config.rate())
        .count(
            "item_count",
            stats.map_or(header.item_count(), |stats| stats.item_count),
        );
    if let Some(stats) = stats {
        facts
            .count(
                "estimated_distinct",
                stats.estimated_distinct.round() as u64,
            )
            .rate("estimated_rate", stats.estimated_rate)
            .flag("is_full", stats.is_full);
    }
    facts
        .add("strategy", &*identity.name, identity.name.escape_debug())
        .add("seed", identity.seed, identity.seed)
        .flag("ignore_case", config.rules().ignore_case)
        .flag("trim", config.rules().trim)
        .flag("integers", config.rules().integers)
        .text("layout", layout);
    if let Some(stats) = stats {
        facts
            .count("hash_count", u64::from(stats.hash_count))
            .count("bit_count", stats.bit_count)
            .count("set_bit_count", stats.set_bit_count);
    }
    let byte_count = stats.map_or(header.byte_count(), |stats| stats.byte_count);
    facts.bytes("byte_count", byte_count).print(args.json)
}

/// A file of a program's own strategy cannot be opened as a filter, so it gives no statistics.
fn read(location: &Location) -> Result<(Header, Option<Stats>)> {
    match Opened::new(location) {
        Ok(filter) => Ok((filter.header().clone(), Some(filter.stats()?))),
        Err(error) => match error.downcast_ref().map(FileError::cause) {
            Some(Cause::UnknownStrategy(_)) if location.file().is_some() => {
                Ok((location.verify()?, None))
            }
            _ => Err(error),
        },
    }
}
