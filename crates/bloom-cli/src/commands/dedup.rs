use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, ensure};
use bloom_core::file::Kind;
use bloom_core::{Config, ScalableFilter};
use bloom_input::Batch;
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::input::{Input, Sources};
use crate::output;
use crate::printer::Printer;
use crate::store::{Location, Writer};
use crate::units::{parse_rate, show_rate};

const DEFAULT_RATE: f64 = 1e-9;

/// Print each line the first time that it is seen
///
/// Order is kept, spaces count, and a blank line is a line. A repeat is never printed; a new line
/// is taken for a repeat with a chance of at most the rate.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom dedup crawl-*.txt.gz > unique.txt
  bloom dedup today.txt --state seen.bloom > new-today.txt
  bloom dedup orders.csv --column order_id")]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,

    /// The ceiling on the chance of dropping a new line [default: 1e-9, or the state's]
    #[arg(long, value_parser = parse_rate, allow_negative_numbers = true)]
    rate: Option<f64>,

    /// Remember lines across runs in this filter, which is made if it is missing
    #[arg(long, value_name = "FILTER", value_hint = clap::ValueHint::FilePath)]
    state: Option<Location>,
}

struct Dedup {
    seen: AnyFilter,
    was_new: Vec<bool>,
    printer: Printer,
}

impl Dedup {
    fn new(seen: AnyFilter, sources: &Sources) -> Self {
        Self {
            seen,
            was_new: Vec::new(),
            printer: Printer::new(sources, true),
        }
    }

    /// After an error, `seen` may hold lines that were not printed.
    fn print_new(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.was_new.resize(batch.keys().len(), false);
        self.seen.insert_many_new(batch.keys(), &mut self.was_new)?;
        self.printer.print(batch, &self.was_new)
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let sources = args.input.verbatim_sources()?.beside_output()?;
    let Some(state) = &args.state else {
        let mut dedup = Dedup::new(new_filter(args.rate, 1_000_000, &sources)?, &sources);
        sources.for_each(|batch| dedup.print_new(batch))?;
        return dedup.printer.flush();
    };

    let writer = state.update()?;
    let seen = match writer.exists() {
        true => load_state(state, args.rate)?,
        false => new_filter(args.rate, 100_000, &sources)?,
    };
    // Not `context`: a closed pipe must not pass for success here.
    run_with_state(Dedup::new(seen, &sources), writer, &sources)
        .map_err(|error| anyhow!("{error:#}; {state} stays as it was"))
}

/// Each stage costs every line a cache miss, so the filter starts larger for a large input.
fn new_filter(rate: Option<f64>, least_capacity: u64, sources: &Sources) -> Result<AnyFilter> {
    let capacity = (sources.total_bytes().unwrap_or(0) / 256).clamp(least_capacity, 4_000_000);
    Ok(ScalableFilter::new(
        capacity,
        rate.unwrap_or(DEFAULT_RATE),
        AnyStrategy::default(),
    )?
    .into())
}

fn load_state(state: &Location, wanted_rate: Option<f64>) -> Result<AnyFilter> {
    let seen = state.load()?;
    ensure!(
        seen.kind() == Kind::Scalable,
        "{state} is a {} filter, but a state must grow: let dedup make it, or build it with --grow",
        seen.kind()
    );
    if let (Some(wanted), Some(rate)) = (wanted_rate, Config::like(&seen).rate()) {
        ensure!(
            rate <= wanted,
            "{state} was made with a rate of {}, so it cannot keep to {}",
            show_rate(rate),
            show_rate(wanted)
        );
    }
    Ok(seen)
}

/// Work whose filter holds only lines that its printer has taken. It is taken out to be saved, and dropped
/// at the first failure.
type Unsaved = Mutex<Option<(Dedup, Writer)>>;

fn run_with_state(dedup: Dedup, writer: Writer, sources: &Sources) -> Result<()> {
    let unsaved = Arc::new(Mutex::new(Some((dedup, writer))));
    #[cfg(unix)]
    save_on_signal(Arc::clone(&unsaved))?;

    let lock = || unsaved.lock().expect("no holder panics");
    let printed = sources.for_each(|batch| {
        let mut unsaved = lock();
        if let Some((mut dedup, writer)) = unsaved.take() {
            dedup.print_new(batch)?;
            *unsaved = Some((dedup, writer));
        }
        Ok(())
    });
    let mut unsaved = lock();
    let work = unsaved.take();
    printed.and_then(|()| save(work))
}

fn save(work: Option<(Dedup, Writer)>) -> Result<()> {
    work.map_or(Ok(()), |(mut dedup, writer)| {
        dedup.printer.flush()?;
        output::sync()?;
        writer.save(&dedup.seen)
    })
}

/// A signal is the only way in which `tail -f | bloom dedup` ends.
#[cfg(unix)]
fn save_on_signal(unsaved: Arc<Unsaved>) -> Result<()> {
    use std::sync::atomic::AtomicBool;

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::{flag, iterator::Signals, low_level};

    // The save waits for a write in progress, which may never end: a second signal stops at once.
    let is_stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&is_stopping))?;
        flag::register(signal, Arc::clone(&is_stopping))?;
    }
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let mut unsaved = unsaved.lock().expect("no holder panics");
            if let Err(error) = save(unsaved.take()) {
                crate::report(&error);
            }
            let _ = low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
