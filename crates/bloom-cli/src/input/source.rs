//! One input: a file, a pipe or standard input.

use std::cell::Cell;
use std::fs::{self, File, Metadata};
use std::hash::Hasher;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use twox_hash::XxHash64;

pub(crate) struct Source {
    path: PathBuf,
    /// If it is a regular file.
    metadata: Option<Metadata>,
    pin: Option<Pin>,
    /// Whether an earlier pass has read it to its end.
    was_read: Cell<bool>,
    /// Of the bytes that have been read, if one is wanted.
    fingerprint: Option<Arc<Mutex<XxHash64>>>,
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
            was_read: Cell::new(false),
            fingerprint: None,
        };
        let metadata = match source.is_stdin() {
            true => Handle::stdin()
                .and_then(|stdin| stdin.as_file().metadata())
                .ok(),
            false => Some(fs::metadata(path).with_context(|| source.to_string())?),
        };
        ensure!(
            !metadata.as_ref().is_some_and(Metadata::is_dir),
            "{source} is a folder; name its files, as in {}",
            path.join("*").display()
        );
        source.metadata = metadata.filter(Metadata::is_file);
        Ok(source)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The path as it was given. One that leaves the current folder is taken from the root.
    pub(crate) fn relative_name(&self) -> Result<PathBuf> {
        ensure!(
            !self.is_stdin() && self.metadata.is_some(),
            "{self}: --output-dir names each output after its input, which must be a regular file"
        );
        let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
        let names = |path: &Path| path.components().filter(is_name).collect();
        if (self.path.components()).all(|part| is_name(&part) || part == Component::CurDir) {
            return Ok(names(&self.path));
        }
        let (folder, file) = (self.path.with_file_name("."), self.path.file_name());
        let path = folder.canonicalize()?.join(file.unwrap_or_default());
        let below = path.strip_prefix(env::current_dir()?.canonicalize()?);
        Ok(names(below.unwrap_or(&path)))
    }

    /// Whether a read may have to wait for another program.
    pub(crate) fn is_stream(&self) -> bool {
        self.byte_count().is_none()
    }

    pub(super) fn was_read(&self) -> bool {
        self.was_read.get()
    }

    pub(super) fn note_read(&self) {
        self.was_read.set(true);
    }

    pub(super) fn start_fingerprint(&mut self) {
        self.fingerprint = Some(Arc::default());
    }

    /// A hash of the bytes that have been read, if [one was started](Self::start_fingerprint).
    pub(crate) fn fingerprint(&self) -> Option<u64> {
        self.fingerprint.as_deref().map(finish)
    }

    /// The fingerprint that reading all of the file at `path` gives.
    pub(crate) fn fingerprint_of(path: &Path) -> Result<u64> {
        let hasher = Arc::<Mutex<XxHash64>>::default();
        File::open(path)
            .map(|file| Fingerprinted(file, Arc::clone(&hasher)))
            .and_then(|file| io::copy(&mut buffered(file), &mut io::sink()))
            .with_context(|| path.display().to_string())?;
        Ok(finish(&hasher))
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
            None => match &self.fingerprint {
                Some(hasher) => Box::new(Fingerprinted(open()?, Arc::clone(hasher))),
                None => Box::new(open()?),
            },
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
        let end = io::copy(&mut buffered(self.open()?), &mut file)?;
        Ok(Pin::Open {
            file,
            start: 0,
            end,
        })
    }
}

fn finish(hasher: &Mutex<XxHash64>) -> u64 {
    (hasher.lock().unwrap_or_else(PoisonError::into_inner)).finish()
}

fn buffered(file: impl Read) -> impl Read {
    io::BufReader::with_capacity(256 << 10, file)
}

struct Fingerprinted(File, Arc<Mutex<XxHash64>>);

impl Read for Fingerprinted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(out)?;
        let mut hasher = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        hasher.write(&out[..length]);
        Ok(length)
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
