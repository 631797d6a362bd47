//! Reading a filter from start to end.

use std::boxed::Box;
use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::{Path, PathBuf};
use std::vec;
use std::vec::Vec;

use super::describe::Stored;
use super::header::Header;
use super::parse::{Use, parse};
use crate::filter::Filter;
use crate::format::{Cause, Checksums, FileError, Prefix, RUN_BYTES, naming};
use crate::fs::{LogOwner, is_in_served_folder};
use crate::hash::{HashStrategy, Identity};
use crate::storage::Memory;

/// A stream must deliver a sixteenth of a section before the whole section is allocated, so a false
/// header cannot claim much more memory than was sent.
const DEPOSIT_DIVISOR: u64 = 16;

/// A file up to this size is read in one call, since further calls would cost more than the copy.
const SMALL_FILE_BYTES: u64 = 32 << 10;

/// A filter that can be loaded. Every kind is one.
pub trait Load: Sized {
    /// The filter's hash strategy.
    type Strategy: HashStrategy;

    #[doc(hidden)]
    fn read_rest(reader: &mut Reader<impl Read>, strategy: Self::Strategy) -> Result<Self, Cause>;
}

impl<S: HashStrategy, B: Stored> Load for Filter<S, B> {
    type Strategy = S;

    fn read_rest(reader: &mut Reader<impl Read>, strategy: S) -> Result<Self, Cause> {
        let (header, mut rest) = reader.split();
        let (found, wanted) = (header.kind(), B::KIND);
        if found != wanted {
            return Err(Cause::WrongKind { found, wanted });
        }
        header.filter(strategy, || {
            let view = parse(&header.envelope, rest.load()?, Use::Changes)?;
            B::from_view(view).ok_or(Cause::WrongKind { found, wanted })
        })
    }
}

/// Checks every byte of the file at `path` without loading it, and returns its header.
///
/// # Errors
///
/// If the file cannot be read or is damaged, or a log belongs to it.
pub fn verify(path: impl AsRef<Path>) -> Result<Header, FileError> {
    Reader::open(path)?.verify()
}

/// A stored filter whose header has been read, so that its kind and strategy can decide what to do
/// with the rest.
#[derive(Debug)]
pub struct Reader<R = File> {
    pub(super) header: Header,
    /// Bytes that were taken from the source before they were needed.
    ahead: Cursor<Vec<u8>>,
    pub(super) source: R,
    pub(super) path: Option<PathBuf>,
    /// Whether the source is known to be as long as the header says.
    pub(super) is_measured: bool,
    is_in_served_folder: bool,
    accepts_log: bool,
    may_go_on: bool,
}

impl Reader {
    /// Reads the header of the file at `path`. The rest comes from this same file, even if the
    /// path is saved to meanwhile.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is no filter, has a damaged header or has the wrong length.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        naming(path, || {
            // Look for the log before opening the file: a server that stops replaces the file first
            // and then removes the log, so the other order could accept a stale file.
            let is_served = is_in_served_folder(path);
            let mut file = File::open(path).map_err(|error| match is_served {
                // The filter may exist only in the folder's log.
                true => Cause::InServedFolder,
                false => error.into(),
            })?;
            let (metadata, mut ahead) = (file.metadata()?, Vec::new());
            if metadata.is_file() && metadata.len() <= SMALL_FILE_BYTES {
                ahead.resize(metadata.len() as usize, 0);
                read_exact(&mut file, &mut ahead)?;
            }
            let mut reader = Self::start(Cursor::new(ahead), file)?;
            reader.path = Some(path.into());
            reader.is_in_served_folder = is_served;
            reader.is_measured = metadata.is_file();
            if reader.is_measured {
                reader.header.ensure_length(metadata.len())?;
            }
            Ok(reader)
        })
    }
}

impl Header {
    /// Reads and checks the header of the file at `path`, and that the file has the right length.
    ///
    /// This works while a log belongs to the file; the item count is then out of date.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is no filter, or its header is damaged.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Ok(Reader::open(path)?.header)
    }
}

impl LogOwner {
    /// Starts to read the file, flagged or not. Its header has the [log's id](Header::log_id).
    ///
    /// # Errors
    ///
    /// Those of [`Reader::open`].
    pub fn open(&self) -> Result<Reader, FileError> {
        Reader::open(self.path()).map(Reader::accept_log)
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header from a stream. It needs no buffer.
    ///
    /// # Errors
    ///
    /// If the stream fails, or does not start with an undamaged header.
    pub fn new(source: R) -> Result<Self, FileError> {
        Ok(Self::start(Cursor::default(), source)?)
    }

    fn start(mut ahead: Cursor<Vec<u8>>, mut source: R) -> Result<Self, Cause> {
        let (mut stream, mut bytes) = ((&mut ahead).chain(&mut source), Vec::with_capacity(128));
        (&mut stream)
            .take(Prefix::BYTES as u64)
            .read_to_end(&mut bytes)?;
        bytes.resize(Prefix::decode(&bytes)?.header_bytes()?, 0);
        read_exact(&mut stream, &mut bytes[Prefix::BYTES..])?;
        Ok(Self {
            header: Header::decode(bytes)?,
            ahead,
            source,
            path: None,
            is_measured: false,
            is_in_served_folder: false,
            accepts_log: false,
            may_go_on: false,
        })
    }

    /// What the file says about its filter.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Goes on even if a log belongs to the file. The caller must then add the log's keys.
    #[must_use]
    pub fn accept_log(mut self) -> Self {
        self.accepts_log = true;
        self
    }

    /// Reads one filter and not a byte more, where by default the stream must end with it. Pass
    /// `&mut stream` to [`new`](Self::new), and you can read on afterwards.
    #[must_use]
    pub fn allow_trailing_bytes(mut self) -> Self {
        self.may_go_on = true;
        self
    }

    /// Has `make` build the strategy that the file names.
    ///
    /// # Errors
    ///
    /// That of `make`, as the file's.
    pub fn strategy<S, E>(
        &self,
        make: impl FnOnce(&Identity) -> Result<S, E>,
    ) -> Result<S, FileError>
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        make(self.header.identity())
            .map_err(|error| Cause::UnknownStrategy(error.into()).at(self.path.as_deref()))
    }

    /// Reads the filter into memory and checks every byte.
    ///
    /// # Errors
    ///
    /// As for [`verify`](Self::verify), and if it is of another kind or strategy.
    pub fn load<F: Load>(self, strategy: F::Strategy) -> Result<F, FileError> {
        self.finish(|mut reader| F::read_rest(&mut reader, strategy))
    }

    /// Checks every byte without keeping the bits.
    ///
    /// # Errors
    ///
    /// If the filter cannot be read or is damaged, or a log belongs to it.
    pub fn verify(self) -> Result<Header, FileError> {
        self.finish(|mut reader| {
            reader.split().1.verify()?;
            Ok(reader.header)
        })
    }

    /// Runs `work`, unless some of the filter's keys are in a server's log. Every read past the
    /// header goes through this check.
    pub(super) fn finish<T>(
        self,
        work: impl FnOnce(Self) -> Result<T, Cause>,
    ) -> Result<T, FileError> {
        let path = self.path.clone();
        match self.header.log_id() {
            Some(_) if !self.accepts_log => Err(Cause::Logged),
            _ if self.is_in_served_folder && !self.accepts_log => Err(Cause::InServedFolder),
            _ => work(self),
        }
        .map_err(|cause| cause.at(path.as_deref()))
    }

    fn split(&mut self) -> (&Header, Rest<'_>) {
        let rest = Rest {
            header: &self.header,
            source: (&mut self.ahead).chain(&mut self.source),
            is_measured: self.is_measured,
            must_end: !self.may_go_on && !self.is_measured,
            found: Checksums::default(),
        };
        (&self.header, rest)
    }
}

/// What follows the header in a stream.
struct Rest<'a> {
    header: &'a Header,
    source: Chain<&'a mut Cursor<Vec<u8>>, &'a mut dyn Read>,
    is_measured: bool,
    must_end: bool,
    found: Checksums,
}

impl Rest<'_> {
    fn load(&mut self) -> Result<Vec<Memory>, Cause> {
        let mut sections = Vec::new();
        for (index, &length) in self.header.envelope.sections.iter().enumerate() {
            let owed = if self.is_measured {
                0
            } else {
                length / DEPOSIT_DIVISOR
            };
            let deposit = read_vec(&mut self.source, owed)?;
            let (mut section, mut filled) = (Memory::zeroed(length)?, deposit.len());
            section[..filled].copy_from_slice(&deposit);
            drop(deposit);
            for run in section.chunks_mut(RUN_BYTES) {
                let start = filled.min(run.len());
                filled -= start;
                read_exact(&mut self.source, &mut run[start..])?;
                self.found.add(run);
            }
            self.header.outline.check_run(index, 0, &section)?;
            sections.push(section);
        }
        self.check_trailer().map(|()| sections)
    }

    fn verify(&mut self) -> Result<(), Cause> {
        let mut buffer = vec![0; self.header.file_bytes().min(RUN_BYTES as u64) as usize];
        for (index, &length) in self.header.envelope.sections.iter().enumerate() {
            for offset in (0..length).step_by(RUN_BYTES) {
                let run = &mut buffer[..(length - offset).min(RUN_BYTES as u64) as usize];
                read_exact(&mut self.source, run)?;
                self.found.add(run);
                self.header.outline.check_run(index, offset, run)?;
            }
        }
        self.check_trailer()
    }

    fn check_trailer(&mut self) -> Result<(), Cause> {
        // The trailer is far shorter than the sections already read, so allocating it is safe.
        let mut trailer = vec![0; self.header.envelope.trailer_bytes() as usize];
        read_exact(&mut self.source, &mut trailer)?;
        Checksums::unseal(&self.header.bytes, &trailer)?.check_all(&self.found)?;
        match self.must_end && (&mut self.source).take(1).read_to_end(&mut Vec::new())? > 0 {
            true => Err(Cause::too_long()),
            false => Ok(()),
        }
    }
}

pub(super) fn read_exact(source: &mut dyn Read, buffer: &mut [u8]) -> Result<(), Cause> {
    source
        .read_exact(buffer)
        .map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Cause::cut_short(),
            _ => error.into(),
        })
}

/// Reads `count` bytes into memory that grows only as they arrive.
fn read_vec(source: &mut dyn Read, count: u64) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    if (source.take(count).read_to_end(&mut bytes)? as u64) < count {
        return Err(Cause::cut_short());
    }
    Ok(bytes)
}
