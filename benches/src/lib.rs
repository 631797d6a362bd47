//! Compares hash strategies as Bloom filters use them, and writes a report with charts.
//!
//! To see a strategy of your own beside ours, hand it to a [`Report`] and run the program with
//! `cargo run --release`. `--help` lists the options. Without this crate's default features, the
//! program needs far fewer crates and no C compiler, and `--keys` reads only plain lists.
//!
//! ```no_run
#![doc = include_str!("../examples/own_hash.rs")]
//! ```

mod command;
mod contender;
mod flaw;
mod key_file;
mod measure;
mod record;
mod render;
mod stats;
mod verdict;

use std::process::ExitCode;

pub use bloom_core::HashStrategy;

use crate::contender::Contender;
use crate::measure::Stopwatch;

const PAGE: &str = "report.md";
/// The folder beside the page that holds its charts and figures.
const ASSETS: &str = "report";
const FIGURES: &str = "figures.json";

/// The strategies to compare: ours, and any that you add.
#[must_use = "nothing is measured until `run` is called"]
pub struct Report {
    contenders: Vec<Contender>,
    criterion: Option<Stopwatch>,
}

impl Report {
    /// A report on every strategy of `bloom-strategies`.
    pub fn new() -> Self {
        let contenders = bloom_strategies::ALL.iter().map(Contender::ours).collect();
        Self {
            contenders,
            criterion: None,
        }
    }

    /// Adds a strategy, with a few words on what it is.
    pub fn with<S>(mut self, strategy: S, description: &str) -> Self
    where
        S: HashStrategy + Clone + Send + Sync + 'static,
    {
        self.contenders
            .push(Contender::users(strategy, description));
        self
    }

    /// Adds a strategy that takes a seed, so that the stress tests can try several.
    pub fn with_seeded<S>(mut self, with_seed: impl Fn(u64) -> S, description: &str) -> Self
    where
        S: HashStrategy + Clone + Send + Sync + 'static,
    {
        let contender = Contender::users(with_seed(0), description);
        self.contenders.push(contender.with_seeds(with_seed));
        self
    }

    /// Lets `cargo bench` bring Criterion, which no user's program then has to build.
    #[doc(hidden)]
    pub fn with_criterion(mut self, stopwatch: Stopwatch) -> Self {
        self.criterion = Some(stopwatch);
        self
    }

    /// Measures and writes as this process's arguments ask. It prints the verdict, or any error.
    pub fn run(self) -> ExitCode {
        match command::run(&self.contenders, self.criterion) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {error:#}");
                ExitCode::FAILURE
            }
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        Self::new()
    }
}
