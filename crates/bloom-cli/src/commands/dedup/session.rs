//! Prints rows as they come, and saves a state only when its rows have been delivered.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Result, anyhow};
use bloom_input::{Batch, Keys};

use crate::commands::dedup::args::Args;
use crate::commands::dedup::finished;
use crate::commands::dedup::memory::Memory;
use crate::counts::Counts;
use crate::input::{Source, Split, inverted};
use crate::output;
use crate::pipeline::Step;
use crate::printer::{Destination, Printer};

/// The least time between two saves of a stream's state.
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The next save waits this many times as long as the last one took, so a large state is saved less often.
const REST_FACTOR: u32 = 20;

/// When the state is saved.
#[derive(Clone, Copy, PartialEq)]
enum Saves {
    Never,
    /// One output file must be in place before any save.
    AtTheEnd,
    /// Each input has an output file of its own.
    BetweenInputs,
    AtAnyTime,
}

struct Session<M> {
    memory: M,
    printer: Printer,
    wants_repeats: bool,
    saves: Saves,
    has_unsaved: bool,
    /// Until then, another save would take too large a share of the time.
    rests_until: Instant,
}

impl<M: Memory> Session<M> {
    fn take(
        &mut self,
        source: &Source,
        batch: &Batch,
        (split, prepared): (Split, M::Prepared),
    ) -> Result<()> {
        self.has_unsaved |= batch.key_count() > 0;
        let keys = batch.keys();
        let was_seen = inverted(split.with_keys(&keys, |keys| self.memory.note(keys, prepared))?);
        let verdicts = match self.wants_repeats {
            true => split.matching(&keys, was_seen).into(),
            false => split.without_matches(&keys, was_seen),
        };
        self.printer.print(source, batch, &verdicts)?;
        if self.saves == Saves::AtAnyTime && self.memory.is_awaited() {
            self.save()?;
        }
        Ok(())
    }

    fn end_input(&mut self, source: &Source) -> Result<()> {
        self.printer.end_input()?;
        if self.saves != Saves::BetweenInputs {
            return Ok(());
        }
        finished::mark(&mut self.memory, source)?;
        self.has_unsaved = true;
        match Instant::now() >= self.rests_until || self.memory.is_awaited() {
            true => self.save(),
            false => Ok(()),
        }
    }

    fn save(&mut self) -> Result<()> {
        self.printer.deliver()?;
        let start = Instant::now();
        self.memory.save()?;
        self.has_unsaved = false;
        self.rests_until = Instant::now() + REST_FACTOR * start.elapsed();
        Ok(())
    }

    fn save_changes(&mut self) -> Result<()> {
        match self.has_unsaved {
            true => self.save(),
            false => Ok(()),
        }
    }

    fn finish(&mut self, mut counts: Counts) -> Result<()> {
        match self.saves {
            Saves::Never => self.printer.flush()?,
            Saves::BetweenInputs => self.save_changes()?,
            Saves::AtTheEnd | Saves::AtAnyTime => self.save()?,
        }
        counts.removed = self.printer.removed();
        counts.report(self.printer.kept());
        Ok(())
    }
}

/// A session that threads take turns at. It ends at its first failure, as its memory may then hold
/// rows that were never printed.
struct Turns<M>(Mutex<Option<Session<M>>>);

impl<M> Turns<M> {
    /// Gives `None` if the session has ended.
    fn with<T>(&self, work: impl FnOnce(&mut Session<M>) -> Result<T>) -> Option<Result<T>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut session = slot.take()?;
        let outcome = work(&mut session);
        *slot = outcome.is_ok().then_some(session);
        Some(outcome)
    }

    /// Like `with`, for the main thread. If another thread ended the session, it ends the process too.
    fn on_main<T>(&self, work: impl FnOnce(&mut Session<M>) -> Result<T>) -> Result<T> {
        self.with(work).unwrap_or_else(|| {
            loop {
                thread::park();
            }
        })
    }

    fn end(&self) -> Option<Session<M>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub(super) fn run(args: &Args, memory: impl Memory) -> Result<()> {
    let (mut sources, destination) = (args.sources(memory.config().rules())?, args.destination());
    let saves = match (&args.state, &destination) {
        (None, _) => Saves::Never,
        (_, Destination::File(_)) => Saves::AtTheEnd,
        (_, Destination::Folder(_)) => Saves::BetweenInputs,
        (_, Destination::Stdout) => Saves::AtAnyTime,
    };
    if let Some(state) = &args.state {
        if saves == Saves::BetweenInputs {
            finished::skip(&memory, state, &mut sources, &destination)?;
        }
        // A state can only add to the repeats.
        if !args.repeats {
            finished::protect(&memory, state, &sources, &destination)?;
        }
    }
    let (printer, preparer) = (args.printer(&sources)?, memory.preparer());
    let splitter = sources.splitter();
    let prepare = |keys: &Keys<'_>| {
        let split = splitter.split(keys);
        let prepared = split.with_keys(keys, &preparer)?;
        Ok((split, prepared))
    };
    let outbox = printer.outbox();
    let turns = Arc::new(Turns(Mutex::new(Some(Session {
        memory,
        printer,
        wants_repeats: args.repeats,
        saves,
        has_unsaved: false,
        rests_until: Instant::now(),
    }))));
    let state = args.state.as_ref().map(ToString::to_string);
    // Not `context`: with a state, a closed pipe must not pass for success.
    let explain = move |error: anyhow::Error| match &state {
        Some(state) => anyhow!("{error:#}; {state} stays as it was at its last save"),
        None => error,
    };
    if saves == Saves::AtAnyTime {
        #[cfg(unix)]
        save_on_signal(Arc::clone(&turns), explain.clone())?;
        if sources.total_bytes().is_none() {
            let (turns, explain) = (Arc::clone(&turns), explain.clone());
            thread::Builder::new().spawn(move || save_at_intervals(&turns, explain))?;
        }
    }

    let read = sources.run(Some(&*outbox), prepare, |source, step| {
        let taken = turns.on_main(|session| match step {
            Step::Rows(batch, prepared) => session.take(source, &batch, prepared),
            Step::EndOfInput => session.end_input(source),
        });
        taken.map(ControlFlow::Continue)
    });
    let outcome = read.and_then(|counts| turns.on_main(|session| session.finish(counts)));
    drop(turns.end());
    outcome.map_err(explain)
}

/// A stream may end in `kill -9` or a power cut.
fn save_at_intervals(turns: &Turns<impl Memory>, explain: impl Fn(anyhow::Error) -> anyhow::Error) {
    let mut rest = SAVE_INTERVAL;
    loop {
        thread::sleep(rest);
        match turns.with(|session| session.save_changes().map(|()| session.rests_until)) {
            None => return,
            Some(Ok(until)) => rest = SAVE_INTERVAL.max(until.duration_since(Instant::now())),
            Some(Err(error)) => {
                output::note(explain(error));
                process::exit(2);
            }
        }
    }
}

/// A signal is the usual way in which `tail -f | bloom dedup` ends.
#[cfg(unix)]
fn save_on_signal(
    turns: Arc<Turns<impl Memory>>,
    explain: impl Fn(anyhow::Error) -> anyhow::Error + Send + 'static,
) -> Result<()> {
    Ok(crate::unix::on_signal(move || {
        if let Some(Err(error)) = turns.end().as_mut().map(Session::save_changes) {
            output::note(explain(error));
        }
    })?)
}
