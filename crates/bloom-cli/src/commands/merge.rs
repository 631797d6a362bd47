use anyhow::{Context, Result, anyhow};
use bloom_core::Error;

use crate::store::Location;

/// Make one filter that has the keys of several
///
/// They must have the same settings, as `bloom build --like` gives them, and the capacity must be
/// enough for all their keys together.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom merge all.bloom shard-*.bloom
  bloom merge all.bloom all.bloom today.bloom --force")]
pub(crate) struct Args {
    /// The filter to make
    #[arg(value_hint = clap::ValueHint::FilePath)]
    out: Location,

    /// The filters to merge
    #[arg(value_name = "FILTER", required = true, value_hint = clap::ValueHint::FilePath)]
    filters: Vec<Location>,

    /// Replace OUT if it exists; its keys are kept only if it is also one of the FILTERs
    #[arg(short, long)]
    force: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    // In Redis, the keys that others add meanwhile would be lost.
    args.out.path()?;
    let writer = args.out.create(args.force)?;
    let (first, others) = args.filters.split_first().context("no filters to merge")?;
    let mut merged = first.load()?;
    for other in others {
        merged.merge(&other.load()?).map_err(|error| {
            let advice = match error {
                Error::Mismatch {
                    what: "size" | "canonical",
                    ..
                } => {
                    format!(". The command for that is `bloom build --like {first}`")
                }
                _ => String::new(),
            };
            anyhow!("cannot merge {first} with {other}: {error}{advice}")
        })?;
    }
    writer.save(&merged)
}
