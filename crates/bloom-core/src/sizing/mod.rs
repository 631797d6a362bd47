//! How large a filter must be, where a digest's bits fall in it, and how full it is.

mod config;
mod goal;
mod headroom;
mod model;
mod probe;
mod schedule;
mod shape;
mod stats;

pub use config::Config;
pub(crate) use goal::{Choice, Goal};
pub use headroom::Headroom;
pub(crate) use model::digest_floor;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) use probe::SALTS;
#[cfg(feature = "rayon")]
pub(crate) use probe::part_of;
#[cfg(target_arch = "x86_64")]
pub(crate) use probe::{PATTERN_MULTIPLIER, STEP};
pub(crate) use probe::{PLACE_MULTIPLIER, Probe, scale};
pub(crate) use schedule::Schedule;
pub(crate) use shape::{LINE_BYTES, LINE_WORDS, MAX_BLOCK_PROBES, SPLIT_WORDS};
pub use shape::{Layout, Shape};
pub use stats::{Fill, Stats};
