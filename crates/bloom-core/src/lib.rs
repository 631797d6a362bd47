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
//! # Kinds of filter
//!
//! | When | Use |
//! |---|---|
//! | You know about how many keys | [`BloomFilter`] |
//! | Threads insert at once | [`AtomicFilter`] |
//! | Keys keep coming | [`ScalableFilter`] |
//! | You remove keys | [`CountingFilter`] |
//! | Keys should expire | [`WindowFilter`] |
//! | The set never changes | [`StaticFilter`] |
//! | You have the keys, but not their number | [`Builder`] |
//! | You ask a stored filter without loading it | [`FileFilter`], [`FilterView`] |
//!
//! All take the same [`Config`], [`Key`]s and strategies. Code that is generic over the kind uses
//! [`Contains`], [`Insert`], [`Remove`] and [`Merge`].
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

/// What each kind of [`Filter`] is made of.
///
/// A kind of filter is an alias, such as `Filter<S, Plain>`, and the traits of its backend decide
/// which methods it has:
///
/// | Trait | Gives the filter | Backends |
/// |---|---|---|
/// | [`Lookup`](backend::Lookup) | `contains`, `stats`, `is_full` | all but `InPlace`, whose lookups can fail |
/// | [`Create`](backend::Create) | `new`, `with_config` | `Plain`, `Atomic`, `Counting`, `Scalable` |
/// | [`Update`](backend::Update) | `insert`, `clear` | `Plain`, `Counting`, `Scalable`, `Window` |
/// | [`Combine`](backend::Combine) | `merge` | `Plain`, `Counting`, `Scalable` |
/// | `Stored` | `save`, `load` | all but `View` and `InPlace` |
///
/// Name these traits in bounds, but do not call or implement their methods, which may change in any
/// release. Most generic code needs only [`Contains`], [`Insert`], [`Remove`] and [`Merge`].
pub mod backend {
    #[cfg(feature = "std")]
    pub use crate::file::describe::{Body, Stored};
    #[cfg(all(feature = "std", any(unix, windows)))]
    pub use crate::file::in_place::InPlace;
    pub use crate::file::view::View;
    #[cfg(target_has_atomic = "64")]
    pub use crate::filter::Atomic;
    pub use crate::filter::{
        Combine, Counting, Create, Lookup, Plain, Scalable, Static, Update, Window,
    };
    pub use crate::hash::Digests;
    pub use crate::storage::{Bytes, Memory};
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
#[cfg(feature = "unicode")]
pub use key::fold_case;
pub use key::{
    Binary, Encoder, Hashed, Key, KeyRules, KeySource, KeyTypes, Ngrams, Picked, SourceMismatch,
    Timestamp, Whole,
};
#[doc(hidden)]
pub use key::{Form, Origin};
pub use sizing::{Config, Fill, Headroom, Layout, Shape, Stats};
pub use spelling::{Digested, Spelling, TypedDigest};
