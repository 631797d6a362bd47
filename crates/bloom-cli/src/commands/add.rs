use anyhow::{Context, Result};
use bloom_input::Keys;

use crate::counts::Counts;
use crate::input::{Hasher, KeysAndInput};
use crate::remote::Remote;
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
    let counts = match args.filter.server()? {
        Some(server) => add_to_remote(args, server.open()?)?,
        None => add_to_file(args)?,
    };
    counts.report(counts.keys);
    Ok(())
}

/// Reads all the input first, so that a broken file changes nothing.
fn add_to_remote(args: &Args, mut filter: Remote) -> Result<Counts> {
    let (config, item_count) = (filter.header().config(), filter.item_count()?);
    let sources = (args.input).sources_to_add(&args.filter, config, item_count)?;
    let hasher = Hasher::new(filter.digester(), filter.header().key_types());
    let (digest, mut digests) = (
        |keys: &Keys<'_>| Ok(hasher.digest(keys).typed()),
        Vec::new(),
    );
    let counts = sources.add_keys(digest, |more| {
        (digests.try_reserve(more.len())).context("too many keys to hold in memory")?;
        digests.extend(more);
        Ok(())
    })?;
    if !digests.is_empty() {
        filter.expect_keys_from(args.input.recorded_in(config).source())?;
    }
    filter.insert_many(&digests)?;
    Ok(counts)
}

fn add_to_file(args: &Args) -> Result<Counts> {
    let writer = args.filter.update()?;
    let mut filter = args.filter.load()?;
    let sources =
        (args.input).sources_to_add(&args.filter, filter.config(), filter.item_count())?;
    if filter.is_empty() {
        filter.set_source(args.input.recorded_in(filter.config()).source());
    }
    let counts = sources.insert_into(&mut filter)?;
    writer.save(&filter)?;
    Ok(counts)
}
