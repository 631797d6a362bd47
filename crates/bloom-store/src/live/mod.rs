//! A filter in memory, which many threads read while one adds to it.
//!
//! Nobody holds the filter's lock for more than a short slice of keys. Work that needs the whole filter
//! to stand still, such as a checkpoint, shares its `Arc` instead. While the `Arc` is shared the filter
//! is frozen: new keys go to a backlog that lookups consult too. The last holder to let go of the `Arc`
//! thaws the filter, by moving the backlog in.

mod backlog;
mod filter;
mod footprint;
mod room;
mod snapshot;
mod summary;

pub use self::filter::LiveFilter;
pub(crate) use self::filter::{Additions, Frozen, insert_durable};
pub(crate) use self::footprint::cost;
pub(crate) use self::snapshot::{Snapshot, Tap};
pub use self::summary::Summary;
