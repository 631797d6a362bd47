//! A filter in this process, which may be kept in a file.

use anyhow::{Result, bail, ensure};
use bloom_core::KeyRules;
use bloom_core::file::Kind;
use bloom_input::{Keys, with_keys};
use bloom_strategies::{AnyFilter, AnyStrategy};
use humantime::format_duration;

use crate::commands::dedup::{Args, Memory};
use crate::store::{Location, Writer};

const WINDOW_CAPACITY: u64 = 1_000_000;

pub(super) struct Local {
    seen: AnyFilter,
    writer: Option<Writer>,
    /// How many more lines cannot fill the filter, so that its bits need not be counted for each.
    allowance: u64,
}

impl Local {
    pub(super) fn open(args: &Args, total_bytes: Option<u64>) -> Result<Self> {
        ensure!(
            !args.claim,
            "--claim is for a state in Redis; runs that share a file take turns"
        );
        let writer = args.state.as_ref().map(Location::update).transpose()?;
        let seen = match &args.state {
            Some(state) if writer.as_ref().is_some_and(Writer::exists) => load(args, state)?,
            _ => new_filter(args, total_bytes)?,
        };
        let grows = seen.kind() == Kind::Scalable;
        Ok(Self {
            seen,
            writer,
            allowance: if grows { u64::MAX } else { 0 },
        })
    }
}

fn new_filter(args: &Args, total_bytes: Option<u64>) -> Result<AnyFilter> {
    // Each stage costs every line a cache miss, so the filter starts larger for a large input.
    let least = if args.state.is_some() {
        100_000
    } else {
        1_000_000
    };
    let first_capacity = (total_bytes.unwrap_or(0) / 256).clamp(least, 4_000_000);
    let (kind, config) = match args.window {
        Some(window) => (Kind::Window, args.config(WINDOW_CAPACITY).window(window)),
        None => (Kind::Scalable, args.config(first_capacity)),
    };
    Ok(AnyFilter::new(kind, config, AnyStrategy::default())?)
}

fn load(args: &Args, state: &Location) -> Result<AnyFilter> {
    let seen = state.load()?;
    match (seen.kind(), seen.config().window_length(), args.window) {
        (Kind::Scalable | Kind::Window, _, None) => {}
        (_, Some(stored), Some(wanted)) if stored == wanted => {}
        (_, Some(stored), Some(_)) => {
            bail!("{state} was made with --window {}", format_duration(stored))
        }
        (_, None, Some(_)) => bail!("{state} was made without --window, and forgets nothing"),
        (kind, ..) => bail!(
            "{state} is a {kind} filter, but a state must grow: let dedup make it, or build it \
             with --grow --rate 1e-9 --no-trim"
        ),
    }
    args.ensure_suits(state, seen.config())?;
    Ok(seen)
}

impl Memory for Local {
    fn rules(&self) -> KeyRules {
        self.seen.digester().rules()
    }

    fn note(&mut self, keys: &Keys<'_>, is_new: &mut [bool]) -> Result<()> {
        with_keys!(keys, keys => self.seen.insert_many_new(keys, is_new))?;
        if let Some(left) = self.allowance.checked_sub(keys.len() as u64) {
            self.allowance = left;
            return Ok(());
        }
        let stats = self.seen.stats();
        ensure!(
            !stats.is_full,
            "one window has more than {} distinct lines, so new ones would be dropped: start again \
             with a larger --capacity, and a new state if there is one",
            stats.capacity.unwrap_or_default()
        );
        // The room is an average, so only half of it is relied on.
        self.allowance = stats.room().map_or(u64::MAX, |room| room / 2);
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        (self.writer.as_ref()).map_or(Ok(()), |writer| writer.save(&self.seen))
    }
}
