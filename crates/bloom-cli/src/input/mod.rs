//! The arguments that say where keys come from.

mod source;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloom_core::{Digest, Digester, HashStrategy, KeyRules};
use bloom_input::{Batch, KeyChoice, Keys, Options, Reader, with_keys};
use bloom_strategies::AnyFilter;
use indicatif::HumanCount;
use same_file::Handle;

use crate::counts::Counts;
use crate::input::source::Source;
use crate::output;
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files with one key a line, also compressed; `-` is standard input, the default
    #[arg(value_name = "INPUT")]
    files: Vec<PathBuf>,

    /// End with a line of counts on standard error, as is done on a terminal
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    choice: KeyChoice,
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

    /// The inputs, of which there may be none if there are keys.
    pub(crate) fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let mut sources = self.input.sources(rules)?;
        for (number, key) in (1..).zip(self.keys()) {
            let checked = sources.options.check(key);
            checked.with_context(|| format!("-k number {number}"))?;
        }
        if self.input.files.is_empty() && !self.keys.is_empty() {
            sources.sources.clear();
        }
        sources.first_counts.keys = self.keys.len() as u64;
        Ok(sources)
    }
}

impl Input {
    /// The inputs, read as keys for a filter with these `rules`. Fails on a missing file before any
    /// work is done.
    pub(crate) fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let sources: Vec<_> = match &self.files[..] {
            [] => vec![Source::find(Path::new("-"))?],
            files => (files.iter().map(|path| Source::find(path))).collect::<Result<_>>()?,
        };
        let is_typed = sources.iter().any(Source::is_stdin) && io::stdin().is_terminal();
        Ok(Sources {
            sources,
            options: Options {
                choice: self.choice.clone(),
                keeps_spaces: !rules.trim,
                keeps_blank_lines: false,
                integers: rules.integers,
                ignore_case: rules.ignore_case,
            },
            asks_for_counts: self.stats,
            first_counts: Counts::new(self.stats || io::stderr().is_terminal()),
            shows_progress: !is_typed,
            needs_a_key: false,
        })
    }
}

/// Inputs that are ready to be read.
pub(crate) struct Sources {
    sources: Vec<Source>,
    options: Options,
    asks_for_counts: bool,
    /// The counts before the first input, which take in the keys on the command line.
    first_counts: Counts,
    shows_progress: bool,
    needs_a_key: bool,
}

impl Sources {
    /// The size of the inputs, if all are files.
    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.sources.iter().map(Source::byte_count).sum()
    }

    /// Makes a blank line a line like any other.
    pub(crate) fn with_blank_lines(mut self) -> Self {
        self.options.keeps_blank_lines = true;
        self
    }

    /// Prepares for a command that stores keys. It fails if there are rows and none has its key, as
    /// the wrong field was then chosen. A header has already confirmed a column's name.
    pub(crate) fn for_storing(mut self) -> Self {
        self.needs_a_key = self.options.choice.columns.is_empty();
        self
    }

    /// Prints the counts only if they were asked for, even on a terminal.
    pub(crate) fn quiet(mut self) -> Self {
        self.first_counts.is_wanted = self.asks_for_counts;
        self
    }

    /// Prepares for a command that prints lines as it reads them.
    pub(crate) fn beside_output(mut self) -> Result<Self> {
        if let Some(stdout) = output::file() {
            self.ensure_apart_from(&stdout)?;
        }
        self.shows_progress &= !io::stdout().is_terminal();
        Ok(self)
    }

    /// Makes every later pass over the inputs give the same rows. Pipes go to temporary files.
    pub(crate) fn repeatable(mut self) -> Result<Self> {
        self.sources.iter_mut().try_for_each(Source::pin)?;
        Ok(self)
    }

    /// Fails if the file `output` is also an input.
    pub(crate) fn ensure_apart_from(&self, output: &Handle) -> Result<()> {
        for source in &self.sources {
            ensure!(
                !source.is(output),
                "{source}: this input is also the output"
            );
        }
        Ok(())
    }

    pub(crate) fn first_counts(&self) -> Counts {
        self.first_counts
    }

    pub(crate) fn insert_into(&self, filter: &mut AnyFilter) -> Result<Counts> {
        self.for_each(|batch| Ok(with_keys!(&batch.keys(), keys => filter.insert_many(keys))?))
    }

    pub(crate) fn for_each(
        &self,
        mut visit: impl FnMut(&Batch<'_>) -> Result<()>,
    ) -> Result<Counts> {
        self.for_each_until(|batch| visit(batch).map(ControlFlow::Continue))
    }

    pub(crate) fn for_each_until(
        &self,
        mut visit: impl FnMut(&Batch<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<Counts> {
        let mut progress = Progress::new(self.total_bytes(), self.shows_progress);
        let mut counts = self.first_counts;
        for source in &self.sources {
            let bytes = progress.watch(source.open()?);
            let mut reader = Reader::new(source.to_string(), bytes, &self.options);
            while let Some(batch) = reader.next_batch()? {
                counts.add(&batch);
                if visit(&batch)?.is_break() {
                    return Ok(counts);
                }
                progress.show_if_slow();
            }
        }
        ensure!(
            !self.needs_a_key || counts.empty_keys == 0 || counts.keys > self.first_counts.keys,
            "no row has a key ({} read): check {}",
            HumanCount(counts.empty_keys),
            self.chosen_fields()
        );
        Ok(counts)
    }

    /// The options that chose the key, as they were given.
    fn chosen_fields(&self) -> String {
        let choice = &self.options.choice;
        let paths = (choice.json_fields.iter()).map(|path| format!("--json-field {path}"));
        let numbers = (choice.fields.iter()).map(|number| format!("--field {number}"));
        let mut options: Vec<_> = paths.chain(numbers).collect();
        options.extend(choice.records.then(|| "--records".into()));
        options.extend(choice.delimiter.map(|_| "--delimiter".into()));
        options.join(" and ")
    }
}

/// Appends the digest of each key.
pub(crate) fn digest_into(
    digester: &Digester<impl HashStrategy>,
    keys: &Keys<'_>,
    digests: &mut Vec<Digest>,
) -> Result<()> {
    let start = digests.len();
    (digests.try_reserve(keys.len())).context("too many keys to hold in memory")?;
    digests.resize(start + keys.len(), Digest::default());
    with_keys!(keys, keys => digester.digest_many(keys, &mut digests[start..]));
    Ok(())
}
