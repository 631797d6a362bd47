//! One input: a file, a pipe or standard input.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

pub(super) struct Source {
    path: PathBuf,
    /// If it is a regular file.
    metadata: Option<Metadata>,
    pin: Option<Pin>,
}

/// How an input is read the same way again.
enum Pin {
    /// The file is opened by its name, and what was appended since is left out.
    Named(Metadata),
    /// Standard input, or a pipe's copy, is read from this offset.
    Open { file: File, start: u64, end: u64 },
}

impl Source {
    pub(super) fn find(path: &Path) -> Result<Self> {
        let mut source = Self {
            path: path.into(),
            metadata: None,
            pin: None,
        };
        let metadata = match source.is_stdin() {
            true => Handle::stdin()
                .and_then(|stdin| stdin.as_file().metadata())
                .ok(),
            false => Some(fs::metadata(path).with_context(|| source.to_string())?),
        };
        source.metadata = metadata.filter(Metadata::is_file);
        Ok(source)
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(super) fn byte_count(&self) -> Option<u64> {
        match &self.pin {
            Some(Pin::Open { start, end, .. }) => Some(end - start),
            _ => self.metadata.as_ref().map(Metadata::len),
        }
    }

    /// Whether this is the regular file `other`.
    pub(super) fn is(&self, other: &Handle) -> bool {
        let handle = || match self.is_stdin() {
            true => Handle::stdin(),
            false => Handle::from_path(&self.path),
        };
        // Opening a named pipe just to look at it would disturb its writer.
        self.metadata.is_some() && handle().is_ok_and(|handle| handle == *other)
    }

    pub(super) fn open(&self) -> Result<Box<dyn Read + Send>> {
        let open = || File::open(&self.path).with_context(|| self.to_string());
        Ok(match &self.pin {
            None if self.is_stdin() => Box::new(io::stdin()),
            None => Box::new(open()?),
            Some(Pin::Named(then)) => {
                let file = open()?;
                let now = file.metadata()?;
                let is_untouched =
                    now.len() == then.len() && now.modified().ok() == then.modified().ok();
                ensure!(
                    is_untouched || now.len() > then.len(),
                    "{self} changed while it was read"
                );
                Box::new(file.take(then.len()))
            }
            Some(Pin::Open { file, start, end }) => {
                let mut file = file.try_clone()?;
                file.seek(SeekFrom::Start(*start))?;
                Box::new(file.take(end - start))
            }
        })
    }

    pub(super) fn pin(&mut self) -> Result<()> {
        // The files in /proc have a length of zero, whatever they hold.
        self.pin = Some(match self.metadata.clone().filter(|file| file.len() > 0) {
            Some(_) if self.is_stdin() => {
                let mut file = Handle::stdin()?.as_file().try_clone()?;
                let (start, end) = (file.stream_position()?, file.seek(SeekFrom::End(0))?);
                Pin::Open {
                    file,
                    start: start.min(end),
                    end,
                }
            }
            Some(metadata) => Pin::Named(metadata),
            None => self.copy().with_context(|| {
                format!("cannot copy {self} to a temporary file; TMPDIR says where those go")
            })?,
        });
        Ok(())
    }

    fn copy(&self) -> Result<Pin> {
        let mut file = tempfile::tempfile()?;
        let end = io::copy(
            &mut io::BufReader::with_capacity(256 << 10, self.open()?),
            &mut file,
        )?;
        Ok(Pin::Open {
            file,
            start: 0,
            end,
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_stdin() {
            true => f.write_str("standard input"),
            false => self.path.display().fmt(f),
        }
    }
}
