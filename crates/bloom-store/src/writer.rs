//! The one thread that changes a store.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use crate::plan::{Plan, Task};
use crate::saver::{Saver, Waiter};
use crate::{Catalog, Denial, Outcome, StorageError};

/// How often expired filters are deleted, and an idle store checks that its files are still there.
const TICK: Duration = Duration::from_millis(250);

pub(crate) type Outcomes = Vec<Result<Outcome, Denial>>;

pub(crate) enum Job {
    Commit(Commit),
    /// Asks for a checkpoint that starts after this job. The waiter is answered when it ends.
    Save(Option<Waiter>),
    /// Replies once the log has room for another attachment.
    AwaitRoom(SyncSender<()>),
    /// The checkpoint with this number has ended.
    Saved(u64),
    Stop,
}

/// Tasks whose outcomes are owed to a caller. If the writer never decides them, all are refused.
pub(crate) struct Commit {
    tasks: Vec<Task>,
    count: usize,
    done: Option<Box<dyn FnOnce(Outcomes) + Send>>,
}

impl Commit {
    pub(crate) fn new(tasks: Vec<Task>, done: impl FnOnce(Outcomes) + Send + 'static) -> Self {
        Self {
            count: tasks.len(),
            tasks,
            done: Some(Box::new(done)),
        }
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        if let Some(done) = self.done.take() {
            done((0..self.count).map(|_| Err(writer_ended())).collect());
        }
    }
}

pub(crate) fn writer_ended() -> Denial {
    Denial::unavailable("the log's writer has ended")
}

/// Commits in groups: all the tasks that come during one sync share the next sync.
pub(crate) struct Writer {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) saver: Saver,
}

impl Writer {
    /// Works until it is told to stop, and answers every task that came before that.
    pub(crate) fn run(mut self, queue: &Receiver<Job>) -> Self {
        let (mut last_tick, mut is_stopping) = (Instant::now(), false);
        while !is_stopping {
            let first = queue.recv_timeout(TICK).ok();
            let mut group = Vec::new();
            for job in first.into_iter().chain(queue.try_iter()) {
                match job {
                    Job::Commit(commit) => {
                        // A merge's result takes over the keys that its target has had meanwhile. So the
                        // adds before it must be applied before it is decided.
                        if let [Task::Install(_)] = commit.tasks[..] {
                            self.commit(mem::take(&mut group));
                        }
                        group.push(commit);
                    }
                    Job::Save(waiter) => self.saver.ask_for_checkpoint(waiter),
                    Job::AwaitRoom(waiter) => self.saver.ask_for_room(waiter),
                    Job::Saved(number) => self.saver.note_end_of_checkpoint(number),
                    Job::Stop => is_stopping = true,
                }
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                self.saver.tick();
                group.push(Commit::new(vec![Task::Sweep], drop));
            }
            self.commit(group);
            match is_stopping {
                true => self.saver.settle(),
                false => self.saver.do_what_is_due(),
            }
        }
        self
    }

    pub(crate) fn close(self) -> Result<(), StorageError> {
        self.saver.close()
    }

    fn commit(&mut self, mut group: Vec<Commit>) {
        let mut plan = Plan::new(&self.catalog, self.saver.failure().is_some());
        let decided =
            Vec::from_iter(group.iter_mut().map(|commit| {
                Vec::from_iter(commit.tasks.drain(..).map(|task| plan.decide(task)))
            }));
        self.saver.log(plan.record);
        let failure = self.saver.failure().map(str::to_owned);
        for (decisions, mut commit) in decided.into_iter().zip(group) {
            let unsaved = &mut self.saver.unsaved;
            let outcomes = (decisions.into_iter())
                .map(|decision| decision.apply(&self.catalog, unsaved, failure.as_deref()));
            let outcomes = outcomes.collect();
            if let Some(done) = commit.done.take() {
                done(outcomes);
            }
        }
    }
}
