//! The server's sockets, from their options to the signal that closes them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloom_store::net::{CONNECTIONS, Listener, Metrics, Monitor, Tls};
use bloom_store::{Catalog, Loading, StorageError};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Files kept back from clients: for checkpoints, logs, transfers, event loops, and connections that are
/// being refused.
const RESERVED_FILES: u64 = 150;

/// How long clients are left waiting for the filters, before they are told that those are loading.
const SHORT_LOAD: Duration = Duration::from_millis(500);

const METRICS_CONNECTIONS: usize = 16;

#[derive(clap::Args)]
pub(super) struct Network {
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:6379 with --dir, else 127.0.0.1:9090]
    #[arg(long, value_name = "HOST:PORT", value_parser = resolve)]
    listen: Option<SocketAddr>,

    /// Serve /health and Prometheus /metrics over HTTP on this address
    #[arg(long, value_name = "HOST:PORT", value_parser = resolve)]
    metrics: Option<SocketAddr>,

    /// Allow Thrift or --metrics on an address other than loopback, though they have no authentication
    #[arg(long)]
    allow_remote: bool,

    /// Serve over TLS, with the certificate chain in this PEM file, which may change meanwhile
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, in a PEM file
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// How many connections may be open at once
    #[arg(long, value_name = "N", default_value_t = const { NonZeroUsize::new(CONNECTIONS).unwrap() })]
    max_connections: NonZeroUsize,
}

pub(super) struct Sockets {
    clients: Listener,
    metrics: Option<Listener>,
}

impl Network {
    pub(super) fn address(&self, default_port: u16) -> SocketAddr {
        self.listen
            .unwrap_or((Ipv4Addr::LOCALHOST, default_port).into())
    }

    pub(super) fn allow_without_password(&self, address: SocketAddr, harm: &str) -> Result<()> {
        ensure!(
            self.allow_remote || is_loopback(address),
            "{address} is not a loopback address, and the protocol has no authentication: anyone who \
             can reach it could {harm}. --allow-remote accepts that"
        );
        Ok(())
    }

    pub(super) fn bind(&self, address: SocketAddr) -> Result<Sockets> {
        let listen = |address| {
            Listener::bind(address).with_context(|| format!("cannot listen on {address}"))
        };
        let metrics = self.metrics.map(|address| {
            self.allow_without_password(address, "read the names and sizes of the filters")?;
            anyhow::Ok(listen(address)?.max_connections(METRICS_CONNECTIONS))
        });
        let metrics = metrics.transpose()?;
        let mut clients = listen(address)?.max_connections(self.connections_within_file_limit()?);
        if let Some((certificates, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            clients = clients.tls(Tls::from_pem_files(certificates, key)?);
        }
        Ok(Sockets { clients, metrics })
    }

    /// Clients must never use up the process's files: a checkpoint that could not open one would stop
    /// all adds.
    fn connections_within_file_limit(&self) -> Result<usize> {
        let wanted = self.max_connections.get() as u64;
        let reserved = RESERVED_FILES * (1 + u64::from(self.metrics.is_some()));
        let files = rlimit::increase_nofile_limit(wanted.saturating_add(reserved))?;
        let possible = files.saturating_sub(reserved);
        ensure!(
            possible > 0,
            "a limit of {files} open files is too low to serve"
        );
        if possible < wanted {
            log::warn!("the limit of {files} open files allows only {possible} connections");
        }
        Ok(wanted.min(possible) as usize)
    }
}

impl Sockets {
    /// Runs `load`, which gives the filters if this process keeps them, and `serve` until a signal comes.
    /// `serve` starts before `load` has ended if that takes long. A signal ends `load` too.
    pub(super) fn serve_until_signalled<'a>(
        self,
        metrics: &'a Metrics,
        load: impl FnOnce(&Loading) -> Result<Option<&'a Catalog>, StorageError>,
        serve: impl FnOnce(Listener) -> io::Result<()> + Send,
    ) -> Result<()> {
        let (must_stop, loading) = (&*stop_flag()?, Loading::default());
        let listeners = self.metrics.iter().chain([&self.clients]);
        let stoppers = Vec::from_iter(listeners.map(Listener::stopper));
        let address = self.clients.address();
        if let Some(listener) = &self.metrics {
            log::info!("metrics at http://{}/metrics", listener.address());
        }
        let catalog = OnceLock::new();
        let monitor = &Monitor { metrics, catalog };
        thread::scope(|scope| {
            scope.spawn(|| {
                while !must_stop.load(Ordering::Relaxed) {
                    thread::sleep(Duration::from_millis(50));
                }
                loading.stop();
                stoppers.iter().for_each(|stopper| stopper.stop());
            });
            let (load_ended, end_of_load) = mpsc::channel::<()>();
            let serving = scope.spawn(move || {
                if end_of_load.recv_timeout(SHORT_LOAD) == Err(mpsc::RecvTimeoutError::Timeout) {
                    log::info!("loading the filters");
                }
                if let Some(listener) = self.metrics {
                    scope.spawn(|| listener.run(monitor));
                }
                serve(self.clients).inspect_err(|_| must_stop.store(true, Ordering::Relaxed))
            });
            let loaded = load(&loading).map(|catalog| {
                monitor.catalog.get_or_init(|| catalog);
                log::info!("listening on {address}");
            });
            must_stop.fetch_or(loaded.is_err(), Ordering::Relaxed);
            drop(load_ended);
            serving
                .join()
                .expect("serving does not panic")
                .context("cannot serve")?;
            match loaded {
                Ok(()) => Ok(()),
                Err(stopped @ StorageError::Stopped) => {
                    log::info!("{stopped}");
                    Ok(())
                }
                Err(error) if error.is_salvageable() => {
                    bail!(
                        "{error}. If it cannot be put right, --salvage goes on without those keys"
                    )
                }
                Err(error) => Err(error.into()),
            }
        })
    }
}

/// A flag is the one way to hear of signals that every platform has.
fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    let register = |signal| signal_hook::flag::register(signal, Arc::clone(&flag));
    register(SIGINT)?;
    register(SIGTERM)?;
    #[cfg(unix)]
    if !crate::unix::is_ignored(libc::SIGHUP) {
        register(libc::SIGHUP)?;
    }
    Ok(flag)
}

pub(super) fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn resolve(text: &str) -> io::Result<SocketAddr> {
    let address = text.to_socket_addrs()?.next();
    address.ok_or_else(|| io::Error::other("the host has no address"))
}
