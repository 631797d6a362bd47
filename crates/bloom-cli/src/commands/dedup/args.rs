//! The options of `dedup`, and what follows from them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bloom_core::{Config, KeyRules};

use crate::input::{Input, Sources, Splitter};
use crate::printer::{Destination, Extras, Printer};
use crate::store::Location;
use crate::units::{parse_count, parse_duration, parse_rate, show_rate};

const DEFAULT_RATE: f64 = 1e-9;
/// A filter has a key for each word of a text, and one wrongly dropped text in a million is no loss.
const DEFAULT_RATE_OF_TEXTS: f64 = 1e-6;
const DEFAULT_OVERLAP: f64 = 0.8;

/// Print each line the first time that it is seen
///
/// Order is kept, spaces count, and a blank line is a line. A repeat is never printed; a new line
/// is taken for a repeat with a chance of at most the rate, and never with --exact.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom dedup crawl-*.txt.gz > unique.txt
  bloom dedup today.txt --state seen.bloom --output new-today.txt
  bloom dedup in/*.jsonl.gz --json-field text --output-dir out --state seen.bloom
  bloom dedup in/*.jsonl.gz --json-field text --ngram 13 --paragraphs --output-dir out
  bloom dedup orders.csv --column order_id --exact
  tail -f events.jsonl | bloom dedup --json-field id --window 24h")]
pub(crate) struct Args {
    /// Treat lines that differ only in case as one
    #[arg(long)]
    pub(super) ignore_case: bool,

    /// Treat lines that differ only in the white space round them as one
    #[arg(long)]
    pub(super) trim: bool,

    /// Print the repeats instead
    #[arg(long, conflicts_with = "paragraphs")]
    pub(super) repeats: bool,

    /// Never drop a new line. Uses temporary files, and prints when the input has ended
    #[arg(long, conflicts_with_all = ["rate", "state", "window", "capacity", "ngram"])]
    pub(super) exact: bool,

    /// The ceiling on the chance of dropping a new line [default: 1e-9, with --ngram 1e-6]
    #[arg(long, value_parser = parse_rate, allow_negative_numbers = true)]
    pub(super) rate: Option<f64>,

    /// Forget a line that has not been seen for this long, as in 24h
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(super) window: Option<Duration>,

    /// Distinct lines or runs to make room for [default: 1M in a window, 10M in Redis, else it grows]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    pub(super) capacity: Option<u64>,

    /// Remember lines across runs in this file or Redis address, which is made if it is missing
    #[arg(long, value_name = "FILTER", value_hint = clap::ValueHint::FilePath)]
    pub(super) state: Option<Location>,

    /// Record lines in Redis before printing them: no two runs print one, but a failure can lose some
    #[arg(long, requires = "state", conflicts_with_all = ["output", "output_dir"])]
    pub(super) claim: bool,

    /// Write this file, whole or not at all, and compressed as its name says
    #[arg(short, long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub(super) output: Option<PathBuf>,

    /// Write one file for each input, at the input's path below DIR. With --state, a later run goes
    /// on where this one stopped
    #[arg(long, value_name = "DIR", conflicts_with = "output", value_hint = clap::ValueHint::DirPath)]
    pub(super) output_dir: Option<PathBuf>,

    #[command(flatten)]
    pub(super) input: Input,
}

impl Args {
    /// The canonical rule is never among them: it gives -1 and 18446744073709551615 one key.
    pub(super) fn rules(&self) -> KeyRules {
        let mut rules = KeyRules::default();
        (rules.ignore_case, rules.trim) = (self.ignore_case, self.trim);
        rules
    }

    pub(super) fn splitter(&self) -> Result<Splitter> {
        self.input.splitter(DEFAULT_OVERLAP)
    }

    fn rate(&self) -> Result<f64> {
        Ok(self.rate.unwrap_or(match self.splitter()?.run_length() {
            Some(_) => DEFAULT_RATE_OF_TEXTS,
            None => DEFAULT_RATE,
        }))
    }

    /// The settings of a new filter.
    pub(super) fn config(&self, default_capacity: u64) -> Result<Config> {
        let capacity = self.capacity.unwrap_or(default_capacity);
        let config = (self.splitter()?).config(capacity, self.rate()?, self.rules())?;
        Ok(self.input.recorded_in(config))
    }

    /// Fails if a `state` with the settings `stored` would drop or print other lines than were asked for.
    pub(super) fn ensure_suits(&self, state: &Location, stored: Config) -> Result<()> {
        (self.splitter()?.ensure_suits(stored)).with_context(|| state.to_string())?;
        let runs = stored.source().as_ngrams();
        let rate = runs.map_or(stored.rate().unwrap_or(1.0), |runs| runs.row_rate);
        ensure!(
            rate <= self.rate()?,
            "{state} was made with a rate of {0}, so it cannot keep to {1}: it may drop that share \
             of new lines. Let dedup make a new state, or accept the loss with --rate {0}",
            show_rate(rate),
            show_rate(self.rate()?),
        );
        let rules = stored.rules();
        for (option, is_met) in [
            ("--ignore-case", rules.ignore_case || !self.ignore_case),
            ("--trim", rules.trim || !self.trim),
        ] {
            ensure!(
                is_met || runs.is_some(),
                "{state} was made without {option}: leave it out, or start a new state"
            );
        }
        Ok(())
    }

    pub(super) fn destination(&self) -> Destination {
        Destination::new(self.output.as_ref(), self.output_dir.as_ref())
    }

    pub(super) fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let sources = (self.input.sources(rules, self.splitter()?)?).with_blank_lines();
        let state = self.state.as_ref().and_then(|state| state.path().ok());
        self.destination().admit(sources, state)
    }

    pub(super) fn printer(&self, sources: &Sources) -> Result<Printer> {
        let extras = Extras {
            header: true,
            keyless_rows: !self.repeats,
            removes_matches: !self.repeats,
        };
        Printer::new(&self.destination(), sources, extras)
    }
}
