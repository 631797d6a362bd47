//! The Thrift protocol on a listening socket.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;

use bloom_store::net::{Listener, Metrics, Protocol, Stopper, Stream};

use crate::Store;
use crate::connection::Connection;

/// The calls of [`INTERFACE`](crate::INTERFACE), for a [`Listener`] to serve.
///
/// The protocol has no authentication: whoever can reach the address can use the filter.
pub struct Service<'a> {
    /// The filter.
    pub store: &'a dyn Store,
    /// Where calls are counted.
    pub metrics: &'a Metrics,
}

impl Protocol for Service<'_> {
    fn serve(&self, stream: &Stream, stopping: &AtomicBool) -> io::Result<()> {
        Connection::new(stream, self.store).serve(stopping, self.metrics)
    }

    fn turn_away(&self, stream: &Stream, reason: &str) -> io::Result<()> {
        Connection::new(stream, self.store).turn_away(reason)
    }
}

/// A [`Listener`] for the [`Service`], with no TLS or metrics.
#[derive(Debug)]
pub struct Server(Listener);

impl Server {
    /// Listens on `address`; port 0 picks a free one. Clients wait until [`run`](Self::run).
    ///
    /// # Errors
    ///
    /// If the address is taken, or is not this machine's.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        Listener::bind(address).map(Self)
    }

    /// Changes how many connections may be open at once.
    #[must_use]
    pub fn max_connections(self, count: usize) -> Self {
        Self(self.0.max_connections(count))
    }

    /// The address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.0.address()
    }

    /// A handle that stops this server.
    pub fn stopper(&self) -> Stopper {
        self.0.stopper()
    }

    /// Answers calls from `store` until it is [stopped](Stopper::stop) and every connection has ended.
    pub fn run(self, store: &dyn Store) {
        self.0.run(&Service {
            store,
            metrics: &Metrics::default(),
        });
    }
}
