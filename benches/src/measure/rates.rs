//! False-positive rates of our filters.

use anyhow::{Result, ensure};
use bloom_core::{BloomFilter, Config, HashStrategy};

use super::key_set::Split;
use crate::contender::Strategy;
use crate::record::{Fill, Layout, Rate, Tally, USUAL_RATE};

/// Above about 3% the default layout is the classic one, which leaves nothing to compare.
const TARGETS: [f64; 4] = [0.02, USUAL_RATE, 0.001, 0.0001];
const FILL_STEPS: usize = 20;

fn asked_for(layout: Layout, capacity: usize, rate: f64) -> Config {
    match layout {
        Layout::Default => Config::new(capacity as u64, rate),
        Layout::Classic => Config::classic(capacity as u64, rate),
    }
}

/// A filter refuses a rate that the strategy's hash is too narrow for. It then gets the size that a
/// 64-bit hash would need, so that the report can show what comes of that.
pub(super) fn config(
    layout: Layout,
    capacity: usize,
    rate: f64,
    strategy: &impl HashStrategy,
) -> Result<Config> {
    let config = asked_for(layout, capacity, rate);
    let (wide, fitted) = (config.shape()?, config.for_strategy(strategy));
    Ok(match fitted.shape() {
        Ok(_) => fitted,
        Err(_) => Config::exact(wide.bit_count(), wide.hash_count()),
    })
}

pub(super) fn by_target(strategy: &Strategy, keys: &Split) -> Result<Vec<Rate>> {
    let capacity = keys.inserted.len();
    let mut rates = Vec::new();
    for layout in Layout::ALL {
        for target in TARGETS {
            let config = asked_for(layout, capacity, target);
            let fitted = config.for_strategy(strategy).shape();
            let measure = || false_positives(config, strategy, keys);
            let measured = fitted.is_ok().then(measure).transpose()?;
            let shape = fitted.or_else(|_| config.shape())?;
            rates.push(Rate {
                layout,
                target,
                model: shape.expected_rate(capacity as u64),
                bit_count: shape.bit_count(),
                measured,
            });
        }
    }
    Ok(rates)
}

/// Fills one filter step by step, to twice its capacity.
pub(super) fn by_fill(strategy: &Strategy, keys: &Split) -> Result<Vec<Fill>> {
    let capacity = keys.inserted.len().div_ceil(2);
    let config = config(Layout::Default, capacity, USUAL_RATE, strategy)?;
    let shape = config.shape()?;
    let mut filter = BloomFilter::with_config(config, strategy)?;
    let mut count = 0;
    let steps = keys
        .inserted
        .chunks(keys.inserted.len().div_ceil(FILL_STEPS));
    let step = |more: &[&[u8]]| {
        filter.insert_many(more);
        count += more.len() as u64;
        Fill {
            load: count as f64 / capacity as f64,
            model: shape.expected_rate(count),
            measured: ask(&filter, &keys.held_out),
        }
    };
    Ok(steps.map(step).collect())
}

pub(super) fn false_positives(config: Config, strategy: &Strategy, keys: &Split) -> Result<Tally> {
    let mut filter = BloomFilter::with_config(config, strategy)?;
    filter.insert_many(&keys.inserted);
    let found = ask(&filter, &keys.inserted);
    ensure!(found.hits == found.asked, "{} lost a key", strategy.name());
    Ok(ask(&filter, &keys.held_out))
}

pub(super) fn ask<S: HashStrategy>(filter: &BloomFilter<S>, keys: &[&[u8]]) -> Tally {
    let mut answers = vec![false; keys.len()];
    filter.contains_many(keys, &mut answers);
    Tally::of(answers.into_iter())
}
