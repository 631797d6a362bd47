//! A filter in Redis, which several runs use at once.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use bloom_core::{Config, Digest, KeyTypes};
use bloom_input::Keys;
use bloom_redis::{Address, Error, RedisFilter};
use bloom_strategies::AnyStrategy;

use crate::commands::dedup::args::Args;
use crate::commands::dedup::memory::Memory;
use crate::input::Hasher;
use crate::shared;
use crate::store::Location;

const CAPACITY: u64 = 10_000_000;

pub(super) struct Shared {
    address: Address,
    filter: RedisFilter<AnyStrategy>,
    claims: bool,
    /// The new lines that Redis will hear of once they have been delivered.
    unsaved: HashSet<Digest>,
}

impl Shared {
    pub(super) fn open(args: &Args, state: &Location) -> Result<Self> {
        ensure!(
            args.window.is_none(),
            "a state in Redis has no window; `&expire=SECONDS` in its address removes all of it"
        );
        let address = state.address()?.context("not an address")?.clone();
        if !bloom_redis::exists(&address)? {
            match RedisFilter::create(&address, args.config(CAPACITY)?, AnyStrategy::default()) {
                // Another run was quicker.
                Err(Error::Exists(_)) => {}
                made => shared::warn_of_durability(&made?),
            }
        }
        let filter = shared::open(&address)?;
        args.ensure_suits(state, Config::like(&filter))?;
        Ok(Self {
            address,
            filter,
            claims: args.claim,
            unsaved: HashSet::new(),
        })
    }
}

impl Memory for Shared {
    type Prepared = Vec<Digest>;

    fn config(&self) -> Config {
        Config::like(&self.filter)
    }

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Vec<Digest>> + Sync + use<> {
        let hasher = Hasher::new(self.filter.digester(), KeyTypes::default());
        move |keys| Ok(hasher.digest(keys).digests)
    }

    fn note(&mut self, _: &Keys<'_>, digests: Vec<Digest>) -> Result<Vec<bool>> {
        let mut answers = vec![false; digests.len()];
        if self.claims {
            let claimed = self.filter.insert_many_new(&digests, &mut answers);
            return shared::explain_full(&self.address, claimed).map(|()| answers);
        }
        self.filter.contains_many(&digests, &mut answers)?;
        let is_new = |(is_stored, digest): (bool, _)| !is_stored && self.unsaved.insert(digest);
        Ok(answers.into_iter().zip(digests).map(is_new).collect())
    }

    fn recall(&self, _: &Keys<'_>, digests: Vec<Digest>) -> Result<Vec<bool>> {
        let mut is_stored = vec![false; digests.len()];
        self.filter.contains_many(&digests, &mut is_stored)?;
        Ok(is_stored)
    }

    fn save(&mut self) -> Result<()> {
        let digests: Vec<_> = self.unsaved.drain().collect();
        shared::explain_full(&self.address, self.filter.insert_many(&digests))
    }

    fn is_awaited(&self) -> bool {
        !self.unsaved.is_empty()
    }
}
