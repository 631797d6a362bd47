//! The xxHash family: [`Xxh3`], the recommended strategy, and the older [`Xxh64`].
//!
//! ```
//! use bloom_core::HashStrategy;
//! use bloom_xxhash::Xxh3;
//!
//! assert_eq!(Xxh3::default().hash(b""), 0x2d06_8005_38d3_94c2);
//! assert_ne!(Xxh3::with_seed(7).hash(b""), Xxh3::default().hash(b""));
//! ```
#![no_std]

mod xxh3;
mod xxh64;

pub use xxh3::Xxh3;
pub use xxh64::Xxh64;
