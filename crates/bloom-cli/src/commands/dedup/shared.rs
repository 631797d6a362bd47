//! A filter on a server, which several runs use at once.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use bloom_core::file::Kind;
use bloom_core::{Config, Digest, Digested, KeyTypes, TypedDigest};
use bloom_input::Keys;

use crate::commands::dedup::args::Args;
use crate::commands::dedup::memory::Memory;
use crate::commands::dedup::state;
use crate::input::Sources;
use crate::remote::{Remote, Server};
use crate::store::Location;

/// The room of a new state in a stock Redis, where it cannot grow.
const FIXED_CAPACITY: u64 = 10_000_000;

pub(super) struct Shared {
    filter: Remote,
    claims: bool,
    /// The keys that the server will hear of once their rows have been delivered.
    unsaved: HashSet<Digest>,
    types: KeyTypes,
}

impl Shared {
    pub(super) fn open(
        args: &Args,
        location: &Location,
        server: &Server,
        sources: &Sources,
    ) -> Result<Self> {
        let (kind, config) = match state::blueprint(args, sources)? {
            (kind, config) if server.holds(kind) => (kind, config),
            (kind, _) => {
                ensure!(
                    kind != Kind::Window,
                    "a state in a stock Redis has no window; `&expire=SECONDS` in its address removes all of it"
                );
                (Kind::Plain, args.config(FIXED_CAPACITY)?)
            }
        };
        let mut filter = server.open_or_make(kind, config)?;
        let header = filter.header();
        ensure!(
            header.kind() != Kind::Static,
            "{location} is a static filter, which takes no new keys"
        );
        let stored = header.config();
        state::ensure_suits(args, location, stored, filter.item_count()?)?;
        filter.expect_keys_from(args.input.recorded_in(stored).source())?;
        Ok(Self {
            filter,
            claims: args.claim,
            unsaved: HashSet::new(),
            types: KeyTypes::default(),
        })
    }

    fn are_stored(&self, digested: &Digested) -> Result<Vec<bool>> {
        let mut are_stored = vec![false; digested.digests.len()];
        digested.contains_many(&self.filter, &mut are_stored)?;
        Ok(are_stored)
    }
}

impl Memory for Shared {
    type Prepared = Digested;

    fn config(&self) -> Config {
        self.filter.header().config()
    }

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Digested> + Sync + use<> {
        let hasher = state::hasher(self.filter.digester(), self.filter.header().key_types());
        move |keys| Ok(hasher.digest(keys))
    }

    fn note(&mut self, _: &Keys<'_>, digested: Digested) -> Result<Vec<bool>> {
        if self.claims {
            let repeats = digested.found_otherwise(&self.filter)?;
            let mut are_new = self.filter.insert_each(&digested.typed())?;
            repeats.into_iter().for_each(|index| are_new[index] = false);
            return Ok(are_new);
        }
        self.types = self.types.with(digested.types);
        // A window must hear of a repeat too, since it counts from a key's last sighting.
        let saves_repeats = self.filter.header().kind() == Kind::Window;
        let answers = self
            .are_stored(&digested)?
            .into_iter()
            .zip(digested.digests);
        let is_new = |(is_stored, digest): (bool, _)| {
            let is_first = (saves_repeats || !is_stored) && self.unsaved.insert(digest);
            is_first && !is_stored
        };
        Ok(answers.map(is_new).collect())
    }

    fn recall(&self, _: &Keys<'_>, digested: Digested) -> Result<Vec<bool>> {
        self.are_stored(&digested)
    }

    fn save(&mut self) -> Result<()> {
        let types = self.types;
        let typed = self
            .unsaved
            .drain()
            .map(|digest| TypedDigest { digest, types });
        self.filter.insert_many(&Vec::from_iter(typed))
    }

    fn is_awaited(&self) -> bool {
        !self.unsaved.is_empty()
    }
}
