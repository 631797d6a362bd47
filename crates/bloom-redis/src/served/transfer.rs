//! Whole filters on their way to or from a server, as the chunks of their files.

use std::io::{self, Cursor, Read, Write};

use bloom_core::file::Save;
use redis::{Connection, cmd};

use super::{BloomServer, Effect};
use crate::error::{Error, Result};
use crate::net::parse;

/// The length of each chunk of an upload but the last.
const CHUNK_BYTES: usize = 4 << 20;
/// A chunk's cursor has its number in this many low bits, and the upload's random id above them.
const NUMBER_BITS: u32 = 22;

impl BloomServer {
    /// Puts `filter` under the address's name. Readers see the old filter or the new one, and an
    /// upload that breaks off changes nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Exists`] if the name is taken and `may_replace` is false. After
    /// [`Error::MaybePublished`] either filter may be in use, and it is safe to upload again.
    pub fn upload(&self, filter: &impl Save, may_replace: bool) -> Result<()> {
        let id = getrandom::u32().map_err(|error| Error::Unreadable(error.to_string()))? >> 1;
        let mut upload = Upload {
            server: self,
            connection: self.connect_for_transfer()?,
            cursor: u64::from(id) << NUMBER_BITS,
            chunk: Vec::new(),
            may_replace,
            failure: None,
        };
        let written = filter.contents().write_to(&mut upload);
        upload.failure.take().map_or(Ok(()), Err)?;
        written.map_err(|error| Error::Unreadable(error.to_string()))?;

        let name = self.address.name.clone();
        upload.send(Effect::Changes).map_err(|error| match error {
            Error::ReplyLost { .. } => Error::MaybePublished {
                name: name.clone(),
                cause: error.into(),
            },
            error => error,
        })?;
        let Some(expiry) = self.address.expiry else {
            return Ok(());
        };
        let mut expire = self.about_filter("PEXPIRE");
        let expired = self.call(expire.arg(expiry.as_millis() as u64), Effect::Changes);
        expired.map_err(|error| Error::Published {
            name,
            cause: error.into(),
        })
    }

    /// The file of the filter that the address names, with every key acknowledged before the call.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is no such filter.
    pub fn download(&self) -> Result<impl Read> {
        let (mut connection, mut cursor) = (self.connect_for_transfer()?, Some(0u64));
        let mut next = move || {
            let Some(last) = cursor else { return Ok(None) };
            let command = self.about_filter("BF.SCANDUMP").arg(last).take();
            let (next, chunk) = parse(self.exchange(&mut connection, &command, Effect::Reads)?)?;
            cursor = Some(next).filter(|&next| next != 0);
            Ok(Some(chunk))
        };
        Ok(Chunks::new(next()?.unwrap_or_default(), next))
    }

    /// Starts on all the server's filters, as they are named at this instant.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn export(&self) -> Result<Export<'_>> {
        let mut export = Export {
            server: self,
            connection: self.connect_for_transfer()?,
            filters_left: 0,
            ahead: None,
        };
        export.filters_left = parse(export.step("START")?)?;
        export.ahead = parse(export.step("NEXT")?)?;
        Ok(export)
    }
}

struct Upload<'a> {
    server: &'a BloomServer,
    connection: Connection,
    cursor: u64,
    /// A full chunk waits for the next byte, so that the last one is never sent by `write`.
    chunk: Vec<u8>,
    may_replace: bool,
    failure: Option<Error>,
}

impl Upload<'_> {
    fn send(&mut self, effect: Effect) -> Result<()> {
        self.cursor += 1;
        let mut command = self.server.about_filter("BF.LOADCHUNK");
        command.arg(self.cursor).arg(&self.chunk);
        command.arg(self.may_replace.then_some("REPLACE"));
        self.chunk.clear();
        parse(
            self.server
                .exchange(&mut self.connection, &command, effect)?,
        )
    }
}

impl Write for Upload<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.len() == CHUNK_BYTES && !bytes.is_empty() {
            let sent = self.send(Effect::Reads);
            sent.map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
        }
        self.chunk
            .write(&bytes[..bytes.len().min(CHUNK_BYTES - self.chunk.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The bytes of the chunks that `next` fetches.
struct Chunks<F> {
    chunk: Cursor<Vec<u8>>,
    next: F,
}

impl<F: FnMut() -> Result<Option<Vec<u8>>>> Chunks<F> {
    fn new(first: Vec<u8>, next: F) -> Self {
        let chunk = Cursor::new(first);
        Self { chunk, next }
    }
}

impl<F: FnMut() -> Result<Option<Vec<u8>>>> Read for Chunks<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64
            && let Some(chunk) = (self.next)().map_err(io::Error::other)?
        {
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}

/// All the filters of a server, one after another.
pub struct Export<'a> {
    server: &'a BloomServer,
    connection: Connection,
    filters_left: u64,
    /// The next chunk, after its filter's name and deadline.
    ahead: Option<(Vec<u8>, Option<u64>, Vec<u8>)>,
}

/// One filter of an [`Export`].
pub struct Download<R> {
    /// The filter's name.
    pub name: Vec<u8>,
    /// When the filter expires, in Unix milliseconds.
    pub deadline: Option<u64>,
    /// The bytes of its file. They must be read to their end before the next filter is asked for.
    pub file: R,
}

impl Export<'_> {
    /// The next filter, or `None` after the last.
    ///
    /// # Errors
    ///
    /// If the server has sent more or fewer filters than it announced.
    pub fn next_filter(&mut self) -> Result<Option<Download<impl Read>>> {
        let (name, deadline) = match (&self.ahead, self.filters_left) {
            (None, 0) => return Ok(None),
            (Some((name, deadline, _)), 1..) => (name.clone(), *deadline),
            _ => return Err(Error::unexpected_reply()),
        };
        self.filters_left -= 1;
        let own_name = name.clone();
        let file = Chunks::new(Vec::new(), move || {
            let Some((.., chunk)) = self.ahead.take_if(|(name, ..)| *name == own_name) else {
                return Ok(None);
            };
            self.ahead = parse(self.step("NEXT")?)?;
            Ok(Some(chunk))
        });
        Ok(Some(Download {
            name,
            deadline,
            file,
        }))
    }

    fn step(&mut self, step: &str) -> Result<redis::Value> {
        let command = cmd("BF.BACKUP").arg(step).take();
        self.server
            .exchange(&mut self.connection, &command, Effect::Reads)
    }
}
