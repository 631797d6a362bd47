mod candidates;
mod exact;
mod local;
mod redis;
mod session;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use bloom_core::{Config, KeyRules};
use bloom_input::{Batch, Keys};

use crate::counts::count_true;
use crate::draft::{self, Draft};
use crate::input::{Input, Sources};
use crate::printer::{Extras, Printer};
use crate::store::{self, Location};
use crate::units::{parse_count, parse_duration, parse_rate, show_rate};

const DEFAULT_RATE: f64 = 1e-9;

/// Print each line the first time that it is seen
///
/// Order is kept, spaces count, and a blank line is a line. A repeat is never printed; a new line
/// is taken for a repeat with a chance of at most the rate, and never with --exact.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom dedup crawl-*.txt.gz > unique.txt
  bloom dedup today.txt --state seen.bloom --output new-today.txt
  bloom dedup orders.csv --column order_id --exact
  tail -f events.jsonl | bloom dedup --json-field id --window 24h")]
pub(crate) struct Args {
    /// Treat lines that differ only in case as one
    #[arg(long)]
    ignore_case: bool,

    /// Treat lines that differ only in the white space round them as one
    #[arg(long)]
    trim: bool,

    /// Print the repeats instead
    #[arg(long)]
    repeats: bool,

    /// Never drop a new line. Uses temporary files, and prints when the input has ended
    #[arg(long, conflicts_with_all = ["rate", "state", "window", "capacity"])]
    exact: bool,

    /// The ceiling on the chance of dropping a new line [default: 1e-9]
    #[arg(long, value_parser = parse_rate, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// Forget a line that has not been seen for this long, as in 24h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    window: Option<Duration>,

    /// Distinct lines to make room for [default: 1M in a window, 10M in Redis, else it grows]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    capacity: Option<u64>,

    /// Remember lines across runs in this file or Redis address, which is made if it is missing
    #[arg(long, value_name = "FILTER", value_hint = clap::ValueHint::FilePath)]
    state: Option<Location>,

    /// Record lines in Redis before printing them: no two runs print one, but a failure can lose some
    #[arg(long, requires = "state", conflicts_with = "output")]
    claim: bool,

    /// Write this file, whole or not at all, before the state is saved
    #[arg(short, long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    output: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

impl Args {
    fn rules(&self) -> KeyRules {
        let mut rules = KeyRules::default();
        (rules.ignore_case, rules.trim) = (self.ignore_case, self.trim);
        rules
    }

    fn rate(&self) -> f64 {
        self.rate.unwrap_or(DEFAULT_RATE)
    }

    /// The settings of a new filter.
    fn config(&self, default_capacity: u64) -> Config {
        Config::new(self.capacity.unwrap_or(default_capacity), self.rate()).with_rules(self.rules())
    }

    /// Fails if a `state` with the settings `stored` would drop or print other lines than were asked for.
    fn ensure_suits(&self, state: &Location, stored: Config) -> Result<()> {
        let rate = stored.rate().unwrap_or(1.0);
        ensure!(
            rate <= self.rate(),
            "{state} was made with a rate of {0}, so it cannot keep to {1}: it may drop that share \
             of new lines. Let dedup make a new state, or accept the loss with --rate {0}",
            show_rate(rate),
            show_rate(self.rate()),
        );
        let rules = stored.rules();
        for (option, is_met) in [
            ("--ignore-case", rules.ignore_case || !self.ignore_case),
            ("--trim", rules.trim || !self.trim),
        ] {
            ensure!(
                is_met,
                "{state} was made without {option}: leave it out, or start a new state"
            );
        }
        Ok(())
    }

    fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let sources = self.input.sources(rules)?.with_blank_lines();
        match self.output {
            Some(_) => Ok(sources),
            None => sources.beside_output(),
        }
    }

    fn draft(&self) -> Result<Option<Draft>> {
        let Some(path) = &self.output else {
            return Ok(None);
        };
        let draft = Draft::new(path)?;
        let state = self.state.as_ref().and_then(|state| state.path().ok());
        let is_state =
            state.is_some_and(|state| draft::resolve(state).is_ok_and(|s| s == draft.target()));
        ensure!(
            !is_state && !store::holds_filter(path),
            "{} is a filter, which the output would replace; name another file",
            path.display()
        );
        Ok(Some(draft))
    }
}

/// What remembers the lines that have been seen.
trait Memory: Send {
    fn rules(&self) -> KeyRules;

    /// Takes note of `keys`, and says of each whether it is new.
    fn note(&mut self, keys: &Keys<'_>, is_new: &mut [bool]) -> Result<()>;

    /// Stores what has been noted, for later runs. The lines have been delivered by then.
    fn save(&mut self) -> Result<()>;

    /// Whether other runs are waiting to hear of what has been noted.
    fn is_awaited(&self) -> bool {
        false
    }
}

/// Prints the new rows or the repeats, and counts them.
struct Selection {
    printer: Printer,
    wants_repeats: bool,
    kept: u64,
}

impl Selection {
    fn new(args: &Args, sources: &Sources, draft: Option<Draft>) -> Result<Self> {
        let extras = Extras {
            header: true,
            keyless_rows: !args.repeats,
        };
        Ok(Self {
            printer: Printer::new(sources, extras, draft)?,
            wants_repeats: args.repeats,
            kept: 0,
        })
    }

    fn print(&mut self, batch: &Batch<'_>, is_new: &mut [bool]) -> Result<()> {
        is_new
            .iter_mut()
            .for_each(|flag| *flag ^= self.wants_repeats);
        self.kept += count_true(is_new);
        self.printer.print(batch, is_new)
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if args.exact {
        return exact::run(args);
    }
    // A missing input is reported before a state is made or waited for.
    let total_bytes = args.sources(args.rules())?.total_bytes();
    let memory: Box<dyn Memory> = match &args.state {
        Some(state) if state.address()?.is_some() => Box::new(redis::Shared::open(args, state)?),
        _ => Box::new(local::Local::open(args, total_bytes)?),
    };
    session::run(args, memory)
}
