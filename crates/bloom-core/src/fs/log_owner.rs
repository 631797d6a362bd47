//! The lock of a server that keeps a log beside a filter's file.

use std::fs::{self, File, Metadata, TryLockError};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::lock::{Lock, Purpose};
use super::lock_file::open_to_lock;
use super::lookup::{FileId, if_found};
use crate::format::{Cause, FileError, Save, naming};

/// The writers' [`Lock`], for a server that keeps the newest keys of a filter in a log of its own.
///
/// Before it logs a key, the server saves the filter with the log's id. That sets a flag in the
/// file, and from then on every other load, map or save of it, or of a copy, fails with
/// [`Cause::Logged`]. Once the filter holds all the log's keys, saving it with no id clears the flag.
#[derive(Debug)]
pub struct LogOwner {
    lock: Lock,
    claim: Mutex<Option<Claim>>,
}

/// The file as this owner found or left it.
#[derive(Debug)]
struct Claim {
    stamp: Stamp,
    /// The filter's own file, locked so that deleting the lock file lets no second owner in. It is
    /// `None` on Windows, where that lock would keep readers out and the lock file cannot be deleted.
    locked: Option<File>,
}

/// Tells a file from one that was moved or copied over it.
type Stamp = (FileId, u64, Option<SystemTime>);

fn stamp(metadata: &Metadata) -> Stamp {
    (
        FileId::of(metadata),
        metadata.len(),
        metadata.modified().ok(),
    )
}

impl Claim {
    fn of(path: &Path) -> Result<Option<Self>, Cause> {
        let Some(file) = if_found(open_to_lock(path))? else {
            return Ok(None);
        };
        let (stamp, locked) = (stamp(&file.metadata()?), cfg!(unix).then_some(file));
        match locked.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => Err(Cause::Logged),
            // This is a second guard, so a file system that cannot give it is no error.
            _ => Ok(Some(Self { stamp, locked })),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is starting has a copy of the handle.
        let _ = self.locked.as_ref().map(File::unlock);
    }
}

impl LogOwner {
    /// Waits for ordinary writers, and takes over the file of an owner that crashed.
    ///
    /// # Errors
    ///
    /// [`Cause::Logged`] if a living owner has flagged the file.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let lock = Lock::wait(path.as_ref(), Purpose::OwnLog)?;
        let claim = Mutex::new(naming(&lock.name, || Claim::of(&lock.target))?);
        Ok(Self { lock, claim })
    }

    /// The file's absolute path, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.lock.target
    }

    /// Whether there is a file yet.
    pub fn exists(&self) -> bool {
        self.lock.exists()
    }

    /// Checks that the file is the one that this owner found or last saved.
    ///
    /// # Errors
    ///
    /// [`Cause::Replaced`] if there is another, and [one that is not found](FileError::is_not_found)
    /// if it was deleted. A save brings a deleted file back.
    pub fn ensure_owned(&self) -> Result<(), FileError> {
        naming(&self.lock.name, || self.check(self.claim().as_ref()))
    }

    /// Replaces the file as [`Lock::save`] does, flagged with `log_id` if there is one.
    ///
    /// # Errors
    ///
    /// Those of `Lock::save`, and [`Cause::Replaced`] rather than overwrite someone else's file.
    pub fn save(&self, filter: &impl Save, log_id: Option<u64>) -> Result<(), FileError> {
        let mut contents = filter.contents();
        contents.envelope.log_id = log_id;
        self.lock.publish(&contents, |draft| {
            let (new, mut claim) = (Claim::of(draft.path())?, self.claim());
            if self.exists() {
                self.check(claim.as_ref())?;
            }
            let outcome = draft.replace();
            // The rename may have happened even if the sync after it failed.
            if outcome.is_ok() || self.check(new.as_ref()).is_ok() {
                *claim = new;
            }
            Ok(outcome?)
        })
    }

    fn check(&self, claim: Option<&Claim>) -> Result<(), Cause> {
        let found = stamp(&fs::metadata(self.path())?);
        match claim {
            Some(claim) if claim.stamp == found => Ok(()),
            _ => Err(Cause::Replaced),
        }
    }

    fn claim(&self) -> MutexGuard<'_, Option<Claim>> {
        self.claim.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
