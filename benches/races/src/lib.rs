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
#[cfg(feature = "redis")]
mod redis;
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
    #[cfg(feature = "redis")]
    ("redis", redis::run),
    #[cfg(feature = "thrift")]
    ("thrift", thrift::run),
];

/// Runs the races that `options` name.
///
/// # Errors
/// If a race was not built, a contestant fails or answers wrongly, or a page cannot be written.
pub fn run(options: &Options) -> Result<()> {
    let find = |name: &String| {
        let found = RACES.iter().find(|(known, _)| known == name);
        found.with_context(|| format!("no race `{name}` was built: use benches/races/run {name}"))
    };
    let races: Vec<_> = options.races.iter().map(find).collect::<Result<_>>()?;
    println!("{}", Machine::detect());
    for &(name, module) in races {
        let mut race = Race::new(name, options);
        module(&mut race)
            .and_then(|()| race.finish())
            .with_context(|| format!("in the race `{name}`"))?;
    }
    Ok(())
}
