//! The one generic filter, and a backend for each kind.

#[cfg(target_has_atomic = "64")]
mod atomic;
mod backend;
mod builder;
mod clock;
mod counting;
mod distinct;
mod generic;
mod insert;
#[cfg(feature = "rayon")]
mod parallel;
mod plain;
mod ribbon;
mod room;
mod scalable;
mod traits;
mod window;

#[cfg(target_has_atomic = "64")]
pub use atomic::{Atomic, AtomicFilter};
#[cfg(all(feature = "std", any(unix, windows)))]
pub(crate) use backend::assert_one_answer_each;
pub use backend::{Combine, Create, Lookup, Update};
pub use builder::Builder;
pub(crate) use clock::Clock;
pub use counting::{Counting, CountingFilter};
pub use generic::Filter;
pub use plain::{BloomFilter, Plain};
#[cfg(all(feature = "std", any(unix, windows)))]
pub(crate) use ribbon::Tally;
pub use ribbon::{Static, StaticFilter};
pub use scalable::{Scalable, ScalableFilter};
pub use traits::{Contains, Insert, Merge, Remove};
pub use window::{Window, WindowFilter};
