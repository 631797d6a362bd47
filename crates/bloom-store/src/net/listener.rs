//! Accepting connections, and ending them.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use socket2::SockRef;

use super::{Stream, Tls};

/// The connections open at once, unless [`Listener::max_connections`] says otherwise.
pub const CONNECTIONS: usize = 2048;

/// Room for a whole pool of clients that reconnect at once. The system may cap it.
const BACKLOG: i32 = 4096;

/// How many clients past the limit can be waiting to hear so. Any more are just disconnected.
const MAX_TURNED_AWAY: usize = 64;

/// How long calls that are under way have to finish when the server stops.
const GRACE: Duration = Duration::from_secs(2);

/// How to converse with a client.
pub trait Protocol: Sync {
    /// Answers calls until the client leaves or breaks the protocol, or the server is `stopping`.
    ///
    /// # Errors
    ///
    /// If the connection breaks.
    fn serve(&self, stream: &Stream, stopping: &AtomicBool) -> io::Result<()>;

    /// Tells a client why it is not served.
    ///
    /// # Errors
    ///
    /// If the connection breaks.
    fn turn_away(&self, stream: &Stream, reason: &str) -> io::Result<()>;
}

/// A listening socket. Each connection has a thread, so an idle or slow client holds up nobody.
#[derive(Debug)]
pub struct Listener {
    listener: TcpListener,
    stopper: Stopper,
    max_connections: usize,
    tls: Option<Tls>,
}

/// Ends [`Listener::run`] from another thread.
#[derive(Clone, Debug)]
pub struct Stopper {
    stopping: Arc<AtomicBool>,
    address: SocketAddr,
}

impl Listener {
    /// Listens on `address`; port 0 picks a free one. Clients wait until [`run`](Self::run).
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

    /// Serves clients until it is [stopped](Stopper::stop) and every connection has ended.
    pub fn run(self, protocol: &dyn Protocol) {
        let service = Service {
            protocol,
            tls: self.tls.as_ref(),
            stopping: &self.stopper.stopping,
            max_connections: self.max_connections,
            clients: Mutex::default(),
            client_left: Condvar::new(),
        };
        thread::scope(|scope| {
            for (id, accepted) in (0..).zip(self.listener.incoming()) {
                if service.stopping.load(Ordering::SeqCst) {
                    break;
                }
                if let Err(error) = accepted.and_then(|stream| service.admit(scope, id, stream)) {
                    log::warn!("could not take a connection: {error}");
                    // Out of files or threads, most likely. Trying again at once would only spin.
                    thread::sleep(Duration::from_millis(100));
                }
            }
            drop(self.listener);
            service.dismiss_clients();
        });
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
        // It fails only if the server has stopped already, or is awake with a queue to work through.
        let _ = TcpStream::connect_timeout(&own, GRACE);
    }
}

/// What the threads of a running server share.
struct Service<'a> {
    protocol: &'a dyn Protocol,
    tls: Option<&'a Tls>,
    stopping: &'a AtomicBool,
    max_connections: usize,
    clients: Mutex<Clients>,
    client_left: Condvar,
}

#[derive(Default)]
struct Clients {
    served: HashMap<u64, Arc<TcpStream>>,
    turned_away: HashMap<u64, Arc<TcpStream>>,
}

/// Gives a client's place back when its thread ends, or fails to start.
struct Place<'a>(&'a Service<'a>, u64);

impl Service<'_> {
    fn admit<'s>(&'s self, scope: &'s Scope<'s, '_>, id: u64, stream: TcpStream) -> io::Result<()> {
        let stream = Arc::new(stream);
        let mut clients = self.clients();
        let limit = self.max_connections;
        let has_room = clients.served.len() < limit;
        if has_room {
            clients.served.insert(id, Arc::clone(&stream));
        } else if clients.turned_away.len() < MAX_TURNED_AWAY {
            clients.turned_away.insert(id, Arc::clone(&stream));
        } else {
            return Ok(());
        }
        drop(clients);

        let place = Place(self, id);
        let converse = move || {
            let _place = place;
            let ended = Stream::new(stream, self.tls).and_then(|stream| {
                if has_room {
                    return self.protocol.serve(&stream, self.stopping);
                }
                stream.hurry()?;
                let reason = format!("the server is at its limit of {limit} connections");
                self.protocol.turn_away(&stream, &reason)
            });
            if let Err(error) = ended {
                log::debug!("a connection ended: {error}");
            }
        };
        thread::Builder::new().spawn_scoped(scope, converse)?;
        Ok(())
    }

    /// Wakes the idle connections, lets the busy ones reply, and cuts off those that will not.
    fn dismiss_clients(&self) {
        let clients = self.clients();
        clients.shut_down(Shutdown::Read);
        let is_busy = |clients: &mut Clients| !clients.served.is_empty();
        let waited = self.client_left.wait_timeout_while(clients, GRACE, is_busy);
        let (clients, _) = waited.unwrap_or_else(PoisonError::into_inner);
        clients.shut_down(Shutdown::Both);
    }

    fn clients(&self) -> MutexGuard<'_, Clients> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clients {
    fn shut_down(&self, how: Shutdown) {
        for stream in self.served.values().chain(self.turned_away.values()) {
            // It fails only for a client that has left already.
            let _ = stream.shutdown(how);
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let Self(service, id) = self;
        let mut clients = service.clients();
        clients.served.remove(id);
        clients.turned_away.remove(id);
        service.client_left.notify_one();
    }
}
