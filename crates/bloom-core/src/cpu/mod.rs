//! The vector instructions that this CPU has.

mod level;
mod prefetch;

#[cfg(target_arch = "x86_64")]
pub(crate) use level::{Avx2, Avx512};
pub use level::{Level, Simd};
#[doc(hidden)]
pub use prefetch::Cache;

/// Starts on a cache line, so that no vector load or store of it spans two.
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub(crate) T);
