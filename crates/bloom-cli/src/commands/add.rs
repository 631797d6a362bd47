use anyhow::Result;

use crate::counts::Counts;
use crate::input::KeysAndInput;
use crate::shared;
use crate::store::Location;

/// Add keys to a filter
///
/// Either all the keys get in, or the file stays as it was. Writers of one file take turns. In
/// Redis, a server that fails midway may keep some of the keys; adding them again is safe.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom add users.bloom -k alice -k bob
  bloom add emails.bloom signups.csv --column email
  bloom add 'redis://cache:6379/0?filter=users' signups.txt")]
pub(crate) struct Args {
    /// The filter to change
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    #[command(flatten)]
    input: KeysAndInput,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let counts = match args.filter.address()? {
        Some(address) => shared::add(address, &args.input)?,
        None => add_to_file(args)?,
    };
    counts.report(counts.keys);
    Ok(())
}

fn add_to_file(args: &Args) -> Result<Counts> {
    let writer = args.filter.update()?;
    let mut filter = args.filter.load()?;
    let sources =
        (args.input).sources_to_add(&args.filter, filter.config(), filter.item_count())?;
    let counts = sources.insert_into(&mut filter)?;
    writer.save(&filter)?;
    Ok(counts)
}
