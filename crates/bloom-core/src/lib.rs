//! Vectorised Bloom filters with pluggable hash strategies.
//!
//! A filter answers "have I seen this key?" in a fraction of a set's memory. It never forgets a
//! key, and wrongly says yes at no more than the rate that you choose. This crate knows no hash
//! function: add a strategy crate (`bloom-xxhash` is the recommended one) or implement
//! [`HashStrategy`].
//!
//! ```
//! use bloom_core::{BloomFilter, Config};
//! use bloom_xxhash::Xxh3;
//!
//! let config = Config::new(50_000, 0.001).ignore_case();
//! let mut taken = BloomFilter::with_config(config, Xxh3::default())?;
//! taken.insert("Straße");
//! assert!(taken.contains("STRASSE"));
//! assert!(!taken.contains("avenue"));
//! # Ok::<(), bloom_core::Error>(())
//! ```
//!
//! Beside [`BloomFilter`] stand [`AtomicFilter`] for threads, [`ScalableFilter`] for unknown sizes,
//! [`CountingFilter`] for removal and [`WindowFilter`] for expiry. All take the same [`Config`],
//! [`Key`]s and strategies.
//!
//! # Features
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `std` | yes | Detection of the CPU at run time, huge pages, files. Without it: `no_std` + `alloc`. |
//! | `derive` | yes | `#[derive(Key)]`. |
//! | `rayon` | no | `par_insert_many` and `par_contains_many`. |
//! | `serde` | no | `Serialize` and `Deserialize` for every filter, as the bytes of its file. |
//! | `testing` | no | The conformance test for authors of strategies. |
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

#[cfg(target_has_atomic = "64")]
mod atomic;
mod config;
mod counting;
mod digest;
mod digester;
mod error;
#[cfg(feature = "std")]
pub mod file;
mod filter;
mod identity;
mod kernel;
mod key;
mod line_ops;
mod memory;
mod model;
#[cfg(feature = "rayon")]
mod parallel;
mod pipeline;
mod probe;
mod scalable;
mod search;
mod shape;
mod short_batch;
mod simd;
mod stats;
mod strategy;
mod table;
#[cfg(feature = "testing")]
pub mod testing;
mod walk;
#[cfg(target_has_atomic = "64")]
mod window;

#[cfg(target_has_atomic = "64")]
pub use atomic::AtomicFilter;
#[cfg(feature = "derive")]
pub use bloom_derive::Key;
pub use config::Config;
pub use counting::CountingFilter;
pub use digest::{Digest, mix};
pub use digester::Digester;
pub use error::Error;
#[cfg(all(feature = "std", any(unix, windows)))]
pub use file::MappedFilter;
pub use filter::BloomFilter;
pub use identity::Identity;
pub use key::{Encoder, Key, KeyRules};
pub use scalable::ScalableFilter;
pub use shape::{Layout, Shape};
pub use simd::{Level, Simd};
pub use stats::{Fill, Stats};
pub use strategy::HashStrategy;
#[cfg(target_has_atomic = "64")]
pub use window::WindowFilter;
