//! Serving each connection on a thread of its own, for protocols whose reads block.

use std::collections::HashMap;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::{self, Scope};

use parking_lot::{Condvar, Mutex};

use super::listener::{Arrival, GRACE, Listener};
use super::stream::Stream;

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

impl Listener {
    /// Serves each client on a thread, until the listener is [stopped](super::Stopper::stop) and every
    /// connection has ended.
    pub fn run(self, protocol: &dyn Protocol) {
        let threads = Threads {
            protocol,
            stopping: Arc::clone(&self.stopper.stopping),
            max_connections: self.max_connections,
            sockets: Mutex::default(),
            client_left: Condvar::new(),
        };
        thread::scope(|scope| {
            let mut id = 0;
            self.accept(|arrival| {
                id += 1;
                threads.admit(scope, id, arrival)
            });
            threads.dismiss_clients();
        });
    }
}

/// What the threads of a running server share.
struct Threads<'a> {
    protocol: &'a dyn Protocol,
    stopping: Arc<AtomicBool>,
    max_connections: usize,
    sockets: Mutex<HashMap<u64, Arc<TcpStream>>>,
    client_left: Condvar,
}

/// Forgets a client's socket when its thread ends, or fails to start.
struct Departure<'a>(&'a Threads<'a>, u64);

impl Threads<'_> {
    fn admit<'s>(&'s self, scope: &'s Scope<'s, '_>, id: u64, arrival: Arrival) -> io::Result<()> {
        let Arrival {
            socket,
            transport,
            seat,
        } = arrival;
        let socket = Arc::new(socket);
        self.sockets.lock().insert(id, Arc::clone(&socket));
        let departure = Departure(self, id);
        let converse = move || {
            let (_departure, seat) = (departure, seat);
            let ended = Stream::new(socket, transport).and_then(|stream| {
                if seat.is_served {
                    return self.protocol.serve(&stream, &self.stopping);
                }
                stream.hurry()?;
                let limit = self.max_connections;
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
        // A shutdown fails only for a client that has left already.
        let mut sockets = self.sockets.lock();
        for socket in sockets.values() {
            let _ = socket.shutdown(Shutdown::Read);
        }
        self.client_left
            .wait_while_for(&mut sockets, |sockets| !sockets.is_empty(), GRACE);
        for socket in sockets.values() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Departure<'_> {
    fn drop(&mut self) {
        let Self(threads, id) = self;
        threads.sockets.lock().remove(id);
        threads.client_left.notify_one();
    }
}
