//! Bloom filters that keep every acknowledged key through a crash, and what a server needs round them.
//!
//! [`FileStore`] keeps one filter, and [`FolderStore`] a folder of named ones. Both work alike. One
//! thread decides each change, syncs it to a write-ahead log, and only then applies it in memory, so
//! whatever a lookup sees is durable. Changes that arrive during one sync share the next. When the log
//! is long, a checkpoint saves the changed filters in the background and drops it.
//!
//! ```
//! use bloom_store::{FolderStore, Items, Options, Outcome, Recipe, Request};
//! # let folder = tempfile::tempdir()?;
//!
//! let store = FolderStore::open(&folder, Options::default())?;
//! let outcomes = store.commit(vec![Request::Add {
//!     name: b"users"[..].into(),
//!     items: Items::new(&[b"alice", b"alice"]),
//!     if_missing: Some(Recipe::growing(1000, 0.01)),
//! }]);
//! assert!(matches!(&outcomes[0], Ok(Outcome::Added { was_new, .. }) if was_new == &[true, false]));
//!
//! let users = store.catalog().get(b"users").unwrap().filter;
//! assert_eq!(users.contains_each(&["alice", "bob"]), [true, false]);
//! store.close()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`net`] has the accept loop, TLS and metrics that the protocols share.

mod activity;
mod catalog;
mod disk;
mod engine;
mod error;
mod file;
mod folder;
mod live;
mod loading;
mod log;
mod memory;
pub mod net;
mod plan;
mod recipe;
mod request;
mod saver;
mod store;
#[cfg(test)]
mod tests;
mod unsaved;
mod words;
mod writer;

pub use activity::Activity;
pub use catalog::{Catalog, Name, Named, unix_millis};
pub use engine::Options;
pub use error::{Denial, LogFault, StorageError};
pub use file::FileStore;
pub use folder::{Backup, FolderStore, Listed, Placement, Upload};
pub use live::{LiveFilter, Summary};
pub use loading::Loading;
pub use memory::Memory;
pub use recipe::{Form, Recipe};
pub use request::{Items, Outcome, Query, Request};
pub use store::{Refusal, Store};

/// Reads `bytes` as a log, as a record and as a manifest, for the fuzzer.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) {
    log::fuzz(bytes);
    folder::fuzz_manifest(bytes);
}
