//! What the commands do differently when FILTER is in Redis.

use anyhow::{Context, Result, bail};
use bloom_core::file::Header;
use bloom_core::{BloomFilter, Config, Digester, KeyTypes};
use bloom_input::Keys;
use bloom_redis::{Address, Error, RedisFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::counts::Counts;
use crate::input::{Hasher, KeysAndInput, Sources};
use crate::output;

pub(crate) fn open(address: &Address) -> Result<RedisFilter<AnyStrategy>> {
    RedisFilter::open_with(address, |identity| {
        Ok(AnyStrategy::new(&identity.name, identity.seed)?)
    })
}

pub(crate) fn header(filter: &RedisFilter<AnyStrategy>) -> Result<Header> {
    let strategy = filter.digester().strategy();
    Ok(Header::plain(&Config::like(filter), strategy)?)
}

/// A local filter of the keys, or nothing if there are none: an empty filter in Redis may be larger
/// than this machine.
pub(crate) fn fill(
    config: Config,
    strategy: &AnyStrategy,
    sources: &Sources,
) -> Result<(Option<BloomFilter<AnyStrategy>>, Counts)> {
    let mut filled = None;
    let digester = Digester::new(strategy.clone(), config.rules());
    let hasher = Hasher::new(&digester, KeyTypes::default());
    let digest = |keys: &Keys<'_>| Ok(hasher.digest(keys).typed());
    let counts = sources.add_keys(digest, |digests| {
        let filter = match &mut filled {
            _ if digests.is_empty() => return Ok(()),
            Some(filter) => filter,
            None => filled.insert(BloomFilter::with_config(config, strategy.clone())?),
        };
        filter.insert_many(&digests);
        Ok(())
    })?;
    Ok((filled, counts))
}

pub(crate) fn save_empty(
    address: &Address,
    config: Config,
    strategy: AnyStrategy,
    may_replace: bool,
) -> Result<()> {
    let made = match may_replace {
        true => RedisFilter::reset(address, config, strategy)?,
        false => RedisFilter::create(address, config, strategy)?,
    };
    warn_of_durability(&made);
    Ok(())
}

pub(crate) fn save(address: &Address, filter: &AnyFilter, may_replace: bool) -> Result<()> {
    let AnyFilter::Plain(filter) = filter else {
        bail!(
            "Redis holds only plain filters, not a {} one",
            filter.kind()
        );
    };
    let made = match may_replace {
        true => RedisFilter::replace(address, filter)?,
        false => RedisFilter::upload(address, filter)?,
    };
    warn_of_durability(&made);
    Ok(())
}

/// A server that does not say how it persists its data is no reason to fail.
pub(crate) fn warn_of_durability(made: &RedisFilter<AnyStrategy>) {
    if let Ok(Some(warning)) = made.durability_warning() {
        output::note(format_args!("warning: {warning}"));
    }
}

/// Reads all the input first, so that a broken file or a lack of room changes nothing.
pub(crate) fn add(address: &Address, input: &KeysAndInput) -> Result<Counts> {
    let filter = open(address)?;
    let hasher = Hasher::new(filter.digester(), KeyTypes::default());
    let digest = |keys: &Keys<'_>| Ok(hasher.digest(keys).digests);
    let mut digests = Vec::new();
    let sources = input.sources_to_add(address, Config::like(&filter), filter.item_count()?)?;
    let counts = sources.add_keys(digest, |more| {
        (digests.try_reserve(more.len())).context("too many keys to hold in memory")?;
        digests.extend(more);
        Ok(())
    })?;
    explain_full(address, filter.insert_many(&digests))?;
    Ok(counts)
}

/// Adds the way out to the error of a filter that would be full.
pub(crate) fn explain_full(address: &Address, outcome: Result<(), Error>) -> Result<()> {
    match outcome {
        Err(Error::Full { capacity, needed }) => bail!(
            "{address}: the filter would be full, so nothing was added: it has a capacity of \
             {capacity}. Build it with --capacity {} or more",
            needed.saturating_add(needed.div_ceil(20))
        ),
        outcome => Ok(outcome?),
    }
}
