//! The vector instructions that this CPU has.

mod level;
mod prefetch;

#[cfg(target_arch = "x86_64")]
pub(crate) use level::{Avx2, Avx512};
pub use level::{Level, Simd};
#[doc(hidden)]
pub use prefetch::Cache;
