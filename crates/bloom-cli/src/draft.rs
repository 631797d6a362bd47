//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloom_core::file::{sync_file, sync_folder};
use tempfile::NamedTempFile;

/// A hidden file beside the target. Dropping it removes it, and so does a signal.
pub(crate) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub(crate) fn new(target: &Path) -> Result<Self> {
        Self::create(target).with_context(|| target.display().to_string())
    }

    fn create(target: &Path) -> Result<Self> {
        let target = resolve(target)?;
        let old = fs::metadata(&target).ok();
        ensure!(
            old.as_ref().is_none_or(fs::Metadata::is_file),
            "the output must be a regular file"
        );
        let file = tempfile::Builder::new()
            .prefix(".bloom-")
            .make_in(folder_of(&target), |path| File::create_new(path))?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        #[cfg(unix)]
        {
            let path = file.path().to_owned();
            crate::unix::on_signal(move || drop(fs::remove_file(path)))?;
        }
        Ok(Self { file, target })
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    pub(crate) fn target(&self) -> &Path {
        &self.target
    }

    /// Puts the file in place, durably.
    pub(crate) fn commit(self) -> Result<()> {
        let Self { file, target } = self;
        let commit = || {
            sync_file(file.as_file())?;
            file.persist(&target)?;
            sync_folder(folder_of(&target))
        };
        commit().with_context(|| format!("cannot write {}", target.display()))
    }
}

/// The absolute path of a file, present or not, with symbolic links followed.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let path = path::absolute(path)?;
            Ok(folder_of(&path)
                .canonicalize()?
                .join(path.file_name().ok_or(error)?))
        }
        resolved => resolved,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
