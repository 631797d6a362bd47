//! The server's sockets, from their options to the signal that closes them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bloom_store::Catalog;
use bloom_store::net::{CONNECTIONS, Listener, Metrics, Monitor, Protocol, Tls};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Files kept back from clients: for checkpoints, logs, dumps, and connections that are being refused.
const RESERVED_FILES: u64 = 100;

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

    /// Serve over TLS, with the certificate chain in this PEM file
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
    pub(super) fn serve_until_signalled(
        self,
        protocol: &dyn Protocol,
        metrics: &Metrics,
        catalog: Option<&Catalog>,
    ) -> Result<()> {
        let is_signalled = stop_flag()?;
        let stoppers = Vec::from_iter(
            self.metrics
                .iter()
                .chain([&self.clients])
                .map(Listener::stopper),
        );
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_signalled.load(Ordering::Relaxed) {
                    thread::sleep(Duration::from_millis(50));
                }
                stoppers.iter().for_each(|stopper| stopper.stop());
            });
            if let Some(listener) = self.metrics {
                log::info!("metrics at http://{}/metrics", listener.address());
                scope.spawn(|| listener.run(&Monitor { metrics, catalog }));
            }
            log::info!("listening on {}", self.clients.address());
            self.clients.run(protocol);
        });
        Ok(())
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
