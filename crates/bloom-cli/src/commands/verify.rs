use anyhow::Result;

use crate::output;
use crate::store::Location;

/// Check every byte of a filter against its checksums
///
/// The exit status is 0 if the filter is whole, and 2 if it is not.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  bloom verify download.bloom && mv download.bloom users.bloom")]
pub(crate) struct Args {
    /// The filter to verify
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    args.filter.verify()?;
    output::print(format!("{}: OK\n", args.filter))
}
