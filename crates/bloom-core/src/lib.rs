//! Vectorised Bloom filters with pluggable hash strategies.
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod simd;
mod strategy;
#[cfg(feature = "testing")]
pub mod testing;

pub use simd::{Level, Simd};
pub use strategy::HashStrategy;
