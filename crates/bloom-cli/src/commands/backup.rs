use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bloom_redis::{Address, BloomServer};
use bloom_store::Backup;

/// Copy all the filters of a running `bloom serve --dir` into a folder that can be served
///
/// The backup has every name, expiry and key that was acknowledged before it began. An earlier
/// backup in FOLDER stays whole until the new one is.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom backup redis://filters.internal:6379 backups/monday
  bloom serve --dir backups/monday

A password goes in the address or in BLOOM_REDIS_PASSWORD.")]
pub(crate) struct Args {
    /// The server, as in redis://host:6379
    // Clap would quote a bad address, password and all.
    address: OsString,

    /// A new or empty folder, or an earlier backup
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let address = Address::of_server(&args.address.to_string_lossy())?;
    let server = BloomServer::detect(&address)?.context(
        "this server is a stock Redis, which has backups of its own; `bloom copy` saves one filter",
    )?;
    let mut export = server.export()?;
    let mut backup = Backup::begin(&args.folder)?;
    while let Some(filter) = export.next_filter()? {
        backup.add(&filter.name, filter.deadline, filter.file)?;
    }
    Ok(backup.finish()?)
}
