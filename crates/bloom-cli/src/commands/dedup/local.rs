//! A filter in this process, which may be kept in a file.

use anyhow::{Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_core::{Config, Digested, Error};
use bloom_input::Keys;
use bloom_strategies::{AnyFilter, AnyStrategy};
use humantime::format_duration;

use crate::commands::dedup::args::Args;
use crate::commands::dedup::memory::Memory;
use crate::input::{Hasher, Sources};
use crate::store::{Location, Writer};

const WINDOW_CAPACITY: u64 = 1_000_000;
/// A wrong guess at the number of runs costs at most about a gigabyte.
const MOST_FIRST_RUNS: u64 = 256_000_000;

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
            _ => new_filter(args, sources)?,
        };
        Ok(Self { seen, writer })
    }
}

fn new_filter(args: &Args, sources: &Sources) -> Result<AnyFilter> {
    let (kind, config) = match args.window {
        Some(window) => (Kind::Window, args.config(WINDOW_CAPACITY)?.window(window)),
        None => (Kind::Scalable, args.config(first_capacity(args, sources))?),
    };
    Ok(AnyFilter::new(kind, config, AnyStrategy::default())?)
}

/// Each stage costs every key a cache miss, so the filter starts larger for a large input.
fn first_capacity(args: &Args, sources: &Sources) -> u64 {
    // A run that is given its inputs bit by bit must end with the filter of one that has them all.
    let may_resume = args.state.is_some() && args.output_dir.is_some();
    let least = if args.state.is_some() {
        100_000
    } else {
        1_000_000
    };
    let mut words = sources.guess_words();
    match (sources.splitter().run_length(), may_resume) {
        (None, true) => 1_000_000,
        (None, false) => (sources.total_bytes().unwrap_or(0) / 256).clamp(least, 4_000_000),
        (Some(_), true) => (8 * words.next().unwrap_or(0)).clamp(least, MOST_FIRST_RUNS),
        (Some(_), false) => words.sum::<u64>().clamp(least, MOST_FIRST_RUNS),
    }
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
    args.input
        .ensure_suits(state, seen.config(), seen.item_count())?;
    Ok(seen)
}

impl Memory for Local {
    type Prepared = Digested;

    fn config(&self) -> Config {
        self.seen.config()
    }

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Digested> + Sync + use<> {
        // Records count as unknown, but those of `dedup` hold only texts. Asking for other forms too
        // would multiply the rate.
        let mut types = self.seen.key_types();
        types.unknown = false;
        let hasher = Hasher::new(self.seen.digester(), types);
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
