//! The service on loopback, byte by byte.

mod bounds;
mod commands;
mod connections;
mod digests;
mod transfers;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::thread;
use std::time::Duration;

use bloom_resp::Service;
use bloom_store::net::{Listener, Metrics, Stopper};
use bloom_store::{FolderStore, Options};

const MAX_MEMORY: u64 = 100_000_000;
const MAX_CONNECTIONS: usize = 8;

fn serving(test: impl FnOnce(SocketAddr)) {
    serving_with(|service| service, test);
}

fn serving_with(configure: impl FnOnce(Service) -> Service, test: impl FnOnce(SocketAddr)) {
    let folder = tempfile::tempdir().unwrap();
    run(
        &configure(Service::new(&open(folder.path()), &Metrics::default())),
        test,
    );
}

fn serving_folder(folder: &Path, test: impl FnOnce(SocketAddr)) {
    run(&Service::new(&open(folder), &Metrics::default()), test);
}

fn open(folder: &Path) -> FolderStore {
    let options = Options {
        max_memory: MAX_MEMORY,
        ..Options::default()
    };
    FolderStore::open(folder, options).unwrap()
}

fn run(service: &Service, test: impl FnOnce(SocketAddr)) {
    struct StopOnDrop(Stopper);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            self.0.stop();
        }
    }
    let listener = Listener::bind(([127, 0, 0, 1], 0).into())
        .unwrap()
        .max_connections(MAX_CONNECTIONS);
    thread::scope(|scope| {
        let (address, _stop) = (listener.address(), StopOnDrop(listener.stopper()));
        scope.spawn(|| service.run(listener).unwrap());
        test(address);
    });
}

fn encode(words: &[&[u8]]) -> Vec<u8> {
    let mut bytes = format!("*{}\r\n", words.len()).into_bytes();
    for word in words {
        bytes.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
    }
    bytes
}

fn encode_line(line: &str) -> Vec<u8> {
    encode(&Vec::from_iter(line.split(' ').map(str::as_bytes)))
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        Self(BufReader::new(stream))
    }

    fn send(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.strip_suffix("\r\n").expect("a whole line").into()
    }

    fn bulk(&mut self, head: &str) -> Vec<u8> {
        let mut bytes = vec![0; head[1..].parse().unwrap()];
        self.0.read_exact(&mut bytes).unwrap();
        assert_eq!(self.line(), "");
        bytes
    }

    /// One reply, with its types' marks: arrays in brackets, maps in braces, and strings in quotes.
    fn reply(&mut self) -> String {
        let line = self.line();
        let mut elements = |each: usize| {
            let count = each * line[1..].parse::<usize>().unwrap();
            Vec::from_iter((0..count).map(|_| self.reply())).join(" ")
        };
        match line.as_bytes()[0] {
            b'*' => format!("[{}]", elements(1)),
            b'%' => format!("{{{}}}", elements(2)),
            b'$' if line != "$-1" => format!("'{}'", String::from_utf8_lossy(&self.bulk(&line))),
            _ => line,
        }
    }

    fn call(&mut self, line: &str) -> String {
        self.send(&encode_line(line));
        self.reply()
    }

    /// The next reply, which must be a string.
    fn bytes(&mut self) -> Vec<u8> {
        let head = self.line();
        self.bulk(&head)
    }

    /// Repeats the call until its reply starts with `expected`, however slow the machine is.
    #[track_caller]
    fn await_reply(&mut self, line: &str, expected: &str) {
        let is_expected = |_| {
            thread::sleep(Duration::from_millis(5));
            self.call(line).starts_with(expected)
        };
        assert!((0..10_000).any(is_expected), "never {expected}");
    }

    /// Holds a conversation of lines `COMMAND => REPLY`. A reply that ends in `...` is only its start.
    #[track_caller]
    fn converse(&mut self, script: &str, is_pipelined: bool) {
        let steps = Vec::from_iter(
            script
                .lines()
                .filter_map(|line| line.trim().split_once(" => ")),
        );
        assert_eq!(steps.len(), script.trim().lines().count());
        if is_pipelined {
            self.send(&Vec::from_iter(
                steps.iter().flat_map(|(command, _)| encode_line(command)),
            ));
        }
        for (command, expected) in steps {
            let reply = if is_pipelined {
                self.reply()
            } else {
                self.call(command)
            };
            match expected.strip_suffix("...") {
                Some(start) => assert!(reply.starts_with(start), "{command}: {reply}"),
                None => assert_eq!(reply, expected, "{command}"),
            }
        }
    }

    fn is_closed(&mut self) -> bool {
        self.0.read(&mut [0]).unwrap() == 0
    }
}

/// Holds the conversation with two new servers: one command at a time, and all at once.
#[track_caller]
fn converse(script: &str) {
    for is_pipelined in [false, true] {
        serving(|address| Client::connect(address).converse(script, is_pipelined));
    }
}
