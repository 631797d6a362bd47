//! From a key's bytes to its 64-bit digest.

mod batch;
mod digest;
mod digester;
mod digests;
mod identity;
mod strategy;

pub(crate) use batch::Keys;
pub use digest::{Digest, mix};
pub use digester::Digester;
pub use digests::Digests;
pub(crate) use digests::{Buffered, CHUNK, GROUP};
pub use identity::Identity;
pub use strategy::HashStrategy;
