//! Where the bits live: owned, borrowed or shared among threads.

mod block;
mod memory;
#[cfg(target_has_atomic = "64")]
mod shared;
mod table;

pub(crate) use block::Block;
pub use memory::Memory;
#[cfg(target_has_atomic = "64")]
pub(crate) use shared::{Shared, SharedWord};
pub use table::Bytes;
pub(crate) use table::Table;
