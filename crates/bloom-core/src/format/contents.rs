//! Writing a filter.

use std::borrow::Cow;
use std::io::{self, Write};
use std::vec::Vec;

use super::{Cause, Checksums, Envelope, FileError, RUN_BYTES};
use crate::error::Error;
use crate::storage::Memory;
#[cfg(target_has_atomic = "64")]
use crate::storage::{Shared, SharedWord};

/// A filter that can be saved. Every kind is one.
pub trait Save {
    /// What a file of this filter holds.
    fn contents(&self) -> Contents<'_>;
}

/// A filter of any kind, borrowed to be written.
pub struct Contents<'a> {
    pub(crate) envelope: Envelope,
    pub(crate) sections: Vec<Section<'a>>,
}

pub(crate) enum Section<'a> {
    Still(Cow<'a, [u8]>),
    /// These may change at any moment, so each run is copied before it is checksummed and written.
    #[cfg(target_has_atomic = "64")]
    Shared(&'a [SharedWord]),
}

impl Contents<'_> {
    /// Writes the bytes of a file to `writer`, and flushes it. It needs no buffer.
    ///
    /// # Errors
    ///
    /// If `writer` fails, or the strategy's name is tens of kilobytes long.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), FileError> {
        Ok(self.write(&mut writer).map_err(Cause::Io)?)
    }

    /// The bytes of a file.
    ///
    /// # Errors
    ///
    /// If the memory is refused, or as for [`write_to`](Self::write_to).
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let body = self.envelope.sections.iter().sum::<u64>() + self.envelope.trailer_bytes();
        let length = self.header().map_err(Cause::Io)?.len() + body as usize;
        let mut bytes = Vec::new();
        (bytes.try_reserve_exact(length)).map_err(|error| Cause::Io(error.into()))?;
        self.write_to(&mut bytes).map(|()| bytes)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (header, mut checksums) = (self.header()?, Checksums::default());
        out.write_all(&header)?;
        for section in &self.sections {
            section.for_each_run(|run| {
                checksums.add(run);
                out.write_all(run)
            })?;
        }
        out.write_all(&checksums.into_trailer(&header))?;
        out.flush()
    }

    pub(crate) fn header(&self) -> io::Result<Vec<u8>> {
        let reason = "the strategy's name cannot be stored: a header has at most 64 KiB";
        (self.envelope.encode()).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, reason))
    }
}

impl Section<'_> {
    pub(crate) fn byte_count(&self) -> u64 {
        match self {
            Self::Still(bytes) => bytes.len() as u64,
            #[cfg(target_has_atomic = "64")]
            Self::Shared(words) => 8 * words.len() as u64,
        }
    }

    pub(crate) fn try_copy(&self) -> Result<Memory, Error> {
        let mut copy = Memory::zeroed(self.byte_count())?;
        match self {
            Self::Still(bytes) => copy.copy_from_slice(bytes),
            #[cfg(target_has_atomic = "64")]
            Self::Shared(words) => _ = Shared::copy(words, &mut copy),
        }
        Ok(copy)
    }

    fn for_each_run(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        match self {
            Self::Still(bytes) => bytes.chunks(RUN_BYTES).try_for_each(&mut take),
            #[cfg(target_has_atomic = "64")]
            Self::Shared(words) => {
                let mut copy = std::vec![0; RUN_BYTES.min(8 * words.len())];
                let mut runs = words.chunks(RUN_BYTES / 8);
                runs.try_for_each(|run| take(Shared::copy(run, &mut copy)))
            }
        }
    }
}
