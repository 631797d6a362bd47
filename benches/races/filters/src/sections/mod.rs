//! The parts of the race, in the order of the page.

mod features;
mod kinds;
mod plain;

use crate::{Options, report::Findings};

pub(crate) struct Section {
    /// For `--section`, and the key of its figures in `speed.json`.
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Options) -> Findings,
}

impl Section {
    const fn new(name: &'static str, run: fn(&Options) -> Findings) -> Self {
        Self { name, run }
    }
}

/// The first is the one that a partial run takes unless told otherwise.
pub(crate) const ALL: &[Section] = &[
    Section::new("peers", plain::run),
    Section::new("atomic", kinds::atomic),
    Section::new("scalable", kinds::scalable),
    Section::new("counting", kinds::counting),
    Section::new("window", kinds::window),
    Section::new("threads", features::threads),
    Section::new("ignore-case", features::ignore_case),
    Section::new("run-time", features::run_time_strategy),
    Section::new("small-batches", features::small_batches),
];
