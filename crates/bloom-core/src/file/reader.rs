//! Reading a filter from start to end.

use std::boxed::Box;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::vec::Vec;
use std::{cmp, vec};

use super::checksum::{Checksum, RUN_BYTES, add_parts, bad_part, unseal};
use super::codec::read_exact;
use super::error::naming;
use super::{Cause, FileError, Header, Kind};
use crate::memory::Lines;
use crate::shape::LINE_BYTES;
use crate::{Digester, HashStrategy, Identity};

/// A stream must deliver this share of a table before the table is allocated, so a false header
/// cannot claim much more memory than was sent.
const DEPOSIT_DIVISOR: u64 = 16;

/// A filter that can be loaded. Every kind is one.
pub trait Load: Sized {
    /// The filter's hash strategy.
    type Strategy: HashStrategy;

    /// The kind of file that it is stored as.
    const KIND: Kind;

    #[doc(hidden)]
    fn assemble(digester: Digester<Self::Strategy>, loaded: Loaded) -> Result<Self, Cause>;
}

/// A header that suits its kind, with its verified tables.
#[allow(
    unreachable_pub,
    reason = "public for `Load::assemble`, but only this crate may name it"
)]
pub struct Loaded {
    pub(super) header: Header,
    pub(super) lines: Vec<Lines>,
}

/// Checks every byte of the file at `path` without loading it, and returns its header.
pub fn verify(path: impl AsRef<Path>) -> Result<Header, FileError> {
    Reader::open(path)?.verify()
}

/// A stored filter whose header has been read, so that its kind and strategy can decide what to do
/// with the rest.
#[derive(Debug)]
pub struct Reader<R = File> {
    pub(super) header: Header,
    pub(super) source: R,
    pub(super) path: Option<PathBuf>,
    /// Whether the source is known to be as long as the header says.
    pub(super) is_measured: bool,
    accepts_log: bool,
}

impl Reader {
    /// Reads the header of the file at `path`. The rest comes from this same file, even if the
    /// path is saved to meanwhile.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        naming(path, || {
            let mut reader = Self::start(File::open(path)?)?;
            reader.path = Some(path.into());
            let metadata = reader.source.metadata()?;
            reader.is_measured = metadata.is_file();
            match metadata.len().cmp(&reader.header.file_bytes()) {
                cmp::Ordering::Less if reader.is_measured => Err(Cause::cut_short()),
                cmp::Ordering::Greater if reader.is_measured => Err(Cause::too_long()),
                _ => Ok(reader),
            }
        })
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header from a stream, which must end where the filter does. It needs no buffer.
    pub fn new(source: R) -> Result<Self, FileError> {
        Ok(Self::start(source)?)
    }

    fn start(mut source: R) -> Result<Self, Cause> {
        Ok(Self {
            header: Header::decode(&mut source)?,
            source,
            path: None,
            is_measured: false,
            accepts_log: false,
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

    /// Has `make` build the strategy that the file names, and reports its failure as the file's.
    pub fn strategy<S, E>(
        &self,
        make: impl FnOnce(&Identity) -> Result<S, E>,
    ) -> Result<S, FileError>
    where
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        make(&self.header.identity)
            .map_err(|error| Cause::UnknownStrategy(error.into()).at(self.path.as_deref()))
    }

    /// Reads the filter into memory and checks every byte.
    pub fn load<F: Load>(self, strategy: F::Strategy) -> Result<F, FileError> {
        self.finish(|mut reader| {
            let (found, wanted) = (reader.header.kind, F::KIND);
            if found != wanted {
                return Err(Cause::WrongKind { found, wanted });
            }
            let digester = reader.header.digester(strategy)?;
            let lines = load_tables(&reader.header, &mut reader.source, reader.is_measured)?;
            let header = reader.header;
            F::assemble(digester, Loaded { header, lines })
        })
    }

    /// Checks every byte without keeping the bits.
    pub fn verify(self) -> Result<Header, FileError> {
        self.finish(|mut reader| {
            verify_tables(&reader.header, &mut reader.source)?;
            Ok(reader.header)
        })
    }

    /// The only way past the header, so that nothing skips the check for a log.
    pub(super) fn finish<T>(
        self,
        work: impl FnOnce(Self) -> Result<T, Cause>,
    ) -> Result<T, FileError> {
        let path = self.path.clone();
        match self.header.log_id {
            Some(_) if !self.accepts_log => Err(Cause::Logged),
            _ => work(self),
        }
        .map_err(|cause| cause.at(path.as_deref()))
    }
}

fn load_tables(
    header: &Header,
    source: &mut dyn Read,
    is_measured: bool,
) -> Result<Vec<Lines>, Cause> {
    let (mut tables, mut checksums) = (Vec::new(), Vec::new());
    for (index, bytes) in header.table_bytes().enumerate() {
        let owed = if is_measured {
            0
        } else {
            bytes / DEPOSIT_DIVISOR
        };
        let deposit = read_vec(source, owed)?;
        let mut lines = Lines::zeroed(bytes / LINE_BYTES)?;
        let table: &mut [u8] = bytemuck::cast_slice_mut(&mut lines);
        let mut filled = deposit.len();
        table[..filled].copy_from_slice(&deposit);
        drop(deposit);
        for run in table.chunks_mut(RUN_BYTES) {
            let start = filled.min(run.len());
            filled -= start;
            read_exact(source, &mut run[start..])?;
            add_parts(&mut checksums, run);
        }
        header.ensure_clear_padding(index, table)?;
        tables.push(lines);
    }
    check_trailer(header, source, &checksums)?;
    Ok(tables)
}

fn verify_tables(header: &Header, source: &mut dyn Read) -> Result<(), Cause> {
    let run_bytes = |left: u64| left.min(RUN_BYTES as u64) as usize;
    let (mut buffer, mut checksums) = (vec![0; run_bytes(header.byte_count())], Vec::new());
    for (index, mut left) in header.table_bytes().enumerate() {
        while left > 0 {
            let run = &mut buffer[..run_bytes(left)];
            read_exact(source, run)?;
            add_parts(&mut checksums, run);
            left -= run.len() as u64;
            if left == 0 {
                header.ensure_clear_padding(index, run)?;
            }
        }
    }
    check_trailer(header, source, &checksums)
}

fn check_trailer(header: &Header, source: &mut dyn Read, found: &[Checksum]) -> Result<(), Cause> {
    let trailer = read_vec(source, header.trailer_bytes())?;
    let mut pairs = unseal(header, &trailer)?.iter().zip(found);
    if let Some(part) = pairs.position(|(stored, found)| stored != found) {
        return Err(bad_part(part));
    }
    match source.take(1).read_to_end(&mut Vec::new())? {
        0 => Ok(()),
        _ => Err(Cause::too_long()),
    }
}

/// Reads `count` bytes into memory that grows only as they arrive.
fn read_vec(source: &mut dyn Read, count: u64) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    if (source.take(count).read_to_end(&mut bytes)? as u64) < count {
        return Err(Cause::cut_short());
    }
    Ok(bytes)
}
