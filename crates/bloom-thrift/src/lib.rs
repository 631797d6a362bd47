//! A Bloom filter served over Apache Thrift, to clients in any language.
//!
//! A [`Server`] answers the calls of [`INTERFACE`] from a [`Store`]. [`FileStore`] is the one behind
//! `bloom serve`: it syncs each new key to a log before the client hears that it was added.
//!
//! ```
//! use bloom_thrift::{Client, FileStore, Server};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("seen.bloom");
//!
//! let store = FileStore::open(path)?;
//! let server = Server::bind("127.0.0.1:0".parse()?)?;
//! let (address, stopper) = (server.address(), server.stopper());
//! let serving = std::thread::spawn(move || {
//!     server.run(&store);
//!     store.close()
//! });
//!
//! let mut client = Client::connect(address)?;
//! assert!(client.add("alice")?);
//! assert_eq!(client.contains_many(&["alice", "bob"])?, [true, false]);
//!
//! stopper.stop();
//! serving.join().unwrap()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod connection;
mod inbox;
pub mod limits;
mod reply;
mod request;
mod server;

pub use bloom_store::net::Stopper;
pub use bloom_store::{FileStore, LogFault, Refusal, StorageError, Store};
pub use client::{Client, ClientError};
pub use server::{Server, Service};

/// The text of `bloom.thrift`, from which Apache's compiler generates clients.
pub const INTERFACE: &str = include_str!("../bloom.thrift");
