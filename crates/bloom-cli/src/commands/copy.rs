use anyhow::{Result, ensure};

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
    if let Location::File(path) = &args.to {
        let name = path.to_string_lossy();
        ensure!(
            path.exists() || !is_host_and_port(&name),
            "for a server, write redis://HOST:PORT?filter=NAME; for a file of this name, put ./ before it"
        );
    }
    args.to
        .create(args.force)?
        .save_as_it_is(&args.from.load()?)
}

/// A copy to a file of such a name would pass for a refresh of the server.
fn is_host_and_port(name: &str) -> bool {
    let port = name.rsplit_once(':').map(|(_, port)| port.parse::<u16>());
    matches!(port, Some(Ok(1024..))) && !name.contains('/')
}
