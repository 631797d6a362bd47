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
//! [`Key`]s and strategies. [`FilterView`] and [`FileFilter`] read any of them where it is stored.
//! A [`Builder`] sizes a filter by its keys, and makes the smallest kind, a [`StaticFilter`].
//! Code that is generic over the kind uses [`Contains`], [`Insert`], [`Remove`] and [`Merge`].
//!
//! # Features
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `std` | yes | Detection of the CPU at run time, huge pages, files. Without it: `no_std` + `alloc`. |
//! | `derive` | yes | `#[derive(Key)]`. |
//! | `unicode` | yes | The tables for [`Config::ignore_case`]. Without them, such a filter is refused. |
//! | `rayon` | no | `par_insert_many`, `par_contains_many`, and builds on all cores. |
//! | `serde` | no | `Serialize` and `Deserialize` for every filter, as the bytes of its file. |
//! | `bytes`, `uuid` | no | `Bytes` and `Uuid` as keys. |
//! | `spill` | no | A memory limit for a [`Builder`], which then uses a temporary file. |
//! | `testing` | no | The conformance test for authors of strategies, and `set_simd`. |
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// `tests/layers.rs` has the order of these layers, and checks that each imports only earlier ones.
pub mod cpu;
mod engine;
mod error;
pub mod file;
mod filter;
mod format;
#[cfg(feature = "std")]
mod fs;
mod hash;
mod kernel;
mod key;
#[cfg(all(feature = "std", unix))]
mod os;
mod sizing;
mod spelling;
mod storage;
#[cfg(feature = "testing")]
pub mod testing;

/// The backends that the aliases of [`Filter`] name.
pub mod backend {
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub use crate::file::InPlace;
    pub use crate::file::View;
    #[cfg(target_has_atomic = "64")]
    pub use crate::filter::Atomic;
    pub use crate::filter::{Counting, Plain, Scalable, Static, Window};
}

#[cfg(feature = "derive")]
pub use bloom_derive::Key;
pub use cpu::Simd;
pub use error::Error;
pub use file::FilterView;
#[cfg(all(feature = "std", any(unix, windows)))]
pub use file::{FileFilter, MappedFilter};
#[cfg(target_has_atomic = "64")]
pub use filter::AtomicFilter;
pub use filter::{
    BloomFilter, Builder, Contains, CountingFilter, Filter, Insert, Merge, Remove, ScalableFilter,
    StaticFilter, WindowFilter,
};
pub use hash::{Digest, Digester, HashStrategy, Identity, mix};
#[doc(hidden)]
pub use key::Form;
#[cfg(feature = "unicode")]
pub use key::fold_case;
pub use key::{
    Binary, Encoder, Hashed, Key, KeyRules, KeySource, KeyTypes, Ngrams, Picked, SourceMismatch,
    Timestamp, Whole,
};
pub use sizing::{Config, Fill, Headroom, Layout, Shape, Stats};
pub use spelling::{Digested, Spelled, Spelling, TypedDigest};
