//! What all the connections of a server share.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use bloom_store::FolderStore;
use bloom_store::net::{Metrics, Protocol, Stream};

use crate::commands::Transfers;
use crate::connection::Connection;

/// The Redis protocol over a folder of filters, for a [`Listener`](bloom_store::net::Listener) to serve.
pub struct Service<'a> {
    pub(crate) store: &'a FolderStore,
    pub(crate) metrics: &'a Metrics,
    pub(crate) password: Option<Vec<u8>>,
    pub(crate) transfers: Transfers,
    pub(crate) started: Instant,
    pub(crate) connections_made: AtomicU64,
    pub(crate) connections_open: AtomicU64,
}

impl<'a> Service<'a> {
    /// Serves `store` to whoever connects, and counts their commands in `metrics`.
    pub fn new(store: &'a FolderStore, metrics: &'a Metrics) -> Self {
        Self {
            store,
            metrics,
            password: None,
            transfers: Transfers::default(),
            started: Instant::now(),
            connections_made: AtomicU64::new(0),
            connections_open: AtomicU64::new(0),
        }
    }

    /// Serves only clients that give this password, as the user `default`.
    #[must_use]
    pub fn password(mut self, password: impl Into<Vec<u8>>) -> Self {
        self.password = Some(password.into());
        self
    }
}

impl Protocol for Service<'_> {
    fn serve(&self, stream: &Stream, stopping: &AtomicBool) -> io::Result<()> {
        Connection::new(stream, self)?.serve(stopping)
    }

    fn turn_away(&self, mut stream: &Stream, reason: &str) -> io::Result<()> {
        stream.handshake()?;
        // Clients know this case by Redis's words.
        stream.write_all(format!("-ERR max number of clients reached: {reason}\r\n").as_bytes())?;
        stream.hang_up()
    }
}
