//! From a key's bytes to its 64-bit digest.

mod batch;
mod digest;
mod digester;
mod identity;
mod strategy;

pub(crate) use batch::{CHUNK, Digests, GROUP, Keys};
pub use digest::{Digest, mix};
pub use digester::Digester;
pub use identity::Identity;
pub use strategy::HashStrategy;
