//! The one way from inputs to a command, on any number of threads.
//!
//! 1. *Cut*: read and decompress an input's next piece. One thread at a time does that for each
//!    input, and threads with nothing else to do read ahead in the next inputs.
//! 2. *Prepare*: parse a piece, and hash its keys or look them up. Any thread does that.
//! 3. *Take*: the command gets each batch on its own thread, in the order of the inputs.
//!
//! Where the pieces end does not depend on the threads, and neither does anything that follows.
//! The same threads compress and write the output, as [`Chores`].

mod schedule;

use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use bloom_input::{Batch, Keys, Reader};

use crate::output;
use crate::pipeline::schedule::{Job, Schedule};
pub(crate) use crate::pipeline::schedule::{Order, Step};

/// How long a stream may hold back its rows behind an open quote before the user is told.
const QUOTE_PATIENCE: Duration = Duration::from_secs(2);

/// Work that taking a batch leaves behind, and that any thread can do.
pub(crate) trait Chores: Sync {
    fn is_due(&self) -> bool;

    /// Does one chore, if there still is one.
    fn do_one(&self);
}

/// One input, as the pipeline sees it.
pub(crate) struct Feed<'a> {
    pub(crate) name: String,
    /// Whether a read may wait for ever, as on a pipe.
    pub(crate) is_stream: bool,
    pub(crate) open: Box<dyn FnOnce() -> Result<Reader> + 'a>,
}

pub(crate) struct Pipeline<'a> {
    pub(crate) threads: usize,
    pub(crate) order: Order,
    pub(crate) chores: Option<&'a dyn Chores>,
}

impl Pipeline<'_> {
    /// Gives `take` each step with the number of its input, until it breaks or the inputs end.
    pub(crate) fn run<'f, T: Send + 'static>(
        &self,
        feeds: impl Iterator<Item = Feed<'f>>,
        prepare: impl Fn(&Keys<'_>) -> Result<T> + Sync,
        take: impl FnMut(usize, Step<T>) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let shared = Arc::new(Shared {
            schedule: Mutex::new(Schedule::new(self.threads, self.order)),
            for_helpers: Condvar::new(),
            for_others: Condvar::new(),
        });
        let crew = Crew {
            shared: &shared,
            chores: self.chores,
            prepare: &|batch: &Batch| prepare(&batch.keys()),
        };
        thread::scope(|scope| {
            let _stop = StopOnDrop(&shared);
            for _ in 1..self.threads {
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || crew.help());
            }
            crew.lead(feeds, take)
        })
    }
}

struct Shared<T> {
    schedule: Mutex<Schedule<T>>,
    /// Wakes one helper at a time, which wakes the next if it finds a job.
    for_helpers: Condvar,
    /// Wakes the command's thread, and the one that reads a stream.
    for_others: Condvar,
}

type Guard<'a, T> = MutexGuard<'a, Schedule<T>>;

impl<T> Shared<T> {
    fn lock(&self) -> Guard<'_, T> {
        self.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake(&self) {
        self.for_helpers.notify_one();
        self.for_others.notify_all();
    }

    /// Cuts the pieces of a stream. Nothing waits for this thread, which may never return from a read.
    fn read_stream(&self, input: usize, mut reader: Reader) {
        loop {
            let stop = StopOnDrop(self);
            let piece = reader.next_piece();
            std::mem::forget(stop);
            let mut schedule = self.lock();
            schedule.hold(reader.open_quote_line());
            let goes_on = schedule.put_piece(input, piece);
            self.wake();
            let must_wait = |s: &mut Schedule<T>| goes_on && !s.is_over && !s.front_has_room();
            let waited = self.for_others.wait_while(schedule, must_wait);
            if !goes_on || waited.unwrap_or_else(PoisonError::into_inner).is_over {
                return;
            }
        }
    }
}

/// Ends every thread's waiting, also after a panic.
struct StopOnDrop<'a, T>(&'a Shared<T>);

impl<T> Drop for StopOnDrop<'_, T> {
    fn drop(&mut self) {
        self.0.lock().is_over = true;
        self.0.for_helpers.notify_all();
        self.0.for_others.notify_all();
    }
}

struct Crew<'a, T> {
    shared: &'a Arc<Shared<T>>,
    chores: Option<&'a dyn Chores>,
    prepare: &'a (dyn Fn(&Batch) -> Result<T> + Sync),
}

impl<'a, T: Send + 'static> Crew<'a, T> {
    /// Takes the steps that are ready, and otherwise helps.
    fn lead<'f>(
        &self,
        feeds: impl Iterator<Item = Feed<'f>>,
        mut take: impl FnMut(usize, Step<T>) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let (mut feeds, mut stream) = (feeds.enumerate().peekable(), None);
        let mut schedule = self.shared.lock();
        while !schedule.is_over {
            if let Some(name) = &stream
                && let Some(line) = schedule.take_line_held_for(QUOTE_PATIENCE)
            {
                output::note(format_args!(
                    "{name}, line {line}: waiting for a quote to close, so later rows are held \
                     back; --no-quotes reads quotes as text"
                ));
            }
            if let Some((input, feed)) = feeds.next_if(|(_, f)| schedule.may_open(f.is_stream)) {
                drop(schedule);
                stream = feed.is_stream.then(|| feed.name.clone());
                schedule = self.open(input, feed)?;
            } else if let Some((input, step)) = schedule.take_step() {
                drop(schedule);
                self.shared.wake();
                if take(input, step?)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                schedule = self.shared.lock();
                if self.chore().is_some() {
                    self.shared.for_helpers.notify_one();
                }
            } else if schedule.is_empty() {
                return Ok(ControlFlow::Continue(()));
            } else if let Some(job) = (schedule.parse())
                .or_else(|| self.chore())
                .or_else(|| schedule.cut_front())
                .or_else(|| schedule.cut_ahead())
            {
                drop(schedule);
                schedule = self.work(job);
            } else {
                let waited = self
                    .shared
                    .for_others
                    .wait_timeout(schedule, QUOTE_PATIENCE);
                schedule = waited.unwrap_or_else(PoisonError::into_inner).0;
            }
        }
        bail!("a thread has failed")
    }

    fn open(&self, input: usize, feed: Feed<'_>) -> Result<Guard<'a, T>> {
        let opened = (feed.open)();
        let mut schedule = self.shared.lock();
        schedule.add_input(input, feed.is_stream);
        match opened {
            Ok(reader) if feed.is_stream => {
                let shared = Arc::clone(self.shared);
                thread::Builder::new().spawn(move || shared.read_stream(input, reader))?;
            }
            Ok(reader) => schedule.put_reader(input, Box::new(reader)),
            Err(error) => schedule.put_last(input, Err(error)),
        }
        self.shared.wake();
        Ok(schedule)
    }

    /// Cutting the first input comes first, since only one thread at a time can do it.
    fn help(&self) {
        let _stop = StopOnDrop(self.shared);
        let (mut schedule, mut has_slept) = (self.shared.lock(), false);
        while !schedule.is_over {
            let job = (schedule.cut_front())
                .or_else(|| self.chore())
                .or_else(|| schedule.parse())
                .or_else(|| schedule.cut_ahead());
            let Some(job) = job else {
                let waited = self.shared.for_helpers.wait(schedule);
                (schedule, has_slept) = (waited.unwrap_or_else(PoisonError::into_inner), true);
                continue;
            };
            drop(schedule);
            if std::mem::take(&mut has_slept) {
                self.shared.for_helpers.notify_one();
            }
            schedule = self.work(job);
        }
    }

    fn chore(&self) -> Option<Job> {
        self.chores?.is_due().then_some(Job::Chore)
    }

    /// Does a job, and hands in its result.
    fn work(&self, job: Job) -> Guard<'a, T> {
        let mut schedule;
        match job {
            Job::Cut(input, mut reader) => {
                let piece = reader.next_piece();
                schedule = self.shared.lock();
                if schedule.put_piece(input, piece) {
                    schedule.put_reader(input, reader);
                }
            }
            Job::Parse(ticket, piece) => {
                let step = piece.parse().map_err(Into::into).and_then(|batch| {
                    let prepared = (self.prepare)(&batch)?;
                    Ok(Step::Rows(Box::new(batch), prepared))
                });
                schedule = self.shared.lock();
                schedule.put_step(ticket, step);
            }
            Job::Chore => {
                self.chores.into_iter().for_each(Chores::do_one);
                schedule = self.shared.lock();
            }
        }
        self.shared.wake();
        schedule
    }
}
