//! The arguments that say where keys come from.

mod hasher;
mod source;
mod sources;
mod splitter;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloom_core::{Config, KeyRules, KeySource};
use bloom_input::{KeyChoice, Options};

use crate::counts::Counts;
pub(crate) use crate::input::hasher::Hasher;
pub(crate) use crate::input::source::Source;
pub(crate) use crate::input::sources::Sources;
use crate::input::splitter::OverlapOptions;
pub(crate) use crate::input::splitter::{Split, Splitter, inverted, texts};
use crate::pipeline::Order;

const MOST_THREADS: i64 = 1024;

#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files with one key a line, also compressed; `-` is standard input, the default
    #[arg(value_name = "INPUT")]
    files: Vec<PathBuf>,

    /// End with a line of counts on standard error, as is done on a terminal
    #[arg(long)]
    stats: bool,

    /// Work on this many threads; the result is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS))]
    threads: Option<u16>,

    /// Name each row that cannot be read on standard error, leave it out, and go on
    #[arg(long)]
    skip_bad_rows: bool,

    #[command(flatten)]
    choice: KeyChoice,

    #[command(flatten)]
    overlap: OverlapOptions,
}

/// Keys on the command line, and inputs.
#[derive(clap::Args)]
pub(crate) struct KeysAndInput {
    /// A key; may be repeated. Standard input is then read only if it is named
    #[arg(short, long = "key", value_name = "KEY", allow_hyphen_values = true)]
    keys: Vec<OsString>,

    #[command(flatten)]
    input: Input,
}

impl KeysAndInput {
    pub(crate) fn keys(&self) -> Vec<&[u8]> {
        self.keys.iter().map(|key| key.as_encoded_bytes()).collect()
    }

    /// What ends a key when it is printed.
    pub(crate) fn line_ending(&self) -> &[u8] {
        match self.input.choice.zero_terminated {
            true => b"\0",
            false => b"\n",
        }
    }

    /// As [`Input::splitter_for`]. A key on the command line is a single value.
    pub(crate) fn splitter_for(
        &self,
        filter: &impl Display,
        config: Config,
        items: u64,
        default_share: Option<f64>,
    ) -> Result<Splitter> {
        if !self.keys.is_empty() {
            ensure_accepted(KeySource::lines(), filter, config, items)?;
        }
        (self.input).splitter_for(filter, config, items, default_share)
    }

    /// As [`Input::recorded_in`].
    pub(crate) fn recorded_in(&self, config: Config) -> Config {
        self.input.recorded_in(config)
    }

    /// The keys and inputs to add to `filter`, which has these settings and so many items.
    pub(crate) fn sources_to_add(
        &self,
        filter: &impl Display,
        config: Config,
        items: u64,
    ) -> Result<Sources> {
        let splitter = self.splitter_for(filter, config, items, None)?;
        self.sources(config.rules(), splitter)
    }

    /// The inputs, of which there may be none if there are keys.
    pub(crate) fn sources(&self, rules: KeyRules, splitter: Splitter) -> Result<Sources> {
        let mut sources = self.input.sources(rules, splitter)?;
        for (number, key) in (1..).zip(self.keys()) {
            let checked = sources.options.check(key);
            checked.with_context(|| format!("-k number {number}"))?;
        }
        if self.input.files.is_empty() && !self.keys.is_empty() {
            sources.sources.clear();
        }
        sources.arguments = self.keys().into_iter().map(Vec::from).collect();
        sources.first_counts.keys = self.keys.len() as u64;
        Ok(sources)
    }
}

impl Input {
    /// `config` with a record of the fields that are chosen, unless its keys are runs of words.
    pub(crate) fn recorded_in(&self, config: Config) -> Config {
        match config.source().as_ngrams() {
            Some(_) => config,
            None => config.with_source(self.choice.source()),
        }
    }

    /// Fails if the keys of `filter`, which has these settings and so many items, were chosen in
    /// another way, so that none of these could match.
    pub(crate) fn ensure_suits(
        &self,
        filter: &impl Display,
        config: Config,
        items: u64,
    ) -> Result<()> {
        ensure_accepted(self.choice.source(), filter, config, items)
    }

    /// How texts are split for a new filter.
    pub(crate) fn splitter(&self, default_share: f64) -> Result<Splitter> {
        self.overlap.for_new(default_share)
    }

    /// How texts are split for `filter`, if it [suits](Self::ensure_suits) these keys. Without a
    /// `default_share`, the overlap is the one that the filter was made for.
    pub(crate) fn splitter_for(
        &self,
        filter: &impl Display,
        config: Config,
        items: u64,
        default_share: Option<f64>,
    ) -> Result<Splitter> {
        let splitter = self.overlap.for_stored(config, default_share);
        let splitter = splitter.with_context(|| filter.to_string())?;
        self.ensure_suits(filter, config, items).map(|()| splitter)
    }

    /// The inputs, read as keys for a filter with these `rules`. Fails on a missing file before any
    /// work is done.
    pub(crate) fn sources(&self, mut rules: KeyRules, splitter: Splitter) -> Result<Sources> {
        if splitter.run_length().is_some() {
            ensure!(
                !self.choice.makes_records(),
                "runs of words come from one text: choose a single field"
            );
            rules = KeyRules::default();
        }
        let sources: Vec<_> = match &self.files[..] {
            [] => vec![Source::find(Path::new("-"))?],
            files => (files.iter().map(|path| Source::find(path))).collect::<Result<_>>()?,
        };
        let is_typed = sources.iter().any(Source::is_stdin) && io::stdin().is_terminal();
        Ok(Sources {
            sources,
            arguments: Vec::new(),
            splitter,
            options: Options {
                choice: self.choice.clone(),
                keeps_spaces: !rules.trim,
                keeps_blank_lines: false,
                integers: rules.integers,
                ignore_case: rules.ignore_case,
                skips_bad_rows: self.skip_bad_rows,
            },
            asks_for_counts: self.stats,
            first_counts: Counts::new(self.stats || io::stderr().is_terminal()),
            shows_progress: !is_typed,
            threads: self.threads.map(usize::from),
            order: Order::OfInputs,
            needs_key_in_first: false,
            has_found_key: false,
        })
    }
}

/// An empty filter, such as a template, takes any fields, and any field can give runs of words.
fn ensure_accepted(
    given: KeySource,
    filter: &impl Display,
    config: Config,
    items: u64,
) -> Result<()> {
    let stored = config.source();
    match stored.ensure_accepts(&given) {
        Err(_) if items == 0 || stored.as_ngrams().is_some() => Ok(()),
        outcome => outcome.with_context(|| filter.to_string()),
    }
}
