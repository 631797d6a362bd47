//! All the inputs of a command, and the ways to read them.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::Path;
use std::thread;

use anyhow::{Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_input::{Batch, Compression, Keys, Options, Reader};
use bloom_strategies::AnyFilter;
use indicatif::HumanCount;
use same_file::Handle;

use crate::counts::{Counts, plural};
use crate::input::hasher::Hasher;
use crate::input::source::Source;
use crate::input::splitter::Splitter;
use crate::output;
use crate::pipeline::{Chores, Feed, Order, Pipeline, Step};
use crate::progress::Progress;

/// Less input than this is done before a thread would pay.
const LEAST_BYTES_FOR_THREADS: u64 = 64 << 10;

/// About how much prose one byte of a compressed file holds.
const COMPRESSION_RATIO: u64 = 3;
/// About how long a word is, with its space.
const BYTES_PER_WORD: u64 = 6;

/// Inputs that are ready to be read.
pub(crate) struct Sources {
    pub(super) sources: Vec<Source>,
    /// The keys on the command line.
    pub(super) arguments: Vec<Vec<u8>>,
    pub(super) splitter: Splitter,
    pub(super) options: Options,
    pub(super) threads: Option<usize>,
    pub(super) order: Order,
    pub(super) asks_for_counts: bool,
    /// The counts before the first input, which take in the keys on the command line.
    pub(super) first_counts: Counts,
    pub(super) shows_progress: bool,
    /// Whether a wrong choice of key must be found before the first output is finished.
    pub(super) needs_key_in_first: bool,
    /// Whether an earlier run has shown that the key was chosen well.
    pub(super) has_found_key: bool,
}

impl Sources {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter()
    }

    /// The size of the inputs, if all are files.
    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.iter().map(Source::byte_count).sum()
    }

    /// A guess at the number of words in each input that is a file.
    pub(crate) fn guess_words(&self) -> impl Iterator<Item = u64> {
        self.iter().filter_map(|source| {
            let ratio = Compression::of_name(source.path()).map_or(1, |_| COMPRESSION_RATIO);
            Some(source.byte_count()? / BYTES_PER_WORD * ratio)
        })
    }

    pub(crate) fn splitter(&self) -> Splitter {
        self.splitter
    }

    pub(crate) fn threads(&self) -> usize {
        let is_small = (self.total_bytes()).is_some_and(|bytes| bytes < LEAST_BYTES_FOR_THREADS);
        self.threads.unwrap_or_else(|| match is_small {
            true => 1,
            false => thread::available_parallelism().map_or(1, NonZero::get),
        })
    }

    /// Gives the number of threads that was asked for to the pool on which the library works.
    pub(crate) fn size_thread_pool(&self) {
        if let Some(threads) = self.threads {
            // If the threads are refused, the library works on the calling thread.
            let _ = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build_global();
        }
    }

    /// Makes a blank line a line like any other.
    pub(crate) fn with_blank_lines(mut self) -> Self {
        self.options.keeps_blank_lines = true;
        self
    }

    /// For a command whose result does not depend on the order of its batches.
    pub(crate) fn in_any_order(mut self) -> Self {
        self.order = Order::Any;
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

    /// Prepares for a command that finishes an output for each input.
    pub(crate) fn each_by_itself(mut self) -> Self {
        self.needs_key_in_first = true;
        self
    }

    /// Leaves out the inputs that an earlier run finished, and has the others fingerprinted as they
    /// are read. If a finished input `has_key`, the others need not have one.
    pub(crate) fn resume(&mut self, is_finished: &[bool], has_key: bool) {
        self.has_found_key = has_key;
        let mut is_finished = is_finished.iter();
        self.sources.retain(|_| is_finished.next() == Some(&false));
        self.sources.iter_mut().for_each(Source::start_fingerprint);
    }

    /// Makes every later pass over the inputs give the same rows. Pipes go to temporary files.
    pub(crate) fn repeatable(mut self) -> Result<Self> {
        self.sources.iter_mut().try_for_each(Source::pin)?;
        Ok(self)
    }

    /// Fails if the file `output` is also an input.
    pub(crate) fn ensure_apart_from(&self, output: &Handle) -> Result<()> {
        match self.iter().find(|source| source.is(output)) {
            Some(source) => bail!("{source}: this input is also the output"),
            None => Ok(()),
        }
    }

    pub(crate) fn first_counts(&self) -> Counts {
        self.first_counts
    }

    /// The first batch with a key in `file`, if that can be read as these inputs are.
    pub(crate) fn sample(&self, file: &Path) -> Option<Batch> {
        batches_with_keys(file, &self.options).next()
    }

    /// The first `count` such batches of an output. That is in the inputs' encoding, or else in UTF-8.
    pub(crate) fn samples_of_output(
        &self,
        file: &Path,
        count: usize,
    ) -> impl Iterator<Item = Batch> {
        let mut options = self.options.clone();
        let named = options.choice.encoding.take();
        let as_utf8 = named.map(|_| batches_with_keys(file, &options).take(count));
        let as_named = batches_with_keys(file, &self.options).take(count);
        as_named.chain(as_utf8.into_iter().flatten())
    }

    /// Adds every key to `filter`.
    pub(crate) fn insert_into(self, filter: &mut AnyFilter) -> Result<Counts> {
        // Which stage or generation gets a key depends on when it comes.
        let sources = match filter.kind() {
            Kind::Plain => self.in_any_order(),
            _ => self,
        };
        let hasher = Hasher::of(filter);
        sources.add_keys(
            |keys| Ok(hasher.digest(keys).typed()),
            |digests| Ok(filter.insert_many(&digests)?),
        )
    }

    /// Has any thread `prepare` the keys that a filter is to get, and gives `take` each result. Those
    /// from the command line come first.
    pub(crate) fn add_keys<T: Send + 'static>(
        &self,
        prepare: impl Fn(&Keys<'_>) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Counts> {
        let (splitter, mut short_texts) = (self.splitter, 0);
        let prepare = |keys: &Keys<'_>| {
            let split = splitter.split(keys);
            Ok((split.with_keys(keys, &prepare)?, split.short_count()))
        };
        let mut take = |(prepared, short_count)| {
            short_texts += short_count;
            take(prepared)
        };
        if !self.arguments.is_empty() {
            let arguments = Vec::from_iter(self.arguments.iter().map(Vec::as_slice));
            take(prepare(&Keys::Texts(&arguments))?)?;
        }
        let counts = self.for_each(prepare, |_, prepared| take(prepared))?;
        if let Some(length) = splitter.run_length().filter(|_| short_texts > 0) {
            output::note(format_args!(
                "{} had fewer than {length} words, and will match only a whole text",
                plural(short_texts, "text")
            ));
        }
        Ok(counts)
    }

    /// Has any thread `prepare` each batch's keys, and gives `take` the batch and the result.
    pub(crate) fn for_each<T: Send + 'static>(
        &self,
        prepare: impl Fn(&Keys<'_>) -> Result<T> + Sync,
        mut take: impl FnMut(&Batch, T) -> Result<()>,
    ) -> Result<Counts> {
        self.run(None, prepare, |_, step| {
            if let Step::Rows(batch, prepared) = step {
                take(&batch, prepared)?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Like `for_each`, but `take` also learns where each input ends, and can stop early.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        chores: Option<&dyn Chores>,
        prepare: impl Fn(&Keys<'_>) -> Result<T> + Sync,
        mut take: impl FnMut(&Source, Step<T>) -> Result<ControlFlow<()>>,
    ) -> Result<Counts> {
        let progress = &Progress::new(self.total_bytes(), self.shows_progress);
        let feeds = self.iter().map(|source| Feed {
            name: source.to_string(),
            is_stream: source.is_stream(),
            open: Box::new(move || {
                let bytes = progress.watch(source.open()?);
                Ok(Reader::new(source.to_string(), bytes, &self.options))
            }),
        });
        let pipeline = Pipeline {
            threads: self.threads(),
            order: self.order,
            chores,
        };
        let mut counts = self.first_counts;
        let ending = pipeline.run(feeds, prepare, |input, step| {
            let source = &self.sources[input];
            match &step {
                Step::Rows(batch, _) => {
                    counts.add(batch);
                    for error in batch.skipped().iter().filter(|_| !source.was_read()) {
                        progress.suspend(|| output::note(format_args!("skipped {error}")));
                    }
                    progress.show_if_slow();
                }
                Step::EndOfInput => {
                    source.note_read();
                    if self.needs_key_in_first {
                        self.ensure_some_key(&counts)?;
                    }
                }
            }
            take(source, step)
        })?;
        if ending.is_continue() {
            self.ensure_some_key(&counts)?;
        }
        Ok(counts)
    }

    /// Fails if there were rows and none had its key, as the wrong field was then chosen. A header
    /// has already confirmed a column's name.
    fn ensure_some_key(&self, counts: &Counts) -> Result<()> {
        if self.has_found_key || counts.keys > self.first_counts.keys {
            return Ok(());
        }
        ensure!(
            counts.empty_keys == 0 || !self.options.choice.columns.is_empty(),
            "no row has a key ({} read): check {}",
            HumanCount(counts.empty_keys),
            self.chosen_fields()
        );
        ensure!(
            counts.skipped == 0 || counts.empty_keys > 0,
            "no row could be read ({} skipped)",
            HumanCount(counts.skipped)
        );
        Ok(())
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

/// Ends early if `path` is no regular file, or cannot be read.
fn batches_with_keys(path: &Path, options: &Options) -> impl Iterator<Item = Batch> + use<> {
    // `Reader::open` would take a file that is named `-` for standard input.
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let mut reader = file.map(|file| Reader::new(path.display().to_string(), file, options));
    std::iter::from_fn(move || reader.as_mut()?.next_batch().ok()?)
        .filter(|batch| batch.key_count() > 0)
}
