//! A filter in this process, which may be kept in a file.

use anyhow::{Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_core::{Config, Digested, Error};
use bloom_input::Keys;
use bloom_strategies::{AnyFilter, AnyStrategy};
use indicatif::DecimalBytes;

use crate::commands::dedup::args::Args;
use crate::commands::dedup::memory::Memory;
use crate::commands::dedup::state;
use crate::input::Sources;
use crate::store::{Location, Writer};

pub(super) struct Local {
    seen: AnyFilter,
    writer: Option<Writer>,
}

impl Local {
    pub(super) fn open(args: &Args, sources: &Sources) -> Result<Self> {
        ensure!(
            !args.claim,
            "--claim is for a state in Redis; runs that share a file take turns"
        );
        let writer = args.state.as_ref().map(Location::update).transpose()?;
        let seen = match &args.state {
            Some(state) if writer.as_ref().is_some_and(Writer::exists) => load(args, state)?,
            _ => {
                let (kind, config) = state::blueprint(args, sources)?;
                if kind == Kind::Scalable {
                    ensure_memory(config.scalable_byte_count(1)?)?;
                }
                AnyFilter::new(kind, config, AnyStrategy::default())?
            }
        };
        Ok(Self { seen, writer })
    }
}

/// The system may grant a filter more memory than it has, and then kill the process without a word.
fn ensure_memory(needed: u64) -> Result<()> {
    // Any machine has this much, and asking would slow down a short run.
    if needed < 64 << 20 {
        return Ok(());
    }
    let available = crate::memory::available();
    ensure!(
        needed <= available || available == 0,
        "the filter needs {} of memory, and there is only {}: allow a higher --rate, give a \
         --capacity that is just enough, or share out the inputs among machines",
        DecimalBytes(needed),
        DecimalBytes(available)
    );
    Ok(())
}

fn load(args: &Args, state: &Location) -> Result<AnyFilter> {
    let mut seen = state.load()?;
    let kind = seen.kind();
    ensure!(
        matches!(kind, Kind::Scalable | Kind::Window),
        "{state} is a {kind} filter, but a state must grow: let dedup make it, or build it with \
         --grow --rate 1e-9 --no-trim"
    );
    state::ensure_suits(args, state, seen.config(), seen.item_count())?;
    if seen.is_empty() {
        seen.set_source(args.input.recorded_in(seen.config()).source());
    }
    Ok(seen)
}

impl Memory for Local {
    type Prepared = Digested;

    fn config(&self) -> Config {
        self.seen.config()
    }

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Digested> + Sync + use<> {
        let hasher = state::hasher(self.seen.digester(), self.seen.key_types());
        move |keys| Ok(hasher.digest(keys))
    }

    fn note(&mut self, _: &Keys<'_>, digested: Digested) -> Result<Vec<bool>> {
        match self.seen.admit(&digested.digests) {
            Err(Error::Full { capacity, .. }) => bail!(
                "one window has more than {capacity} distinct lines, so new ones would be dropped: \
                 start again with a larger --capacity, and a new state if there is one"
            ),
            admitted => admitted?,
        }
        if let Ok(growth @ 1..) = self.seen.growth_bytes(digested.digests.len() as u64) {
            ensure_memory(self.seen.byte_count() + growth)?;
        }
        let mut is_new = vec![false; digested.digests.len()];
        digested.insert_many_new(&mut self.seen, &mut is_new)?;
        Ok(is_new)
    }

    fn recall(&self, _: &Keys<'_>, digested: Digested) -> Result<Vec<bool>> {
        let mut is_seen = vec![false; digested.digests.len()];
        digested.contains_many(&self.seen, &mut is_seen)?;
        Ok(is_seen)
    }

    fn save(&mut self) -> Result<()> {
        (self.writer.as_ref()).map_or(Ok(()), |writer| writer.save(&self.seen))
    }
}
