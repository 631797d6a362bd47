use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloom_thrift::{FileStore, LogFault, Server, StorageError, Store, limits};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::shared;
use crate::store::Location;

/// Files kept back from clients, for the filter, its log and connections that are being refused.
const RESERVED_FILES: u64 = 100;

/// Serve a filter to clients in any language, over Apache Thrift
///
/// An add is on disk before it is acknowledged. Until the server stops (on SIGTERM or Ctrl-C), the
/// newest keys are in FILTER.wal and other commands refuse the filter. After a crash, serve it again.
///
/// A filter in Redis must exist, is as durable as Redis makes it, and may have many servers.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom serve seen.bloom
  bloom serve users.bloom --listen 127.0.0.1:7000")]
pub(crate) struct Args {
    /// The filter to serve; a missing file becomes a growing filter at 1%
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9090", value_parser = resolve)]
    listen: SocketAddr,

    /// Allow an address other than loopback, though the protocol has no authentication
    #[arg(long)]
    allow_remote: bool,

    /// How many connections may be open at once
    #[arg(long, value_name = "N", default_value_t = const { NonZeroUsize::new(limits::CONNECTIONS).unwrap() })]
    max_connections: NonZeroUsize,

    /// Start even if the filter's log is missing or damaged, losing the keys that cannot be read
    #[arg(long)]
    salvage: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("BLOOM_LOG", "bloom=info"))
        .format(|out, record| writeln!(out, "bloom: {}", record.args()))
        .init();
    // Binding comes first, so that a bad address leaves the filter untouched.
    let server = bind(args)?;
    if let Some(address) = args.filter.address()? {
        ensure!(!args.salvage, "a filter in Redis has no log to salvage");
        // The connections to Redis need files too.
        rlimit::increase_nofile_limit(u64::MAX)?;
        return serve_until_signalled(server, &shared::Served(shared::open(address)?));
    }
    let store = open(args.filter.path()?, args.salvage)?;
    serve_until_signalled(server, &store)?;
    store
        .close()
        .context("could not fold the log into the filter; serve it again to recover its keys")
}

fn resolve(text: &str) -> io::Result<SocketAddr> {
    let address = text.to_socket_addrs()?.next();
    address.ok_or_else(|| io::Error::other("the host has no address"))
}

fn bind(args: &Args) -> Result<Server> {
    let address = args.listen;
    ensure!(
        args.allow_remote || address.ip().to_canonical().is_loopback(),
        "{address} is not a loopback address, and the protocol has no authentication: anyone who \
         can reach it could query and fill the filter. --allow-remote accepts that"
    );
    let connections = connections_within_file_limit(args.max_connections.get() as u64)?;
    let server = Server::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    Ok(server.max_connections(connections as usize))
}

/// Clients must never use up the process's files: a fold that could not open one would stop all adds.
fn connections_within_file_limit(wanted: u64) -> Result<u64> {
    let files = rlimit::increase_nofile_limit(wanted.saturating_add(RESERVED_FILES))?;
    let possible = files.saturating_sub(RESERVED_FILES);
    ensure!(
        possible > 0,
        "a limit of {files} open files is too low to serve"
    );
    if possible < wanted {
        log::warn!("the limit of {files} open files allows only {possible} connections");
    }
    Ok(wanted.min(possible))
}

fn open(path: &Path, salvage: bool) -> Result<FileStore> {
    ensure!(
        path != Path::new("-"),
        "a filter must be a file, not standard input"
    );
    if salvage {
        return Ok(FileStore::salvage(path)?);
    }
    match FileStore::open(path) {
        Err(
            error @ StorageError::Log {
                fault: LogFault::Missing | LogFault::Damaged(_),
                ..
            },
        ) => {
            bail!("{error}. If there is no good copy of it, --salvage goes on without those keys")
        }
        opened => Ok(opened?),
    }
}

fn serve_until_signalled(server: Server, store: &dyn Store) -> Result<()> {
    // A flag is the one way to hear of signals that every platform has.
    let is_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_signalled))?;
    }
    let stopper = server.stopper();
    thread::spawn(move || {
        while !is_signalled.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_millis(50));
        }
        stopper.stop();
    });
    log::info!("listening on {}", server.address());
    server.run(store);
    Ok(())
}
