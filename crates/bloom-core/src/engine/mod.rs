//! Takes digests through their probes: one at a time, in a batch, or through several tables.
//!
//! Only a [`Visit`](visit::Visit) knows the storage, and only a kernel the instruction set.

mod batch;
mod bits;
mod counters;
mod generations;
mod search;
#[cfg(target_has_atomic = "64")]
mod shared;
mod single;
mod visit;

pub(crate) use batch::{SHORT_BATCH, short_batch, visit_inlined, visit_many};
#[cfg(feature = "rayon")]
pub(crate) use bits::SetFrom;
pub(crate) use bits::{Set, Test};
pub(crate) use counters::{Decrement, Increment, Overflow, PLANES, TestCounters};
pub(crate) use generations::{GENERATIONS, Renew, TestGenerations};
pub(crate) use search::{BLOCK, Search, Selection, find_many, find_one, is_searched};
#[cfg(target_has_atomic = "64")]
pub(crate) use shared::{SetShared, TestShared};
pub(crate) use single::visit_one;
#[cfg(feature = "rayon")]
pub(crate) use visit::NEARBY_BYTES;
