//! A folder of durable Bloom filters, served to any Redis client with RedisBloom's commands.
//!
//! A [`Service`] answers RESP2 and RESP3 from a [`FolderStore`](bloom_store::FolderStore), on the
//! connections that a [`Listener`](bloom_store::net::Listener) accepts.
//!
//! ```
//! use std::io::{Read, Write};
//!
//! use bloom_resp::Service;
//! use bloom_store::net::{Listener, Metrics};
//! use bloom_store::{FolderStore, Options};
//! # let folder = tempfile::tempdir()?;
//!
//! let store = FolderStore::open(&folder, Options::default())?;
//! let listener = Listener::bind("127.0.0.1:0".parse()?)?;
//! let (address, stopper) = (listener.address(), listener.stopper());
//! let serving = std::thread::spawn(move || {
//!     Service::new(&store, &Metrics::default()).run(listener).unwrap();
//!     store.close()
//! });
//!
//! let (mut client, mut replies) = (std::net::TcpStream::connect(address)?, String::new());
//! client.write_all(b"BF.ADD users alice\r\nBF.EXISTS users bob\r\nQUIT\r\n")?;
//! client.read_to_string(&mut replies)?;
//! assert_eq!(replies, ":1\r\n:0\r\n+OK\r\n");
//! # drop(client);
//!
//! stopper.stop();
//! serving.join().unwrap()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod client;
mod commands;
mod glob;
pub mod limits;
mod net;
mod parser;
mod reply;
mod service;
mod session;
mod transaction;
mod transfers;

#[doc(hidden)]
pub use parser::fuzz;
pub use service::Service;
