use std::iter;
use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;
use bloom_core::KeyRules;
use bloom_input::Keys;

use crate::counts::count_true;
use crate::input::KeysAndInput;
use crate::opened::Opened;
use crate::output;
use crate::printer::{Extras, Printer};
use crate::store::Location;

/// Print the lines whose keys may be in a filter
///
/// As with grep, the exit status is 0 if a line was selected, 1 if none was, and 2 on an error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom check users.bloom -q -k alice && echo 'probably taken'
  bloom check blocked.bloom urls.txt --also spam.bloom -v > allowed.txt
  bloom check emails.bloom leads.csv --column email --header")]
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

    #[command(flatten)]
    input: KeysAndInput,
}

/// Decides which keys are selected, and counts them.
struct Selector {
    filters: Vec<Opened>,
    inverts: bool,
    selected: Vec<bool>,
    key_total: u64,
}

impl Selector {
    fn select(&mut self, keys: &Keys<'_>) -> Result<&[bool]> {
        self.selected.clear();
        self.selected.resize(keys.len(), false);
        for filter in &self.filters {
            filter.mark_present(keys, &mut self.selected)?;
        }
        for answer in &mut self.selected {
            *answer ^= self.inverts;
        }
        self.key_total += count_true(&self.selected);
        Ok(&self.selected)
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
    let locations = iter::once(&args.filter).chain(&args.also);
    let mut selector = Selector {
        filters: locations.map(Opened::for_lookups).collect::<Result<_>>()?,
        inverts: args.invert_match,
        selected: Vec::new(),
        key_total: 0,
    };
    let mut sources = args.input.sources(selector.rules())?;
    let prints_lines = !args.count && !args.quiet;
    if prints_lines {
        sources = sources.beside_output()?;
    } else if args.quiet {
        sources = sources.quiet();
    }

    let keys = args.input.keys();
    for (key, &is_selected) in keys.iter().zip(selector.select(&Keys::Texts(&keys))?) {
        if prints_lines && is_selected {
            output::print([key, args.input.line_ending()].concat())?;
        }
    }

    let extras = Extras {
        header: args.header,
        keyless_rows: args.invert_match,
    };
    let mut printer = Printer::new(&sources, extras, None)?;
    let counts = match args.quiet && selector.key_total > 0 {
        true => sources.first_counts(),
        false => sources.for_each_until(|batch| {
            let selected = selector.select(&batch.keys())?;
            if prints_lines {
                printer.print(batch, selected)?;
            }
            let has_keyless = extras.keyless_rows && batch.keyless_count() > 0;
            Ok(
                match args.quiet && (selector.key_total > 0 || has_keyless) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                },
            )
        })?,
    };
    printer.flush()?;

    let total = selector.key_total + u64::from(extras.keyless_rows) * counts.keyless;
    if args.count && !args.quiet {
        output::print(format!("{total}\n"))?;
    }
    counts.report(selector.key_total);
    Ok(ExitCode::from(u8::from(total == 0)))
}
