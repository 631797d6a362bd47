use anyhow::Result;

use crate::store::Location;

/// Copy a filter to or from Redis or `bloom serve --dir`, bit for bit
///
/// Each side is a file or an address. Readers of TO see the old filter or the new one, whole.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom copy users.bloom 'redis://cache:6379/0?filter=users' --force
  bloom copy 'redis://cache:6379/0?filter=users' backup.bloom

A password goes in the address or in BLOOM_REDIS_PASSWORD.")]
pub(crate) struct Args {
    /// The filter to copy
    #[arg(value_hint = clap::ValueHint::FilePath)]
    from: Location,

    /// The filter to make
    #[arg(value_hint = clap::ValueHint::FilePath)]
    to: Location,

    /// Replace TO if it exists
    #[arg(short, long)]
    force: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    args.to
        .create(args.force)?
        .save_as_it_is(&args.from.load()?)
}
