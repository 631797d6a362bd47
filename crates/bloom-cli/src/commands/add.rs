use anyhow::Result;

use crate::input::KeysAndInput;
use crate::store::Location;

/// Add keys to a filter
///
/// Either all the keys get in, or the filter stays as it was. Writers of one filter take turns.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom add users.bloom -k alice -k bob
  bloom add emails.bloom signups.csv --column email")]
pub(crate) struct Args {
    /// The filter to change
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    #[command(flatten)]
    input: KeysAndInput,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let writer = args.filter.update()?;
    let mut filter = args.filter.load()?;
    let sources = args.input.sources(filter.digester().rules())?;
    filter.insert_many(&args.input.keys())?;
    sources.for_each(|batch| Ok(filter.insert_many(batch.keys())?))?;
    writer.save(&filter)
}
