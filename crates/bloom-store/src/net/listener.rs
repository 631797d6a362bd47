//! Accepting connections.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

use super::tls::{Tls, Transport};

/// The connections open at once, unless [`Listener::max_connections`] says otherwise.
pub const CONNECTIONS: usize = 2048;

/// How long a client may pause inside a message, or leave a reply unread. Between calls it may be
/// idle for ever.
pub const STALL: Duration = Duration::from_secs(30);

/// How long input is discarded after a last reply. Closing a socket with input unread resets it, and
/// a client that is still writing would never see that reply.
pub const FAREWELL: Duration = Duration::from_secs(5);

/// How long calls that are under way have to finish when the server stops.
pub const GRACE: Duration = Duration::from_secs(2);

/// How long a connection is idle before the system checks that the client's machine is still there.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// Room for a whole pool of clients that reconnect at once. The system may cap it.
const BACKLOG: i32 = 4096;

/// How many clients past the limit may wait for their error reply. Any more are just disconnected.
const MAX_TURNED_AWAY: usize = 64;

/// A listening socket.
pub struct Listener {
    listener: TcpListener,
    pub(super) stopper: Stopper,
    pub(super) max_connections: usize,
    tls: Option<Tls>,
}

/// Stops a [`Listener`] from another thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    pub(super) stopping: Arc<AtomicBool>,
    address: SocketAddr,
}

/// A client that has just connected.
pub struct Arrival {
    /// Its socket.
    pub socket: TcpStream,
    /// How to read and write the socket.
    pub transport: Transport,
    /// To be kept for as long as the socket is open.
    pub seat: Seat,
}

/// Counts one connection against the limit, until it is dropped.
pub struct Seat {
    /// Whether the client is within the limit. If not, it is only to be told so.
    pub is_served: bool,
    _counted: Arc<()>,
}

impl Listener {
    /// Listens on `address`; port 0 picks a free one. Clients wait until they are accepted.
    ///
    /// # Errors
    ///
    /// If the address is taken, or is not this machine's.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        SockRef::from(&listener).listen(BACKLOG)?;
        let stopper = Stopper {
            stopping: Arc::default(),
            address: listener.local_addr()?,
        };
        Ok(Self {
            listener,
            stopper,
            max_connections: CONNECTIONS,
            tls: None,
        })
    }

    /// Changes how many connections may be open at once.
    #[must_use]
    pub fn max_connections(mut self, count: usize) -> Self {
        self.max_connections = count;
        self
    }

    /// Has every connection use TLS.
    #[must_use]
    pub fn tls(mut self, tls: Tls) -> Self {
        self.tls = Some(tls);
        self
    }

    /// The address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.stopper.address
    }

    /// A handle that stops this server.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Gives each new client to `admit`, until the listener is [stopped](Stopper::stop).
    pub fn accept(mut self, mut admit: impl FnMut(Arrival) -> io::Result<()>) {
        let (served, turned_away) = (Arc::new(()), Arc::new(()));
        for accepted in self.listener.incoming() {
            if self.stopper.stopping.load(Ordering::SeqCst) {
                break;
            }
            let is_served = Arc::strong_count(&served) <= self.max_connections;
            if !is_served && Arc::strong_count(&turned_away) > MAX_TURNED_AWAY {
                continue;
            }
            let seat = Seat {
                is_served,
                _counted: Arc::clone(if is_served { &served } else { &turned_away }),
            };
            let admitted = accepted.and_then(|socket| {
                let keepalive = TcpKeepalive::new().with_time(KEEPALIVE);
                // Some systems refuse options for a client that has left. The first read notices that.
                let _ = socket.set_nodelay(true);
                let _ = SockRef::from(&socket).set_tcp_keepalive(&keepalive);
                let transport = self.tls.as_mut().map(Tls::transport).transpose()?;
                admit(Arrival {
                    socket,
                    transport: transport.unwrap_or_default(),
                    seat,
                })
            });
            if let Err(error) = admitted {
                log::warn!("could not take a connection: {error}");
                // Out of files or threads, most likely. Trying again at once would only spin.
                thread::sleep(Duration::from_millis(100));
            }
        }
    }
}

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Listener").field(&self.address()).finish()
    }
}

impl Stopper {
    /// Has the server finish the calls that it has received, and return.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes `accept` on every platform.
        let mut own = self.address;
        if own.ip().is_unspecified() {
            own.set_ip(match own {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            });
        }
        // Connecting fails only if the server has stopped, or if other clients have filled its queue.
        // In that case `accept` wakes anyway.
        let _ = TcpStream::connect_timeout(&own, GRACE);
    }
}
