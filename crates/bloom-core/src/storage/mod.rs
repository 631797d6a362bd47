//! Where the bits live: owned, borrowed or shared among threads.

mod block;
mod memory;
#[cfg(target_has_atomic = "64")]
mod shared;
mod table;

pub(crate) use block::Block;
pub(crate) use memory::Memory;
#[cfg(target_has_atomic = "64")]
pub(crate) use shared::{Shared, SharedWord};
pub(crate) use table::{Bytes, Table};
