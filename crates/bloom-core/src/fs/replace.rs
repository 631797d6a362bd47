//! Replacing a file so that a kill, a power cut or a full disk leaves the old one or the new.

use std::ffi::{OsStr, OsString};
use std::format;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use super::lookup::if_found;
use super::sync::{sync_file, sync_folder};
use crate::format::{Cause, Contents, checksum};

/// The most symbolic links that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Leaves room for a dot and a suffix within the usual limit of 255 bytes.
const MAX_STEM_BYTES: usize = 240;

/// A small filter goes out in one call with its header and checksums. Longer runs bypass the buffer.
const BUFFER_BYTES: usize = 32 << 10;

/// The absolute path of the regular file, present or not, that `path` leads to.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    // A rename would put a file in place of a device or a pipe.
    if if_found(fs::metadata(path))?.is_some_and(|target| !target.is_file()) {
        return Err(not_a_file());
    }
    // `absolute` would drop the end of `folder/.`.
    name_of(path)?;
    // `canonicalize` fails on a link to a file that does not exist yet.
    let path = follow_links(std::path::absolute(path)?);
    let name = name_of(&path)?;
    Ok(folder_of(&path).canonicalize()?.join(name))
}

/// Follows symbolic links in the last component of `path`.
pub(super) fn follow_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => break,
        }
    }
    path
}

/// Unlike `file_name`, this does not take `folder/` to name a file.
fn name_of(path: &Path) -> io::Result<&OsStr> {
    let text = path.as_os_str().as_encoded_bytes();
    let is_last = |name: &&OsStr| text.ends_with(name.as_encoded_bytes());
    path.file_name().filter(is_last).ok_or_else(not_a_file)
}

fn not_a_file() -> io::Error {
    let reason = "a filter can be saved only to a regular file";
    io::Error::new(ErrorKind::InvalidInput, reason)
}

/// The hidden file `.NAME.SUFFIX` beside `path`.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let (name, mut hidden) = (path.file_name().unwrap_or_default(), OsString::from("."));
    if name.len() <= MAX_STEM_BYTES {
        hidden.push(name);
    } else {
        let summary = u64::from_le_bytes(checksum(name.as_encoded_bytes()));
        hidden.push(format!("{summary:016x}"));
    }
    hidden.push(format!(".{suffix}"));
    path.with_file_name(hidden)
}

/// A complete, synced file that is not yet in place. Dropping it removes it.
///
/// Only the holder of the writers' lock may make one. That lets it have a fixed name, so killed
/// saves leave at most one behind, and the next save reclaims its space.
pub(super) struct Draft<'a> {
    path: PathBuf,
    target: &'a Path,
}

impl<'a> Draft<'a> {
    pub(super) fn write(target: &'a Path, contents: &Contents<'_>) -> io::Result<Self> {
        let (path, old) = (beside(target, "new"), if_found(fs::metadata(target))?);
        let draft = Self { path, target };
        let create = || match &old {
            Some(old) => create_like(&draft.path, old),
            None => File::create_new(&draft.path),
        };
        let file = create().or_else(|_| {
            if_found(fs::remove_file(&draft.path))?;
            create()
        })?;
        contents.write(&mut BufWriter::with_capacity(BUFFER_BYTES, &file))?;
        sync_file(&file)?;
        Ok(draft)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn replace(self) -> io::Result<()> {
        fs::rename(&self.path, self.target)?;
        sync_folder(folder_of(self.target))
    }

    /// Puts the draft in place by a hard link, which fails if any program has made the file meanwhile.
    pub(super) fn create(self) -> Result<(), Cause> {
        match fs::hard_link(&self.path, self.target) {
            Ok(()) => Ok(sync_folder(folder_of(self.target))?),
            Err(_) if self.target.try_exists()? => Err(Cause::Exists),
            // FAT and some network file systems have no links.
            Err(_) => Ok(self.replace()?),
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Creates a file that is at no moment open to more users than `old` is.
#[cfg(unix)]
fn create_like(path: &Path, old: &Metadata) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    let mut options = File::options();
    let file = options
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?;
    // Only root may give a file away, and only a member may give it to a group.
    let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(&file, None, Some(old.gid())));
    let mut mode = old.mode() & 0o7777;
    if file.metadata()?.gid() != old.gid() {
        // The group has changed, so give it no more rights than other users had.
        mode &= !0o070 | mode << 3;
    }
    file.set_permissions(PermissionsExt::from_mode(mode))?;
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, old: &Metadata) -> io::Result<File> {
    let file = File::create_new(path)?;
    file.set_permissions(old.permissions())?;
    Ok(file)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
