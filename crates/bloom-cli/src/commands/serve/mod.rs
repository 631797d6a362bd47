mod network;
mod redis;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bloom_store::net::Metrics;
use bloom_store::{Catalog, FileStore, FolderStore, Options, StorageError, Store};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use self::network::{Network, Sockets};
use crate::store::Location;
use crate::{shared, units};

const PASSWORD: &str = "BLOOM_PASSWORD";
const REDIS_PORT: u16 = 6379;
const THRIFT_PORT: u16 = 9090;

const NOT_SAVED: &str = "could not save and stop cleanly; serve it again to recover its keys";

/// Serve a folder of filters to Redis clients, or one filter over Apache Thrift
///
/// Every change is on disk before it is acknowledged. The server stops on SIGTERM, SIGHUP or Ctrl-C.
/// After a crash, serve the folder or the file again.
///
/// With --dir, clients use RedisBloom's BF.* commands. They must give the password in BLOOM_PASSWORD
/// if that is set, and it must be set for an address other than loopback.
///
/// While FILTER is served, its newest keys are in FILTER.wal and other commands refuse it. A filter
/// in Redis must exist, is as durable as Redis makes it, and may have many servers.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom serve --dir filters
  bloom serve seen.bloom --create
  bloom serve users.bloom --listen 127.0.0.1:7000 --metrics 127.0.0.1:7001")]
pub(crate) struct Args {
    /// The filter to serve over Thrift
    #[arg(value_hint = clap::ValueHint::FilePath, required_unless_present = "dir")]
    filter: Option<Location>,

    /// Serve the filters in this folder to Redis clients; it is made if it is missing
    #[arg(long, value_hint = clap::ValueHint::DirPath, conflicts_with_all = ["filter", "create"])]
    dir: Option<PathBuf>,

    /// If FILTER is missing, make it a growing filter at 1%
    #[arg(long)]
    create: bool,

    /// Refuse a filter or a growth past this total, such as 4GB [default: half of the memory]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_bytes)]
    max_memory: Option<u64>,

    /// Start even if the log is missing or damaged, losing the changes that cannot be read
    #[arg(long)]
    salvage: bool,

    #[command(flatten)]
    network: Network,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("BLOOM_LOG", "bloom=info"))
        .format(|out, record| writeln!(out, "bloom: {}", record.args()))
        .init();
    match (&args.dir, &args.filter) {
        (Some(folder), _) => serve_folder(args, folder),
        (None, Some(filter)) => serve_filter(args, filter),
        (None, None) => unreachable!("clap requires one of them"),
    }
}

fn serve_folder(args: &Args, folder: &Path) -> Result<()> {
    let (address, password) = (args.network.address(REDIS_PORT), password()?);
    ensure!(
        password.is_some() || network::is_loopback(address),
        "{address} is not a loopback address, so clients must give a password: set {PASSWORD}"
    );
    // Binding comes first, so that a bad address leaves the filters untouched.
    let sockets = args.network.bind(address)?;
    let store = FolderStore::open(folder, args.options()).map_err(with_advice)?;
    let metrics = Metrics::default();
    let mut service = bloom_resp::Service::new(&store, &metrics);
    if let Some(password) = password {
        service = service.password(password);
    }
    sockets.serve_until_signalled(&service, &metrics, Some(store.catalog()))?;
    store.close().context(NOT_SAVED)
}

fn serve_filter(args: &Args, filter: &Location) -> Result<()> {
    let address = args.network.address(THRIFT_PORT);
    args.network
        .allow_without_password(address, "query and fill the filter")?;
    if env::var_os(PASSWORD).is_some() {
        log::warn!("{PASSWORD} does not protect this server: Thrift has no authentication");
    }
    let sockets = args.network.bind(address)?;
    if let Some(address) = filter.address()? {
        ensure!(!args.salvage, "a filter in Redis has no log to salvage");
        // The connections to Redis need files too.
        rlimit::increase_nofile_limit(u64::MAX)?;
        return serve_thrift(sockets, &redis::Served(shared::open(address)?), None);
    }
    let path = filter.path()?;
    ensure!(
        path != Path::new("-"),
        "a filter must be a file, not standard input"
    );
    ensure!(!path.is_dir(), "{filter} is a folder; --dir serves one");
    ensure!(
        args.create || path.try_exists().with_context(|| filter.to_string())?,
        "{filter}: there is no such file; --create makes an empty filter"
    );
    let store = FileStore::with_options(path, args.options()).map_err(with_advice)?;
    serve_thrift(sockets, &store, Some(store.catalog()))?;
    store.close().context(NOT_SAVED)
}

fn serve_thrift(sockets: Sockets, store: &dyn Store, catalog: Option<&Catalog>) -> Result<()> {
    let metrics = &Metrics::default();
    sockets.serve_until_signalled(&bloom_thrift::Service { store, metrics }, metrics, catalog)
}

impl Args {
    fn options(&self) -> Options {
        // The other half is for checkpoints, connections and the rest of the machine.
        let max_memory = self.max_memory.unwrap_or_else(|| machine_memory() / 2);
        Options {
            salvage: self.salvage,
            max_memory,
            ..Options::default()
        }
    }
}

/// The memory of the machine, or of the container if that is less.
fn machine_memory() -> u64 {
    let memory = MemoryRefreshKind::nothing().with_ram();
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
    system
        .cgroup_limits()
        .map_or(system.total_memory(), |limits| limits.total_memory)
}

fn password() -> Result<Option<Vec<u8>>> {
    match env::var_os(PASSWORD) {
        Some(password) if password.is_empty() => {
            bail!("{PASSWORD} is empty; give it a value, or unset it")
        }
        password => Ok(password.map(|password| password.into_encoded_bytes())),
    }
}

fn with_advice(error: StorageError) -> anyhow::Error {
    match error.is_salvageable() {
        true => anyhow!("{error}. If it cannot be put right, --salvage goes on without those keys"),
        false => error.into(),
    }
}
