//! One writer at a time for each file.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;
use std::vec::Vec;

use super::codec::Prefix;
use super::error::naming;
use super::replace::{Draft, beside, if_found, resolve};
use super::{Cause, Contents, FileError, Reader, Save};

/// Waiters poll rather than block, since the holder may turn out to be a server that never lets go.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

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
    name: PathBuf,
    target: PathBuf,
    /// Threads that share the lock take turns too, as all drafts of a file have one name.
    held: Mutex<LockFile>,
}

impl Lock {
    /// Waits for the file's other writers. The file need not exist, but its folder must.
    ///
    /// Fails with [`Cause::Logged`] if a log belongs to the file, and with
    /// [`Cause::LockedByThisThread`] rather than wait for a lock that this thread took.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::wait(path.as_ref(), false)
    }

    /// Like [`acquire`](Self::acquire), but gives `None` rather than wait.
    pub fn try_acquire(path: impl AsRef<Path>) -> Result<Option<Self>, FileError> {
        Self::attempt(path.as_ref(), false)
    }

    fn wait(path: &Path, takes_over_log: bool) -> Result<Self, FileError> {
        loop {
            if let Some(lock) = Self::attempt(path, takes_over_log)? {
                return Ok(lock);
            }
            let target = naming(path, || Ok(resolve(path)?))?;
            if takers().contains(&(beside(&target, "lock"), thread::current().id())) {
                return Err(Cause::LockedByThisThread.at(Some(path)));
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn attempt(path: &Path, takes_over_log: bool) -> Result<Option<Self>, FileError> {
        naming(path, || {
            let target = resolve(path)?;
            // Whoever holds the lock of a flagged file passes for its living owner.
            if !takes_over_log && has_log(&target)? {
                return Err(Cause::Logged);
            }
            let held = LockFile::try_lock(beside(&target, "lock"))?;
            if !(takes_over_log && held.is_some()) && has_log(&target)? {
                return Err(Cause::Logged);
            }
            Ok(held.map(|held| Self {
                name: path.into(),
                target,
                held: Mutex::new(held),
            }))
        })
    }

    /// Whether there is a file yet.
    pub fn exists(&self) -> bool {
        self.target.exists()
    }

    /// Replaces the file, atomically and durably: whatever happens, it holds the old filter or the
    /// new one. It keeps its permissions, a symbolic link to it stays a link, and whoever has the
    /// old file open or mapped keeps the old filter.
    pub fn save(&self, filter: &impl Save) -> Result<(), FileError> {
        self.replace(&filter.contents())
    }

    /// Like [`save`](Self::save), but fails with [`Cause::Exists`] rather than replace a file.
    pub fn save_new(&self, filter: &impl Save) -> Result<(), FileError> {
        if self.exists() {
            return Err(Cause::Exists.at(Some(&self.name)));
        }
        self.publish(&filter.contents(), |draft| draft.create())
    }

    pub(super) fn replace(&self, contents: &Contents<'_>) -> Result<(), FileError> {
        self.publish(contents, |draft| Ok(draft.replace()?))
    }

    fn publish(
        &self,
        contents: &Contents<'_>,
        put_in_place: fn(Draft<'_>) -> Result<(), Cause>,
    ) -> Result<(), FileError> {
        let _turn = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        naming(&self.name, || {
            put_in_place(Draft::write(&self.target, contents)?)
        })
    }
}

/// The writers' [`Lock`], for a server that keeps the newest keys of a filter in a log of its own.
///
/// Before it logs a key, the server saves the filter with the log's id. That sets a flag in the
/// file, and from then on every other load, map or save of it, or of a copy, fails with
/// [`Cause::Logged`]. Once the filter holds all the log's keys, saving it with no id clears the flag.
#[derive(Debug)]
pub struct LogOwner(Lock);

impl LogOwner {
    /// Waits for ordinary writers, and takes over the file of an owner that crashed.
    ///
    /// Fails with [`Cause::Logged`] if a living owner has flagged the file.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Lock::wait(path.as_ref(), true).map(Self)
    }

    /// The file's absolute path, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.0.target
    }

    /// Whether there is a file yet.
    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Starts to read the file, flagged or not. Its header has the [log's id](super::Header::log_id).
    pub fn open(&self) -> Result<Reader, FileError> {
        Reader::open(self.path()).map(Reader::accept_log)
    }

    /// Replaces the file as [`Lock::save`] does, flagged with `log_id` if there is one.
    pub fn save(&self, filter: &impl Save, log_id: Option<u64>) -> Result<(), FileError> {
        let mut contents = filter.contents();
        contents.header.log_id = log_id;
        self.0.replace(&contents)
    }
}

/// The lock files that this process holds, each with the thread that took it.
fn takers() -> MutexGuard<'static, Vec<(PathBuf, ThreadId)>> {
    static TAKERS: Mutex<Vec<(PathBuf, ThreadId)>> = Mutex::new(Vec::new());
    TAKERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Looks at the flag alone, so that it also guards a file that is damaged or of a newer version.
fn has_log(path: &Path) -> Result<bool, Cause> {
    let Some(mut file) = if_found(File::open(path))? else {
        return Ok(false);
    };
    match Prefix::read(&mut file) {
        Ok((prefix, _)) => Ok(prefix.has_log()),
        Err(Cause::Io(error)) => Err(error.into()),
        Err(_) => Ok(false),
    }
}

/// A locked, empty file beside the filter's. A lock on the filter's own file would stay with the
/// old one at each save, and could not guard a file that does not exist yet.
#[derive(Debug)]
struct LockFile {
    path: PathBuf,
    file: File,
}

impl LockFile {
    fn try_lock(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            let file = open_or_create(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
                Ok(()) if is_at(&file, &path)? => {
                    takers().push((path.clone(), thread::current().id()));
                    return Ok(Some(Self { path, file }));
                }
                // Its last holder removed it after it was opened here.
                Ok(()) => {}
            }
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        takers().retain(|(path, _)| *path != self.path);
        // Only where `is_at` can tell that it was removed, and only while it is still locked.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough while a child process that is starting has a copy of the handle.
        let _ = self.file.unlock();
    }
}

fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    match options.write(true).create(true).truncate(false).open(path) {
        // Another user's lock file can be locked without the right to write to it.
        Err(denied) if denied.kind() == ErrorKind::PermissionDenied => {
            File::open(path).or_else(|_| options.open(path))
        }
        opened => opened,
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let id = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    Ok(if_found(fs::metadata(path))?.map(id) == Some(id(file.metadata()?)))
}

#[cfg(not(unix))]
fn is_at(_: &File, _: &Path) -> io::Result<bool> {
    Ok(true)
}
