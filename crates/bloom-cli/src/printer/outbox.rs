//! Output on its way out. Any thread compresses its parts, and one at a time writes them in order.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow};
use bloom_input::{Compressed, Compression, Joiner};

use crate::output;
use crate::pipeline::Chores;
use crate::printer::draft::Draft;

/// For each thread, how many parts may wait.
const PARTS_PER_THREAD: usize = 3;

pub(super) enum Part {
    /// The parts up to the next `End` go to this file. Any others go to standard output.
    Start(Draft),
    Plain(Vec<u8>),
    ToCompress(Compression, Vec<u8>),
    BeingCompressed,
    Compressed(io::Result<Compressed>),
    /// Puts the file in place.
    End,
}

pub(crate) struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
    limit: usize,
}

struct State {
    parts: VecDeque<Part>,
    /// How many parts have left the queue.
    gone: usize,
    /// Unless a thread is writing, or a write has failed.
    writer: Option<Writer>,
    failure: Option<anyhow::Error>,
}

impl Outbox {
    pub(super) fn new(threads: usize) -> Self {
        Self {
            state: Mutex::new(State {
                parts: VecDeque::new(),
                gone: 0,
                writer: Some(Writer(None)),
                failure: None,
            }),
            changed: Condvar::new(),
            limit: PARTS_PER_THREAD * threads,
        }
    }

    pub(super) fn push(&self, part: Part) -> Result<()> {
        self.lock().parts.push_back(part);
        self.work_until(|state| state.parts.len() <= self.limit)
    }

    /// Returns once every part has been written.
    pub(super) fn flush(&self) -> Result<()> {
        self.work_until(|state| state.parts.is_empty() && state.writer.is_some())
    }

    fn work_until(&self, is_done: impl Fn(&State) -> bool) -> Result<()> {
        let mut state = self.lock();
        loop {
            if let Some(failure) = &mut state.failure {
                return Err(mem::replace(failure, anyhow!("a write has failed")));
            } else if is_done(&state) {
                return Ok(());
            } else if state.is_due() {
                state = self.work(state);
            } else {
                state = (self.changed.wait(state)).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    /// Writes or compresses one part, if one is due.
    fn work<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        if state.can_write()
            && let Some((mut writer, part)) = state.writer.take().zip(state.parts.pop_front())
        {
            state.gone += 1;
            drop(state);
            let written = writer.write(part);
            state = self.lock();
            match written {
                Ok(()) => state.writer = Some(writer),
                Err(error) => state.failure = Some(error),
            }
        } else if let Some(place) = state.next_to_compress()
            && let Part::ToCompress(compression, text) =
                mem::replace(&mut state.parts[place], Part::BeingCompressed)
        {
            let number = state.gone + place;
            drop(state);
            let compressed = compression.compress(&text);
            state = self.lock();
            let place = number - state.gone;
            state.parts[place] = Part::Compressed(compressed);
        }
        self.changed.notify_all();
        state
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Chores for Outbox {
    fn is_due(&self) -> bool {
        self.lock().is_due()
    }

    fn do_one(&self) {
        drop(self.work(self.lock()));
    }
}

impl State {
    fn is_due(&self) -> bool {
        self.can_write() || self.next_to_compress().is_some()
    }

    fn can_write(&self) -> bool {
        let is_ready = |part: &Part| !matches!(part, Part::ToCompress(..) | Part::BeingCompressed);
        self.writer.is_some() && self.parts.front().is_some_and(is_ready)
    }

    fn next_to_compress(&self) -> Option<usize> {
        (self.parts.iter()).position(|part| matches!(part, Part::ToCompress(..)))
    }
}

/// The file that is being written, if there is one.
struct Writer(Option<(Draft, Option<Joiner>)>);

impl Writer {
    fn write(&mut self, part: Part) -> Result<()> {
        let Some((draft, mut joiner)) = self.0.take() else {
            match part {
                Part::Start(draft) => {
                    let joiner = draft.compression().map(Joiner::new);
                    self.0 = Some((draft, joiner));
                }
                Part::Plain(text) => output::print(text)?,
                _ => unreachable!("standard output is never compressed, and has no end"),
            }
            return Ok(());
        };
        let failed = || format!("cannot write {}", draft.target().display());
        match (part, &mut joiner) {
            (Part::Plain(text), _) => draft.file().write_all(&text),
            (Part::Compressed(part), Some(joiner)) => {
                part.and_then(|part| joiner.write(&part, draft.file()))
            }
            (Part::End, _) => {
                let finished = joiner.map_or(Ok(()), |joiner| joiner.finish(draft.file()));
                finished.with_context(failed)?;
                return draft.commit();
            }
            _ => unreachable!("a file has only finished parts, in its own format"),
        }
        .with_context(failed)?;
        self.0 = Some((draft, joiner));
        Ok(())
    }
}
