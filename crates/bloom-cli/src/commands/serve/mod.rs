mod network;
mod redis;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use bloom_resp::Service;
use bloom_store::net::{Listener, Metrics};
use bloom_store::{FileStore, FolderStore, Loading, Options, Store};

use self::network::Network;
use crate::store::Location;
use crate::units;

const PASSWORD: &str = "BLOOM_PASSWORD";
const READ_PASSWORD: &str = "BLOOM_READ_PASSWORD";
const REDIS_PORT: u16 = 6379;
const THRIFT_PORT: u16 = 9090;

/// Enough for the largest command that a client may send.
const LEAST_DEFAULT_BUFFERS: u64 = 2 * bloom_resp::limits::COMMAND_BYTES as u64;

const NOT_SAVED: &str = "could not save and stop cleanly; serve it again to recover its keys";

/// Serve a folder of filters to Redis clients, or one filter over Apache Thrift
///
/// Every change is on disk before it is acknowledged. The server stops on SIGTERM, SIGHUP or Ctrl-C.
/// After a crash, serve the folder or the file again.
///
/// With --dir, clients use RedisBloom's BF.* commands. They must give the password in BLOOM_PASSWORD
/// if that is set, and it must be set for an address other than loopback. The password in
/// BLOOM_READ_PASSWORD allows only lookups, downloads and backups.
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

    /// The memory for all Redis clients' buffers [default: a quarter of --max-memory, at least 128MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_bytes, requires = "dir", conflicts_with = "filter")]
    max_buffers: Option<u64>,

    /// Start even if the log or a filter is missing or damaged, losing what cannot be read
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
    let address = args.network.address(REDIS_PORT);
    let (password, read_password) = (password(PASSWORD)?, password(READ_PASSWORD)?);
    ensure!(
        password.is_some() || network::is_loopback(address),
        "{address} is not a loopback address, so clients must give a password: set {PASSWORD}"
    );
    ensure!(
        read_password.is_none() || (password.is_some() && password != read_password),
        "{READ_PASSWORD} needs another password for the clients that may write: set {PASSWORD}"
    );
    // Binding comes first, so that a bad address leaves the filters untouched.
    let sockets = args.network.bind(address)?;
    let (options, store, metrics) = (args.options(), OnceLock::new(), Metrics::default());
    let buffers = args
        .max_buffers
        .unwrap_or(LEAST_DEFAULT_BUFFERS.max(options.max_memory / 4));
    let mut service =
        Service::loading(&store, &metrics).max_buffers(buffers.try_into().unwrap_or(usize::MAX));
    service = password.into_iter().fold(service, Service::password);
    service = read_password
        .into_iter()
        .fold(service, Service::read_password);
    let load = |loading: &Loading| {
        let loaded = FolderStore::load(folder, options, loading)?;
        Ok(Some(store.get_or_init(|| loaded).catalog()))
    };
    let served = sockets.serve_until_signalled(&metrics, load, |clients| service.run(clients));
    let closed = store.into_inner().map_or(Ok(()), FolderStore::close);
    served.and(closed.context(NOT_SAVED))
}

fn serve_filter(args: &Args, filter: &Location) -> Result<()> {
    let address = args.network.address(THRIFT_PORT);
    args.network
        .allow_without_password(address, "query and fill the filter")?;
    for variable in [PASSWORD, READ_PASSWORD] {
        if env::var_os(variable).is_some() {
            log::warn!("{variable} does not protect this server: Thrift has no authentication");
        }
    }
    let (sockets, metrics) = (args.network.bind(address)?, &Metrics::default());
    let serve = |clients: Listener, store: &dyn Store| {
        clients.run(&bloom_thrift::Service { store, metrics });
        Ok(())
    };
    if let Some(server) = filter.server()? {
        ensure!(!args.salvage, "a filter in Redis has no log to salvage");
        // The connections to Redis need files too.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let store = redis::Served(server.open_stock()?);
        return sockets.serve_until_signalled(
            metrics,
            |_| Ok(None),
            |clients| serve(clients, &store),
        );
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
    // It is set to nothing if the load fails. Thrift cannot say "loading", so its clients wait.
    let store = OnceLock::<Option<FileStore>>::new();
    let load = |loading: &Loading| {
        let loaded = FileStore::load(path, args.options(), loading);
        let loaded = loaded.inspect_err(|_| _ = store.set(None))?;
        Ok(store
            .get_or_init(|| Some(loaded))
            .as_ref()
            .map(FileStore::catalog))
    };
    let served = sockets.serve_until_signalled(metrics, load, |clients| {
        store
            .wait()
            .as_ref()
            .map_or(Ok(()), |store| serve(clients, store))
    });
    let closed = store
        .into_inner()
        .flatten()
        .map_or(Ok(()), FileStore::close);
    served.and(closed.context(NOT_SAVED))
}

impl Args {
    fn options(&self) -> Options {
        // The other half is for checkpoints, connections and the rest of the machine.
        let max_memory = self
            .max_memory
            .unwrap_or_else(|| crate::memory::available() / 2);
        Options {
            salvage: self.salvage,
            max_memory,
            ..Options::default()
        }
    }
}

fn password(variable: &str) -> Result<Option<Vec<u8>>> {
    match env::var_os(variable) {
        Some(password) if password.is_empty() => {
            bail!("{variable} is empty; give it a value, or unset it")
        }
        password => Ok(password.map(|password| password.into_encoded_bytes())),
    }
}
