//! Standard output and standard error.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use bloom_core::file::sync_file;
use same_file::Handle;

use crate::secrets;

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
    #[cfg(unix)]
    let written = crate::unix::write_stdout(bytes.as_ref());
    #[cfg(not(unix))]
    let written = (io::stdout().write_all(bytes.as_ref())).and_then(|()| io::stdout().flush());
    explain(written)
}

/// Waits until what was printed is safe: on the disk if it went to a file, and with the reader if
/// it went to a pipe.
pub(crate) fn deliver() -> Result<()> {
    #[cfg(unix)]
    explain(crate::unix::wait_for_reader())?;
    explain(file().map_or(Ok(()), |file| sync_file(file.as_file())))
}

/// Standard output, if it is a regular file. A Windows console fails even to say that it is not.
pub(crate) fn file() -> Option<Handle> {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|data| data.is_file());
    Handle::stdout().ok().filter(is_file)
}

/// Tells the user something on standard error.
pub(crate) fn note(message: impl Display) {
    // `eprintln!` would panic if standard error is closed.
    let _ = writeln!(
        io::stderr(),
        "bloom: {}",
        secrets::hide(format!("{message:#}"))
    );
}

fn explain(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Closed.into()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
