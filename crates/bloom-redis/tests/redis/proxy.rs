//! Stands between a client and a test's server, to break the connection at a chosen command.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use bloom_redis::Address;
use redis_testbed::Server;

pub(crate) enum Fault {
    /// The command runs, and the connection closes in place of its reply.
    LoseReply,
    /// Neither the command nor anything after it arrives, as if the client had died.
    Die,
    /// The command arrives once this server, a replica, is frozen.
    Freeze(Arc<Server>),
    /// The command arrives once the server has run this one.
    RunFirst(&'static [&'static str]),
}

pub(crate) struct Proxy {
    port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    trap: Mutex<Option<(&'static str, Fault)>>,
    is_dead: AtomicBool,
    is_dropped: AtomicBool,
}

impl Proxy {
    pub(crate) fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, server_port) = (listener.local_addr().unwrap().port(), server.port());
        let state = Arc::new(State::default());
        let shared = state.clone();
        thread::spawn(move || {
            let clients = listener.incoming().flatten();
            for client in clients.take_while(|_| !shared.is_dropped.load(SeqCst)) {
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                let state = shared.clone();
                thread::spawn(move || relay(&client, &server, &state));
            }
        });
        Self { port, state }
    }

    pub(crate) fn address(&self, timeout: u32) -> Address {
        self.address_with(&format!("timeout={timeout}"))
    }

    pub(crate) fn address_with(&self, parameters: &str) -> Address {
        let url = format!("redis://127.0.0.1:{}?filter=f&{parameters}", self.port);
        url.parse().unwrap()
    }

    pub(crate) fn address_as(&self, credentials: &str) -> Address {
        let url = format!("redis://{credentials}127.0.0.1:{}?filter=f", self.port);
        url.parse().unwrap()
    }

    /// Arms `fault` for the next request that holds `text`.
    pub(crate) fn on(&self, text: &'static str, fault: Fault) {
        *self.state.trap.lock().unwrap() = Some((text, fault));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.is_dropped.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn relay(client: &TcpStream, server: &TcpStream, state: &State) {
    let loses_reply = AtomicBool::new(false);
    let pump = |mut from: &TcpStream, mut to: &TcpStream, passes: &dyn Fn(&[u8]) -> bool| {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            if !passes(&buffer[..count]) || to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(server, client, &|_| !loses_reply.load(SeqCst)));
        pump(client, server, &|request| {
            let request = String::from_utf8_lossy(request);
            let mut trap = state.trap.lock().unwrap();
            match trap.take_if(|(text, _)| request.contains(*text)) {
                Some((_, Fault::LoseReply)) => loses_reply.store(true, SeqCst),
                Some((_, Fault::Die)) => state.is_dead.store(true, SeqCst),
                Some((_, Fault::Freeze(replica))) => replica.set_frozen(true),
                Some((_, Fault::RunFirst(command))) => {
                    let port = server.peer_addr().unwrap().port();
                    let mut client = redis::Client::open(("127.0.0.1", port)).unwrap();
                    redis::Cmd::new().arg(command).exec(&mut client).unwrap();
                }
                None => {}
            }
            !state.is_dead.load(SeqCst)
        });
    });
}
