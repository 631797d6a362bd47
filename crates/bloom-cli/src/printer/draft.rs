//! An output file that appears whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use bloom_core::file::{sync_file, sync_folder};
use bloom_input::Compression;
use tempfile::NamedTempFile;

const PREFIX: &str = ".bloom-";
const SUFFIX: &str = ".draft";
/// Machines that share a folder may have processes with one id, so this is random.
static OWN_PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("{PREFIX}{:016x}-", RandomState::new().hash_one(0)));

/// A hidden file beside the target. Dropping it removes it, and so does a signal. It is locked while
/// its process lives, so that the next run can tell one that `kill -9` left behind, and remove it.
pub(super) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    compression: Option<Compression>,
}

impl Draft {
    pub(super) fn new(target: &Path) -> Result<Self> {
        Self::create(target).with_context(|| target.display().to_string())
    }

    fn create(name: &Path) -> Result<Self> {
        let target = resolve(name)?;
        let old = fs::metadata(&target).ok();
        ensure!(
            old.as_ref().is_none_or(fs::Metadata::is_file),
            "the output must be a regular file"
        );
        let (folder, mut folders) = (folder_of(&target), folders());
        #[cfg(unix)]
        if folders.is_empty() {
            crate::unix::on_signal(remove_own_drafts)?;
        }
        if folders.insert(folder.into()) {
            drafts_in(folder, PREFIX).for_each(|draft| remove_if_abandoned(&draft));
        }
        let file = tempfile::Builder::new()
            .prefix(&*OWN_PREFIX)
            .suffix(SUFFIX)
            .make_in(folder, create_locked)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self {
            file,
            target,
            compression: Compression::of_name(name),
        })
    }

    pub(super) fn file(&self) -> &File {
        self.file.as_file()
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    /// The format that the file's name asks for.
    pub(super) fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// Puts the file in place, durably.
    pub(super) fn commit(self) -> Result<()> {
        let Self { file, target, .. } = self;
        let commit = || {
            sync_file(file.as_file())?;
            file.persist(&target)?;
            sync_folder(folder_of(&target))
        };
        commit().with_context(|| format!("cannot write {}", target.display()))
    }
}

/// The folders in which this process has made drafts.
fn folders() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn create_locked(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    // On a file system without locks, no draft is taken for an abandoned one either.
    let _ = file.lock();
    match path.exists() {
        true => Ok(file),
        // Another run removed the file before it was locked. This error has a new name tried.
        false => Err(ErrorKind::AlreadyExists.into()),
    }
}

fn drafts_in(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let is_draft = move |entry: &fs::DirEntry| {
        let name = entry.file_name();
        (name.to_str()).is_some_and(|name| name.starts_with(prefix) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_draft).map(|entry| entry.path())
}

fn remove_if_abandoned(draft: &Path) {
    // NFS locks only a file that is open for writing.
    let file = File::options().write(true).open(draft);
    if let Ok(file) = file.or_else(|_| File::open(draft))
        && file.try_lock().is_ok()
    {
        let _ = fs::remove_file(draft);
    }
}

#[cfg(unix)]
fn remove_own_drafts() {
    let folders = folders();
    for draft in folders
        .iter()
        .flat_map(|folder| drafts_in(folder, &OWN_PREFIX))
    {
        let _ = fs::remove_file(draft);
    }
    // No other draft may be made before the process dies.
    std::mem::forget(folders);
}

/// Makes the folder of `file` and those above it, durably.
pub(super) fn make_folder_for(file: &Path) -> io::Result<()> {
    let file = resolve(file)?;
    let missing = file
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.exists());
    let missing: Vec<_> = missing.collect();
    fs::create_dir_all(folder_of(&file))?;
    (missing.into_iter()).try_for_each(|made| sync_folder(folder_of(made)))
}

/// The absolute path of a file, with symbolic links followed. It and its folders need not exist.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let path = path::absolute(path)?;
            match path.components().next_back() {
                Some(Component::Normal(name)) => Ok(resolve(folder_of(&path))?.join(name)),
                _ => Err(error),
            }
        }
        resolved => resolved,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
