//! A filter in Redis, which several runs use at once.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use bloom_core::{Config, Digest, KeyRules};
use bloom_input::Keys;
use bloom_redis::{Address, Error, RedisFilter};
use bloom_strategies::AnyStrategy;

use crate::commands::dedup::{Args, Memory};
use crate::input::digest_into;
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
            match RedisFilter::create(&address, args.config(CAPACITY), AnyStrategy::default()) {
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
    fn rules(&self) -> KeyRules {
        self.filter.digester().rules()
    }

    fn note(&mut self, keys: &Keys<'_>, is_new: &mut [bool]) -> Result<()> {
        let mut digests = Vec::new();
        digest_into(self.filter.digester(), keys, &mut digests)?;
        if self.claims {
            let claimed = self.filter.insert_many_new(&digests, is_new);
            return shared::explain_full(&self.address, claimed);
        }
        let mut is_stored = vec![false; digests.len()];
        self.filter.contains_many(&digests, &mut is_stored)?;
        for ((is_new, is_stored), digest) in is_new.iter_mut().zip(is_stored).zip(digests) {
            *is_new = !is_stored && self.unsaved.insert(digest);
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        let digests: Vec<_> = self.unsaved.drain().collect();
        shared::explain_full(&self.address, self.filter.insert_many(&digests))
    }

    fn is_awaited(&self) -> bool {
        !self.unsaved.is_empty()
    }
}
