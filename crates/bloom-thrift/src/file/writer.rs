//! The one thread that changes the filter.

use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Arc, RwLock};

use bloom_core::{Digest, Stats};
use bloom_strategies::AnyFilter;

use super::journal::Journal;
use super::room::Room;
use super::{NOT_POISONED, StorageError};
use crate::Refusal;

pub(super) enum Job {
    Add(Add),
    Stats(SyncSender<Stats>),
    Stop,
}

pub(super) struct Add {
    pub(super) digests: Vec<Digest>,
    pub(super) reply: SyncSender<Result<Vec<bool>, Refusal>>,
}

/// Commits all the adds that came during one sync with the next. It takes the filter's write lock
/// only to set bits, so lookups never wait for the disk.
pub(super) struct Writer {
    journal: Journal,
    /// A failure is final: after a failed sync the system may have dropped pages that a later sync
    /// would report as written.
    failure: Option<StorageError>,
    filter: Arc<RwLock<AnyFilter>>,
    room: Option<Room>,
}

impl Writer {
    pub(super) fn new(journal: Journal, filter: Arc<RwLock<AnyFilter>>) -> Self {
        let room = Room::of(&filter.read().expect(NOT_POISONED));
        Self {
            journal,
            failure: None,
            filter,
            room,
        }
    }

    /// Works until it is told to stop, which comes after every add has been answered.
    pub(super) fn run(mut self, queue: &Receiver<Job>) -> Self {
        while let Ok(first) = queue.recv() {
            let (mut adds, mut askers) = (Vec::new(), Vec::new());
            for job in [first].into_iter().chain(queue.try_iter()) {
                match job {
                    Job::Add(add) => adds.push(add),
                    Job::Stats(reply) => askers.push(reply),
                    Job::Stop => return self,
                }
            }
            self.commit(adds);
            if !askers.is_empty() {
                let stats = self.filter.read().expect(NOT_POISONED).stats();
                askers.iter().for_each(|reply| _ = reply.send(stats));
            }
            let _ = self.attempt(|journal, filter| match journal.is_due_a_fold() {
                true => journal.fold(&filter.read().expect(NOT_POISONED)),
                false => Ok(()),
            });
        }
        self
    }

    pub(super) fn close(self) -> Result<(), StorageError> {
        match self.failure {
            Some(error) => Err(error),
            None => self.journal.close(&self.filter.read().expect(NOT_POISONED)),
        }
    }

    fn commit(&mut self, mut adds: Vec<Add>) {
        let mut unlogged = Vec::new();
        adds.retain(|add| match self.admit(&add.digests, &mut unlogged) {
            Ok(()) => true,
            Err(refusal) => {
                let _ = add.reply.send(Err(refusal));
                false
            }
        });
        if !unlogged.is_empty() {
            // If this fails, so does each attempt below.
            let _ = self.attempt(|journal, _| journal.commit(&unlogged));
        }
        for Add { digests, reply } in adds {
            let _ = reply.send(self.attempt(|_, filter| {
                let mut was_new = vec![false; digests.len()];
                let mut filter = filter.write().expect(NOT_POISONED);
                filter.insert_many_new(&digests, &mut was_new)?;
                Ok(was_new)
            }));
        }
    }

    /// Adds to `unlogged` the digests that the filter lacks, if there is room for them. The others
    /// need no record: the bits that make them present are durable already.
    fn admit(&mut self, digests: &[Digest], unlogged: &mut Vec<Digest>) -> Result<(), Refusal> {
        let filter = self.filter.read().expect(NOT_POISONED);
        let mut is_present = vec![false; digests.len()];
        filter.contains_many(digests, &mut is_present);
        let pending = unlogged.len();
        let pairs = digests.iter().zip(is_present);
        unlogged.extend(pairs.filter_map(|(digest, is_present)| (!is_present).then_some(digest)));
        match &mut self.room {
            Some(room) if self.failure.is_none() => room
                .admit(&filter, &unlogged[pending..], pending as u64)
                .inspect_err(|_| unlogged.truncate(pending)),
            _ => Ok(()),
        }
    }

    /// Does `work` unless something has failed, and stops all adds if it fails itself.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Journal, &RwLock<AnyFilter>) -> Result<T, StorageError>,
    ) -> Result<T, Refusal> {
        if let Some(error) = &self.failure {
            return Err(stopped_by(error));
        }
        work(&mut self.journal, &self.filter).map_err(|error| {
            let refusal = stopped_by(&error);
            log::error!("{refusal}");
            self.failure = Some(error);
            refusal
        })
    }
}

fn stopped_by(error: &StorageError) -> Refusal {
    Refusal::Unavailable(format!(
        "adds are stopped until the server is restarted: {error}"
    ))
}
