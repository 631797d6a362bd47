//! Files of every kind and strategy, opened without being told either.

mod golden;
#[cfg(not(target_family = "wasm"))]
mod opening;
#[cfg(not(target_family = "wasm"))]
mod python;

use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{BloomFilter, Config, CountingFilter, ScalableFilter, WindowFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const KINDS: [Kind; 4] = [Kind::Plain, Kind::Scalable, Kind::Counting, Kind::Window];

const DAY: Duration = Duration::from_secs(24 * 3600);

/// A midnight in the year 2002, so a filter that reads the system's clock loses its keys.
const START: Duration = Duration::from_secs(12_000 * DAY.as_secs());

fn empty(kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome<AnyFilter> {
    let mut filter: AnyFilter = match kind {
        Kind::Plain => BloomFilter::with_config(config, strategy)?.into(),
        Kind::Scalable => ScalableFilter::with_config(config, strategy)?.into(),
        Kind::Counting => CountingFilter::with_config(config, strategy)?.into(),
        Kind::Window => WindowFilter::with_config(config, DAY, strategy)?.into(),
    };
    filter.set_time(START)?;
    Ok(filter)
}

fn bytes_of(filter: &AnyFilter) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    filter.write_to(&mut bytes)?;
    Ok(bytes)
}
