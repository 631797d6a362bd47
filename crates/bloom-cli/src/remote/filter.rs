//! An open filter on either kind of server.

use anyhow::{Context, Result, anyhow};
use bloom_core::file::Header;
use bloom_core::{Config, Contains, Digester, Key, KeySource, Stats};
use bloom_redis::{Error, RedisFilter, ServedFilter};
use bloom_strategies::AnyStrategy;

pub(crate) struct Remote {
    header: Header,
    client: Client,
}

enum Client {
    Stock(Box<RedisFilter<AnyStrategy>>),
    Served(Box<ServedFilter<AnyStrategy>>),
}

impl Remote {
    pub(super) fn stock(filter: RedisFilter<AnyStrategy>) -> Result<Self> {
        let strategy = filter.digester().strategy();
        Ok(Self {
            header: Header::holding(&Config::like(&filter), strategy, filter.key_types())?,
            client: Client::Stock(Box::new(filter)),
        })
    }

    pub(super) fn served(filter: ServedFilter<AnyStrategy>) -> Self {
        Self {
            header: filter.header().clone(),
            client: Client::Served(Box::new(filter)),
        }
    }

    /// The filter's settings, as they were when it was opened.
    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn digester(&self) -> &Digester<AnyStrategy> {
        match &self.client {
            Client::Stock(filter) => filter.digester(),
            Client::Served(filter) => filter.digester(),
        }
    }

    pub(crate) fn stats(&self) -> Result<Stats, Error> {
        match &self.client {
            Client::Stock(filter) => filter.stats(),
            Client::Served(filter) => filter.stats(),
        }
    }

    pub(crate) fn item_count(&self) -> Result<u64, Error> {
        match &self.client {
            Client::Stock(filter) => filter.item_count(),
            Client::Served(_) => Ok(self.header.item_count()),
        }
    }

    /// Has an empty filter record how its first keys are chosen, as a file does.
    pub(crate) fn expect_keys_from(&mut self, source: KeySource) -> Result<(), Error> {
        let stored = self.header.config().source();
        let is_recorded = match (stored.is_known(), &self.client) {
            (true, _) => stored.ensure_accepts(&source).is_ok(),
            // Our server notes the types of its keys, and those imply single values.
            (false, Client::Served(_)) => source.field_count() == Some(1),
            (false, Client::Stock(_)) => false,
        };
        if is_recorded || self.item_count()? > 0 {
            return Ok(());
        }
        match &mut self.client {
            Client::Stock(filter) => filter.set_source(source),
            Client::Served(filter) => filter.set_source(source),
        }
    }

    /// Adds the keys, unless they would make the filter full.
    pub(crate) fn insert_many<K: Key>(&self, keys: &[K]) -> Result<()> {
        match &self.client {
            Client::Stock(filter) => filter.insert_many(keys).map_err(explain_full),
            Client::Served(_) => self.insert_each(keys).map(drop),
        }
    }

    /// Like `insert_many`, and says of each key whether it was new.
    pub(crate) fn insert_each<K: Key>(&self, keys: &[K]) -> Result<Vec<bool>> {
        let mut was_new = vec![false; keys.len()];
        match &self.client {
            Client::Stock(filter) => {
                (filter.insert_many_new(keys, &mut was_new)).map_err(explain_full)?;
            }
            Client::Served(filter) => {
                let size = ServedFilter::<AnyStrategy>::MAX_BATCH;
                let batches = keys.chunks(size).zip(was_new.chunks_mut(size));
                for (added, (keys, was_new)) in (0..).step_by(size).zip(batches) {
                    match filter.insert_many_new(keys, was_new) {
                        failed @ Err(_) if added > 0 => failed
                            .with_context(|| format!("only the first {added} keys were added")),
                        outcome => Ok(outcome?),
                    }?;
                }
            }
        }
        Ok(was_new)
    }
}

impl Contains for Remote {
    type Error = Error;

    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Error> {
        Ok(self.contains_each(&[key])?[0])
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), Error> {
        match &self.client {
            Client::Stock(filter) => filter.contains_many(keys, answers),
            Client::Served(filter) => filter.contains_many(keys, answers),
        }
    }
}

/// Adds the way out to the error of a filter that would be full.
fn explain_full(error: Error) -> anyhow::Error {
    match error {
        Error::Full { capacity, needed } => anyhow!(
            "the filter would be full, so nothing was added: it has a capacity of {capacity}. \
             Build it with --capacity {} or more",
            needed.saturating_add(needed.div_ceil(20))
        ),
        error => error.into(),
    }
}
