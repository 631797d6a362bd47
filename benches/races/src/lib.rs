//! Times every part of the workspace beside its peers, and fills `docs/speed.md`.
//!
//! A race is a module, behind a feature of its name, that hands [`Row`]s to a [`Race`]. The
//! contestants of a row take turns, so that a machine's slow spell falls on all of them.

pub mod process;
mod race;
mod row;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "filters")]
mod filters;
#[cfg(feature = "fixed")]
mod fixed;
#[cfg(feature = "hello")]
mod hello;
#[cfg(feature = "overlap")]
mod overlap;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "resp")]
mod resp;
#[cfg(feature = "thrift")]
mod thrift;

use anyhow::{Context, Result};
use bench_kit::Machine;

pub use race::{Options, Race};
pub use row::{Line, Outcome, Row, Side, Turn};

type Module = fn(&mut Race) -> Result<()>;

/// Each name is also that of a feature, and of the region of `docs/speed.md` that the race fills.
const RACES: &[(&str, Module)] = &[
    #[cfg(feature = "cli")]
    ("cli", cli::run),
    #[cfg(feature = "files")]
    ("files", files::run),
    #[cfg(feature = "filters")]
    ("filters", filters::run),
    #[cfg(feature = "fixed")]
    ("fixed", fixed::run),
    #[cfg(feature = "hello")]
    ("hello", hello::run),
    #[cfg(feature = "overlap")]
    ("overlap", overlap::run),
    #[cfg(feature = "python")]
    ("python", python::run),
    #[cfg(feature = "redis")]
    ("redis", redis::run),
    #[cfg(feature = "resp")]
    ("resp", resp::run),
    #[cfg(feature = "thrift")]
    ("thrift", thrift::run),
];

/// Runs the race that `options` name.
///
/// # Errors
/// If the race was not built, a contestant fails or answers wrongly, or a page cannot be written.
pub fn run(options: &Options) -> Result<()> {
    let wanted = &options.race;
    let found = RACES.iter().find(|(name, _)| name == wanted);
    let unknown = || format!("no race `{wanted}` was built: use benches/races/run {wanted}");
    let (name, module) = found.with_context(unknown)?;
    println!("{name}, on {}", Machine::detect());
    let mut race = Race::new(name, options);
    module(&mut race)?;
    race.finish()
}
