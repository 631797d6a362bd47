use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::Result;

use crate::input::KeysAndInput;
use crate::output;
use crate::printer::Printer;
use crate::store::{Location, Opened};

/// Print the lines whose keys may be in a filter
///
/// As with grep, the exit status is 0 if a line was selected, 1 if none was, and 2 on an error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom check users.bloom -q -k alice && echo 'probably taken'
  bloom check blocked.bloom urls.txt -v > allowed.txt
  bloom check emails.bloom leads.csv --column email --header")]
pub(crate) struct Args {
    /// The filter to ask
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    #[command(flatten)]
    input: KeysAndInput,

    /// Select the lines that are certainly absent instead
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only how many lines were selected
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    quiet: bool,

    /// Print the CSV header before the rows
    #[arg(long, requires = "column")]
    header: bool,
}

/// Decides which keys are selected, and counts them.
struct Selector {
    filter: Opened,
    inverts: bool,
    selected: Vec<bool>,
    total: u64,
}

impl Selector {
    fn select(&mut self, keys: &[&[u8]]) -> Result<&[bool]> {
        self.selected.resize(keys.len(), false);
        self.filter.contains_many(keys, &mut self.selected)?;
        for answer in &mut self.selected {
            *answer ^= self.inverts;
        }
        self.total += self
            .selected
            .iter()
            .filter(|&&is_selected| is_selected)
            .count() as u64;
        Ok(&self.selected)
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let filter = args.filter.open()?;
    let mut sources = args.input.sources(filter.header().config().rules())?;
    let prints_lines = !args.count && !args.quiet;
    if prints_lines {
        sources = sources.beside_output()?;
    }
    let mut selector = Selector {
        filter,
        inverts: args.invert_match,
        selected: Vec::new(),
        total: 0,
    };

    let keys = args.input.keys();
    for (key, &is_selected) in keys.iter().zip(selector.select(&keys)?) {
        if prints_lines && is_selected {
            output::print([key, &b"\n"[..]].concat())?;
        }
    }

    let is_done = |selector: &Selector| args.quiet && selector.total > 0;
    let mut printer = Printer::new(&sources, args.header);
    if !is_done(&selector) {
        sources.for_each_until(|batch| {
            let selected = selector.select(batch.keys())?;
            if prints_lines {
                printer.print(batch, selected)?;
            }
            Ok(if is_done(&selector) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        })?;
    }
    printer.flush()?;

    if args.count && !args.quiet {
        output::print(format!("{}\n", selector.total))?;
    }
    Ok(ExitCode::from(u8::from(selector.total == 0)))
}
