//! The one generic filter, and a backend for each kind.

#[cfg(target_has_atomic = "64")]
mod atomic;
mod backend;
mod clock;
mod counting;
mod generic;
mod insert;
#[cfg(feature = "rayon")]
mod parallel;
mod plain;
mod scalable;
mod traits;
mod window;

#[cfg(target_has_atomic = "64")]
pub use atomic::{Atomic, AtomicFilter};
pub(crate) use backend::Lookup;
#[cfg(all(feature = "std", any(unix, windows)))]
pub(crate) use backend::assert_one_answer_each;
pub(crate) use clock::Clock;
pub use counting::{Counting, CountingFilter};
pub use generic::Filter;
pub use plain::{BloomFilter, Plain};
pub use scalable::{Scalable, ScalableFilter};
pub use traits::{Contains, Insert, Merge, Remove};
pub use window::{Window, WindowFilter};
