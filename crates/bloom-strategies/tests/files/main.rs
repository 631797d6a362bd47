//! Files of every kind and strategy, opened without being told either.

mod golden;
#[cfg(not(target_family = "wasm"))]
mod opening;
#[cfg(not(target_family = "wasm"))]
mod python;

use std::time::Duration;

use bloom_core::Config;
use bloom_core::file::Kind;
use bloom_strategies::{AnyFilter, AnyStrategy};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const KINDS: [Kind; 4] = [Kind::Plain, Kind::Scalable, Kind::Counting, Kind::Window];

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A midnight in the year 2002, so a filter that reads the system's clock loses its keys.
const START: Duration = Duration::from_secs(12_000 * DAY.as_secs());

fn empty(kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome<AnyFilter> {
    let config = match kind {
        Kind::Window => config.window(DAY),
        _ => config,
    };
    let mut filter = AnyFilter::new(kind, config, strategy)?;
    filter.set_time(START)?;
    Ok(filter)
}
