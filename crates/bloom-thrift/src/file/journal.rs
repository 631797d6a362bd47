//! The order of writes that keeps a file and its log whole through a crash at any point.
//!
//! The file names its log by a random id, new at each fold. A fold takes three durable steps:
//!
//! | After | The file names | The log is | Recovery |
//! |---|---|---|---|
//! | announcing the fold in the log | the old id | the old one | replays the log |
//! | saving the file | the new id | the old one, which announces that id | drops the log |
//! | replacing the log | the new id | the new one | replays the log |
//!
//! Closing is a fold into a file with no id. Any other pair of file and log is refused.

use std::io;

use bloom_core::{Digest, ScalableFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

use super::disk::Disk;
use super::format::{Encoder, Log};
use super::{LogFault, StorageError};

/// The first stage of a new filter. Each growth costs lookups a cache miss, and this is under 2 MB.
const NEW_CAPACITY: u64 = 1_000_000;
const NEW_RATE: f64 = 0.01;

/// The log is folded at this fraction of the filter's size, so that a key costs the same number of
/// written bytes in a filter of any size.
const FOLD_DIVISOR: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Policy {
    /// Whether to open a filter whose log is missing or damaged.
    pub(super) accepts_loss: bool,
    /// The log is never folded while it is smaller than this.
    pub(super) min_fold_bytes: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            accepts_loss: false,
            min_fold_bytes: 1 << 20,
        }
    }
}

/// After any method fails, what is on disk is unknown, and the journal must not be used again.
pub(super) struct Journal {
    disk: Box<dyn Disk>,
    encoder: Encoder,
    fold_bytes: u64,
}

impl Journal {
    /// Returns the filter with every key that was ever acknowledged, all of them durable.
    pub(super) fn open(
        mut disk: Box<dyn Disk>,
        policy: Policy,
    ) -> Result<(Self, AnyFilter), StorageError> {
        let stored = disk.load_filter()?;
        let file_id = stored.as_ref().map(|&(_, log_id)| log_id);
        let unfolded = on_log(&mut *disk, |disk| unfolded(disk, file_id, policy))?;
        let mut filter = match stored {
            Some((filter, _)) => filter,
            None => ScalableFilter::new(NEW_CAPACITY, NEW_RATE, AnyStrategy::default())?.into(),
        };
        filter.insert_many(&unfolded)?;

        // The log is written afresh even if it is whole: what was read may be only in the page cache.
        let id = on_log(&mut *disk, |_| file_id.flatten().map_or_else(new_id, Ok))?;
        let encoder = on_log(&mut *disk, |disk| replace_log(disk, id, &unfolded))?;
        if file_id.flatten().is_none() {
            disk.save_filter(&filter, Some(id))?;
        }
        let mut journal = Self {
            disk,
            encoder,
            fold_bytes: policy.min_fold_bytes,
        };
        journal.plan_fold(&filter);
        Ok((journal, filter))
    }

    /// Makes `digests` durable.
    pub(super) fn commit(&mut self, digests: &[Digest]) -> Result<(), StorageError> {
        let record = self.encoder.digests(digests);
        self.write(&record)
    }

    pub(super) fn is_due_a_fold(&self) -> bool {
        self.encoder.length() >= self.fold_bytes
    }

    /// Saves `filter`, which must hold every committed digest, and empties the log.
    pub(super) fn fold(&mut self, filter: &AnyFilter) -> Result<(), StorageError> {
        let id = on_log(&mut *self.disk, |_| new_id())?;
        self.save(filter, Some(id))?;
        self.encoder = on_log(&mut *self.disk, |disk| replace_log(disk, id, &[]))?;
        self.plan_fold(filter);
        Ok(())
    }

    /// Saves `filter` as an ordinary file, and removes the log.
    pub(super) fn close(mut self, filter: &AnyFilter) -> Result<(), StorageError> {
        self.save(filter, None)?;
        // The file may now change hands, so its old log must not come back after a power cut.
        on_log(&mut *self.disk, |disk| {
            disk.remove_log()?;
            disk.sync_folder()
        })
    }

    fn save(&mut self, filter: &AnyFilter, next: Option<u64>) -> Result<(), StorageError> {
        let announcement = self.encoder.fold(next);
        self.write(&announcement)?;
        Ok(self.disk.save_filter(filter, next)?)
    }

    fn write(&mut self, record: &[u8]) -> Result<(), StorageError> {
        on_log(&mut *self.disk, |disk| {
            disk.append(record)?;
            disk.sync_log()
        })
    }

    fn plan_fold(&mut self, filter: &AnyFilter) {
        let share = filter.stats().byte_count / FOLD_DIVISOR;
        self.fold_bytes = self.fold_bytes.max(share);
    }
}

/// The digests that the log holds and the file lacks. `file_id` is `None` if there is no file, and
/// `Some(None)` if it is not flagged.
fn unfolded(
    disk: &dyn Disk,
    file_id: Option<Option<u64>>,
    policy: Policy,
) -> Result<Vec<Digest>, LogFault> {
    let path = disk.log_path().display();
    let accept = |loss: LogFault| match policy.accepts_loss {
        true => {
            log::warn!("{path}: {loss}; going on as asked");
            Ok(())
        }
        false => Err(loss),
    };
    let Some(log) = disk.read_log()?.as_deref().map(Log::decode).transpose()? else {
        if file_id.flatten().is_some() {
            accept(LogFault::Missing)?;
        }
        return Ok(Vec::new());
    };

    if file_id == Some(Some(log.id)) {
        if let Some(offset) = log.damage {
            accept(LogFault::Damaged(offset))?;
        }
        if log.torn_bytes > 0 {
            log::warn!(
                "{path}: dropped an unfinished last record of {} bytes",
                log.torn_bytes
            );
        }
        log::info!("{path}: recovered {} keys", log.digests.len());
        return Ok(log.digests);
    }
    let is_spent = file_id.is_some() && log.folded_into == file_id;
    // A server that died while starting leaves an empty log beside a file that is not yet flagged.
    let is_unused = file_id.flatten().is_none() && log.digests.is_empty() && log.damage.is_none();
    match is_spent || is_unused {
        true => Ok(Vec::new()),
        false => Err(LogFault::Foreign),
    }
}

/// Atomically and durably replaces the log by one that holds `digests`.
fn replace_log(disk: &mut dyn Disk, id: u64, digests: &[Digest]) -> io::Result<Encoder> {
    const RECORD_KEYS: usize = 4096;

    let (mut encoder, header) = Encoder::start(id);
    disk.draft_log()?;
    disk.append(&header)?;
    // An empty record comes last, so that damage to the others is not taken for a torn write.
    for digests in digests.chunks(RECORD_KEYS).chain([&[][..]]) {
        disk.append(&encoder.digests(digests))?;
    }
    disk.sync_log()?;
    // A killed server may have renamed the filter's file and not synced that. It must come first.
    disk.sync_folder()?;
    disk.rename_draft()?;
    disk.sync_folder()?;
    Ok(encoder)
}

fn new_id() -> io::Result<u64> {
    getrandom::u64().map_err(io::Error::other)
}

/// Runs `work`, and names the log in its error.
fn on_log<T, E: Into<LogFault>>(
    disk: &mut dyn Disk,
    work: impl FnOnce(&mut dyn Disk) -> Result<T, E>,
) -> Result<T, StorageError> {
    work(disk).map_err(|fault| StorageError::Log {
        path: disk.log_path().into(),
        fault: fault.into(),
    })
}
