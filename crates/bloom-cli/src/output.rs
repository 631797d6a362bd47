//! Standard output.

use std::fmt;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};

/// The reader of standard output has gone, as `head` does. That ends a command quietly.
#[derive(Debug)]
pub(crate) struct Closed;

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

impl std::error::Error for Closed {}

/// Writes `bytes` at once, so that nothing is held back in a live pipeline.
pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Closed.into()),
        written => written.context("cannot write to standard output"),
    }
}

/// Makes what was printed durable, if it went to a file.
pub(crate) fn sync() -> Result<()> {
    let stdout = same_file::Handle::stdout()?;
    if stdout.as_file().metadata()?.is_file() {
        stdout
            .as_file()
            .sync_data()
            .context("cannot write to standard output")?;
    }
    Ok(())
}
