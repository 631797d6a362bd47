//! One writer at a time for each file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};
use std::vec::Vec;

use super::lock_file::LockFile;
use super::lookup::if_found;
use super::replace::{Draft, beside, resolve};
use super::served::is_in_served_folder;
use crate::format::{Cause, Contents, FileError, Prefix, Save, naming};

/// Waiters poll rather than block, since the lock's holder may be a server that never releases it.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long a caller waits for a lock that may be its own. A lock can move to another thread
/// unseen, so only time tells a wait from a deadlock.
const PATIENCE: Duration = Duration::from_secs(5);

/// The sole right to replace a filter's file, among threads and processes. Readers need none.
///
/// Hold it from the load to the save, and no other writer's keys are lost:
///
/// ```
/// # use bloom_core::{BloomFilter, file::Lock};
/// # use bloom_xxhash::Xxh3;
/// # let folder = tempfile::tempdir()?;
/// # let path = &folder.path().join("seen.bloom");
/// let lock = Lock::acquire(path)?;
/// let mut seen = match lock.exists() {
///     true => BloomFilter::load(path, Xxh3::default())?,
///     false => BloomFilter::new(1_000, 0.01, Xxh3::default())?,
/// };
/// seen.insert("alice");
/// lock.save(&seen)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A filter's own `save` takes this lock, so while you hold it, save through it. It is released
/// when dropped, or when its process dies.
#[derive(Debug)]
pub struct Lock {
    /// The path as it was given, for messages.
    pub(super) name: PathBuf,
    pub(super) target: PathBuf,
    /// Threads that share the lock take turns too, as all drafts of a file have one name.
    held: Mutex<LockFile>,
}

/// What a lock is taken for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// One save, after which it is released at once.
    Save,
    Hold,
    OwnLog,
}

impl Lock {
    /// Waits for the file's other writers. The file need not exist, but its folder must.
    ///
    /// # Errors
    ///
    /// [`Cause::Logged`] or [`Cause::InServedFolder`] if a log belongs to the file.
    /// [`Cause::LockedByThisThread`] after five seconds of waiting for a lock that this thread took.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::wait(path.as_ref(), Purpose::Hold)
    }

    /// Like [`acquire`](Self::acquire), but gives `None` rather than wait.
    ///
    /// # Errors
    ///
    /// [`Cause::Logged`] if a log belongs to the file.
    pub fn try_acquire(path: impl AsRef<Path>) -> Result<Option<Self>, FileError> {
        Self::attempt(path.as_ref(), Purpose::Hold)
    }

    /// Whether there is a file yet.
    pub fn exists(&self) -> bool {
        self.target.exists()
    }

    /// Replaces the file, atomically and durably: whatever happens, it holds the old filter or the
    /// new one. It keeps its permissions, a symbolic link to it stays a link, and whoever has the
    /// old file open or mapped keeps the old filter.
    ///
    /// # Errors
    ///
    /// If the system refuses a write, as when the disk is full.
    pub fn save(&self, filter: &impl Save) -> Result<(), FileError> {
        self.publish(&filter.contents(), |draft| Ok(draft.replace()?))
    }

    /// Like [`save`](Self::save), but never replaces a file.
    ///
    /// # Errors
    ///
    /// [`Cause::Exists`] if there is one, and those of `save`.
    pub fn save_new(&self, filter: &impl Save) -> Result<(), FileError> {
        if self.exists() {
            return Err(Cause::Exists.at(Some(&self.name)));
        }
        self.publish(&filter.contents(), |draft| draft.create())
    }

    pub(super) fn wait(path: &Path, purpose: Purpose) -> Result<Self, FileError> {
        let since = Instant::now();
        loop {
            if let Some(lock) = Self::attempt(path, purpose)? {
                return Ok(lock);
            }
            let target = naming(path, || Ok(resolve(path)?))?;
            let may_be_ours = |holder: &&Holder| {
                let is_taker = holder.thread == thread::current().id();
                holder.target == target && (purpose == Purpose::Save || is_taker)
            };
            let taken = holders()
                .iter()
                .find(may_be_ours)
                .map(|holder| holder.since);
            if taken.is_some_and(|taken| taken.max(since).elapsed() > PATIENCE) {
                return Err(Cause::LockedByThisThread.at(Some(path)));
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn attempt(path: &Path, purpose: Purpose) -> Result<Option<Self>, FileError> {
        naming(path, || {
            let (target, takes_over_log) = (resolve(path)?, purpose == Purpose::OwnLog);
            if is_in_served_folder(&target) {
                return Err(Cause::InServedFolder);
            }
            // Do not take the lock of a flagged file: a restarting server would mistake us for a
            // running one.
            if !takes_over_log && has_log(&target)? {
                return Err(Cause::Logged);
            }
            let held = LockFile::try_lock(beside(&target, "lock"))?;
            if !(takes_over_log && held.is_some()) && has_log(&target)? {
                return Err(Cause::Logged);
            }
            if held.is_some() && purpose != Purpose::Save {
                holders().push(Holder {
                    target: target.clone(),
                    thread: thread::current().id(),
                    since: Instant::now(),
                });
            }
            Ok(held.map(|held| Self {
                name: path.into(),
                target,
                held: Mutex::new(held),
            }))
        })
    }

    pub(super) fn publish(
        &self,
        contents: &Contents<'_>,
        put_in_place: impl FnOnce(Draft<'_>) -> Result<(), Cause>,
    ) -> Result<(), FileError> {
        let _turn = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        naming(&self.name, || {
            let draft = Draft::write(&self.target, contents)?;
            // A folder's server takes no lock on each file, so one may have started meanwhile.
            if is_in_served_folder(&self.target) {
                return Err(Cause::InServedFolder);
            }
            put_in_place(draft)
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        holders().retain(|holder| holder.target != self.target);
    }
}

impl Contents<'_> {
    /// Replaces the file at `path` as [`Lock::save`] does, after waiting for its other writers.
    ///
    /// # Errors
    ///
    /// Those of `Lock::save`. [`Cause::Logged`] if a log belongs to the file.
    /// [`Cause::LockedByThisThread`] after five seconds of waiting for a [`Lock`] of this process.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        Lock::wait(path.as_ref(), Purpose::Save)?.publish(self, |draft| Ok(draft.replace()?))
    }
}

/// A lock that this process holds, and the thread that took it.
struct Holder {
    target: PathBuf,
    thread: ThreadId,
    since: Instant,
}

fn holders() -> MutexGuard<'static, Vec<Holder>> {
    static HOLDERS: Mutex<Vec<Holder>> = Mutex::new(Vec::new());
    HOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the file is flagged as having a server's log. Only the flag is read, so this works on a
/// file that is damaged or of a newer version too.
fn has_log(path: &Path) -> Result<bool, Cause> {
    let mut start = Vec::new();
    if let Some(file) = if_found(File::open(path))? {
        file.take(Prefix::BYTES as u64).read_to_end(&mut start)?;
    }
    Ok(Prefix::decode(&start).is_ok_and(|prefix| prefix.has_log()))
}
