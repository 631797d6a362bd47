use std::iter;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bloom_core::KeyRules;
use bloom_input::{Keys, Verdicts};

use crate::counts::{Counts, count_true};
use crate::input::{KeysAndInput, Sources, Splitter};
use crate::opened::Opened;
use crate::output;
use crate::pipeline::Step;
use crate::printer::{Destination, Extras, Printer};
use crate::store::Location;

/// Print the lines whose keys may be in a filter
///
/// As with grep, the exit status is 0 if a line was selected, 1 if none was, and 2 on an error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom check users.bloom -q -k alice && echo 'probably taken'
  bloom check blocked.bloom urls.txt --also spam.bloom -v > allowed.txt
  bloom check emails.bloom leads.csv --column email --header
  bloom check blocked.bloom in/*.jsonl.gz --json-field url -v --output-dir clean
  bloom check questions.bloom in/*.jsonl.gz --json-field text --overlap 0.5")]
pub(crate) struct Args {
    /// The filter to ask
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    /// Ask this filter too, and take a key as present if any may have it; may be repeated
    #[arg(long, value_name = "FILTER", value_hint = clap::ValueHint::FilePath)]
    also: Vec<Location>,

    /// Select the lines that are certainly absent instead, and those without a key
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only how many lines were selected
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    quiet: bool,

    /// Print a table's header before its rows
    #[arg(long, requires = "table")]
    header: bool,

    /// Write one file for each input, at the input's path below DIR and compressed as its name says
    #[arg(long, value_name = "DIR", conflicts_with_all = ["count", "quiet", "keys"], value_hint = clap::ValueHint::DirPath)]
    output_dir: Option<PathBuf>,

    #[command(flatten)]
    input: KeysAndInput,
}

/// Decides which keys are selected.
struct Selector {
    filters: Vec<Opened>,
    splitter: Splitter,
    inverts: bool,
}

impl Selector {
    fn open(args: &Args) -> Result<Self> {
        let (mut filters, mut splitter) = (Vec::new(), None);
        for location in iter::once(&args.filter).chain(&args.also) {
            let filter = Opened::for_lookups(location)?;
            let (config, items) = (filter.config(), filter.item_count());
            let own = args
                .input
                .splitter_for(location, config, items, Some(0.0))?;
            ensure!(
                *splitter.get_or_insert(own) == own,
                "{} and {location} do not hold the same runs of words: ask one after the other",
                args.filter
            );
            filters.push(filter);
        }
        Ok(Self {
            filters,
            splitter: splitter.unwrap_or_default(),
            inverts: args.invert_match,
        })
    }

    fn select(&self, keys: &Keys<'_>) -> Result<Verdicts> {
        let split = self.splitter.split(keys);
        let is_present = split.with_keys(keys, |keys| self.ask_all(keys))?;
        Ok(match self.inverts {
            true => split.without_matches(keys, is_present),
            false => split.matching(keys, is_present).into(),
        })
    }

    fn ask_all(&self, keys: &Keys<'_>) -> Result<Vec<bool>> {
        let mut is_present = vec![false; keys.len()];
        for filter in &self.filters {
            (is_present.iter_mut().zip(filter.ask(keys)?)).for_each(|(any, own)| *any |= own);
        }
        Ok(is_present)
    }

    /// How the input must be read to suit every filter. Each applies its own rules after that.
    fn rules(&self) -> KeyRules {
        let mut rules = KeyRules::default();
        rules.trim = true;
        for own in self.filters.iter().map(Opened::rules) {
            rules.trim &= own.trim;
            rules.ignore_case |= own.ignore_case;
            rules.integers |= own.integers;
        }
        rules
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let selector = Selector::open(args)?;
    let sources = args.input.sources(selector.rules(), selector.splitter)?;
    let (counts, selected_keys) = match args.count || args.quiet {
        true => count(args, &selector, sources)?,
        false => print(args, &selector, sources)?,
    };
    let total = selected_keys + u64::from(args.invert_match) * counts.keyless;
    if args.count && !args.quiet {
        output::print(format!("{total}\n"))?;
    }
    counts.report(selected_keys);
    Ok(ExitCode::from(u8::from(total == 0)))
}

/// Prints what is selected, and also returns how many keys that is.
fn print(args: &Args, selector: &Selector, sources: Sources) -> Result<(Counts, u64)> {
    let destination = Destination::new(None, args.output_dir.as_ref());
    let sources = destination.admit(sources, None)?;
    let keys = args.input.keys();
    let selected = selector.select(&Keys::Texts(&keys))?;
    for (index, &key) in keys.iter().enumerate() {
        if selected.keeps[index] {
            let rest = selected.rewrites.iter().find(|(cut, _)| *cut == index);
            let text = rest.map_or(key, |(_, rest)| rest);
            output::print([text, args.input.line_ending()].concat())?;
        }
    }
    let extras = Extras {
        header: args.header,
        keyless_rows: args.invert_match,
        removes_matches: args.invert_match,
    };
    let mut printer = Printer::new(&destination, &sources, extras)?;
    let select = |keys: &Keys<'_>| selector.select(keys);
    let mut counts = printer.sift(&sources, select, |_, selected| Ok(selected))?;
    printer.flush()?;
    counts.removed = printer.removed();
    Ok((counts, count_true(&selected.keeps) + printer.kept()))
}

/// Counts the selected keys. With `--quiet` it stops once a row has been selected.
fn count(args: &Args, selector: &Selector, sources: Sources) -> Result<(Counts, u64)> {
    let sources = match args.quiet {
        true => sources.quiet(),
        false => sources.in_any_order(),
    };
    let count_selected = |keys: &Keys<'_>| Ok(count_true(&selector.select(keys)?.keeps));
    let mut total = count_selected(&Keys::Texts(&args.input.keys()))?;
    if args.quiet && total > 0 {
        return Ok((sources.first_counts(), total));
    }
    let (mut has_key, mut has_keyless) = (false, false);
    let counts = sources.run(None, count_selected, |_, step| {
        if let Step::Rows(batch, selected) = step {
            total += selected;
            has_key |= batch.key_count() > 0;
            has_keyless |= batch.keyless_count() > 0;
        }
        // Until some row has its key, the name of the field may be misspelt.
        let is_settled = total > 0 || args.invert_match && has_keyless && has_key;
        Ok(match args.quiet && is_settled {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })
    })?;
    Ok((counts, total))
}
