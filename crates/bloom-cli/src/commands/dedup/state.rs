//! The filter that `dedup` makes or goes on with, in a file or on a server.

use anyhow::{Result, bail};
use bloom_core::file::Kind;
use bloom_core::{Config, Digester, KeyTypes};
use bloom_strategies::AnyStrategy;
use humantime::format_duration;

use crate::commands::dedup::args::Args;
use crate::input::{Hasher, Sources};
use crate::store::Location;

const WINDOW_CAPACITY: u64 = 1_000_000;
/// A wrong guess at the number of runs costs at most about a gigabyte.
const MOST_FIRST_RUNS: u64 = 256_000_000;

/// The kind and settings of a new filter.
pub(super) fn blueprint(args: &Args, sources: &Sources) -> Result<(Kind, Config)> {
    Ok(match args.window {
        Some(window) => (Kind::Window, args.config(WINDOW_CAPACITY)?.window(window)),
        None => (Kind::Scalable, args.config(first_capacity(args, sources))?),
    })
}

/// Each stage costs every key a cache miss, so the filter starts larger for a large input.
fn first_capacity(args: &Args, sources: &Sources) -> u64 {
    // A run that is given its inputs bit by bit must end with the filter of one that has them all.
    let may_resume = args.state.is_some() && args.output_dir.is_some();
    let least = if args.state.is_some() {
        100_000
    } else {
        1_000_000
    };
    let mut words = sources.guess_words();
    match (sources.splitter().run_length(), may_resume) {
        (None, true) => 1_000_000,
        (None, false) => (sources.total_bytes().unwrap_or(0) / 256).clamp(least, 4_000_000),
        (Some(_), true) => (8 * words.next().unwrap_or(0)).clamp(least, MOST_FIRST_RUNS),
        (Some(_), false) => words.sum::<u64>().clamp(least, MOST_FIRST_RUNS),
    }
}

/// Fails if a `state` with the settings `stored` would drop or print other rows than were asked for.
pub(super) fn ensure_suits(
    args: &Args,
    state: &Location,
    stored: Config,
    items: u64,
) -> Result<()> {
    match (stored.window_length(), args.window) {
        (Some(stored), Some(wanted)) if stored != wanted => {
            bail!("{state} was made with --window {}", format_duration(stored))
        }
        (None, Some(_)) => bail!("{state} was made without --window, and forgets nothing"),
        _ => {}
    }
    args.ensure_suits(state, stored)?;
    args.input.ensure_suits(state, stored, items)
}

/// Records count as keys of unknown type, but those of `dedup` hold only texts. Asking for other
/// forms too would multiply the rate.
pub(super) fn hasher(digester: &Digester<AnyStrategy>, mut types: KeyTypes) -> Hasher {
    types.unknown = false;
    Hasher::new(digester, types)
}
