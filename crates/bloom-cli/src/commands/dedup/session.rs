//! Prints lines as they come, and saves a state only when its lines have been delivered.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Result, anyhow};
use bloom_input::Batch;

use crate::commands::dedup::{Args, Memory, Selection};
use crate::output;

/// The least time between two saves of a stream's state.
const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The next save waits this many times as long as the last one took, so a large state is saved less often.
const REST_FACTOR: u32 = 20;

struct Session {
    memory: Box<dyn Memory>,
    selection: Selection,
    is_new: Vec<bool>,
    has_state: bool,
    /// An output file must be in place before any save, so there is only one.
    saves_early: bool,
    has_unsaved: bool,
}

impl Session {
    fn take(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.has_unsaved |= batch.key_count() > 0;
        self.is_new.resize(batch.key_count(), false);
        self.memory.note(&batch.keys(), &mut self.is_new)?;
        self.selection.print(batch, &mut self.is_new)?;
        if self.saves_early && self.memory.is_awaited() {
            self.save()?;
        }
        Ok(())
    }

    /// Returns how long the saving took, without the wait for the reader.
    fn save(&mut self) -> Result<Duration> {
        self.selection.printer.deliver()?;
        let start = Instant::now();
        self.memory.save()?;
        self.has_unsaved = false;
        Ok(start.elapsed())
    }

    fn save_changes(&mut self) -> Result<Duration> {
        match self.has_unsaved {
            true => self.save(),
            false => Ok(Duration::ZERO),
        }
    }

    /// Returns how many lines were kept.
    fn finish(&mut self) -> Result<u64> {
        match self.has_state {
            true => drop(self.save()?),
            false => self.selection.printer.flush()?,
        }
        Ok(self.selection.kept)
    }
}

/// A session that threads take turns at. It ends at its first failure, as its memory may then hold
/// lines that were never printed.
#[derive(Clone)]
struct Turns(Arc<Mutex<Option<Session>>>);

impl Turns {
    /// Gives `None` if the session has ended.
    fn with<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Option<Result<T>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut session = slot.take()?;
        let outcome = work(&mut session);
        *slot = outcome.is_ok().then_some(session);
        Some(outcome)
    }

    /// Like `with`, for the main thread. If another thread ended the session, it ends the process too.
    fn on_main<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.with(work).unwrap_or_else(|| {
            loop {
                thread::park();
            }
        })
    }

    fn end(&self) -> Option<Session> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

pub(super) fn run(args: &Args, memory: Box<dyn Memory>) -> Result<()> {
    let sources = args.sources(memory.rules())?;
    let saves_early = args.state.is_some() && args.output.is_none();
    let turns = Turns(Arc::new(Mutex::new(Some(Session {
        memory,
        selection: Selection::new(args, &sources, args.draft()?)?,
        is_new: Vec::new(),
        has_state: args.state.is_some(),
        saves_early,
        has_unsaved: false,
    }))));
    let state = args.state.as_ref().map(ToString::to_string);
    // Not `context`: with a state, a closed pipe must not pass for success.
    let explain = move |error: anyhow::Error| match &state {
        Some(state) => anyhow!("{error:#}; {state} stays as it was at its last save"),
        None => error,
    };
    if saves_early {
        #[cfg(unix)]
        save_on_signal(turns.clone(), explain.clone())?;
        if sources.total_bytes().is_none() {
            let (turns, explain) = (turns.clone(), explain.clone());
            thread::Builder::new().spawn(move || save_at_intervals(&turns, explain))?;
        }
    }

    let outcome = sources
        .for_each(|batch| turns.on_main(|session| session.take(batch)))
        .and_then(|counts| Ok((counts, turns.on_main(Session::finish)?)));
    drop(turns.end());
    let (counts, kept) = outcome.map_err(explain)?;
    counts.report(kept);
    Ok(())
}

/// A stream may end in `kill -9` or a power cut.
fn save_at_intervals(turns: &Turns, explain: impl Fn(anyhow::Error) -> anyhow::Error) {
    let mut rest = SAVE_INTERVAL;
    loop {
        thread::sleep(rest);
        match turns.with(Session::save_changes) {
            None => return,
            Some(Ok(took)) => rest = SAVE_INTERVAL.max(REST_FACTOR * took),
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
    turns: Turns,
    explain: impl Fn(anyhow::Error) -> anyhow::Error + Send + 'static,
) -> Result<()> {
    Ok(crate::unix::on_signal(move || {
        if let Some(Err(error)) = turns.end().as_mut().map(Session::save_changes) {
            output::note(explain(error));
        }
    })?)
}
