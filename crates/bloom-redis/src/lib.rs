//! One Bloom filter shared by many machines, on a stock Redis or Valkey, single node or Cluster.
//!
//! ```no_run
//! use bloom_core::Config;
//! use bloom_redis::{Address, RedisFilter};
//! use bloom_xxhash::Xxh3;
//!
//! let address: Address = "redis://127.0.0.1:6379/0?filter=seen".parse()?;
//! let seen = RedisFilter::create(&address, Config::new(1_000_000, 0.01), Xxh3::default())?;
//! if seen.insert("alice")? {
//!     println!("no other client has had alice");
//! }
//!
//! let mut answers = [false; 2];
//! seen.contains_many(&["alice", "bob"], &mut answers)?;
//! assert_eq!(answers, [true, false]);
//! # Ok::<(), bloom_redis::Error>(())
//! ```
//!
//! Keys, strategies and bits are those of a local [`BloomFilter`](bloom_core::BloomFilter). The
//! filter is as durable as the Redis that holds it. A missing part gives an [`Error`], but a server
//! that went back to older data is noticed only by [clients that saw more](Error::RolledBack).

mod address;
mod contents;
mod durability;
mod error;
mod filter;
mod head;
mod insert;
mod layout;
mod lookup;
mod net;
mod publish;
mod reservation;
mod room;
mod served;
mod traits;
mod watermarks;

pub use address::Address;
pub use error::Error;
pub use filter::{RedisFilter, exists};
pub use served::{BloomServer, Download, Export, ServedFilter};
