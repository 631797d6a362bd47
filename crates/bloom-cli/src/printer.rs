//! Prints the chosen rows of each batch.

use std::fs::File;
use std::io::Write;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, ensure};
use bloom_input::Batch;

use crate::draft::Draft;
use crate::input::Sources;
use crate::output;

/// Less input than this is done before a thread would pay.
const LEAST_BYTES_FOR_THREAD: u64 = 1 << 20;
const QUEUED_BATCHES: usize = 16;

/// What is printed besides the chosen rows.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub(crate) header: bool,
    pub(crate) keyless_rows: bool,
}

#[derive(Clone)]
enum Sink {
    Stdout,
    File(Arc<File>),
}

impl Sink {
    fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stdout => output::print(bytes),
            Self::File(file) => (&**file)
                .write_all(bytes)
                .context("cannot write the output"),
        }
    }
}

pub(crate) struct Printer {
    buffer: Vec<u8>,
    extras: Extras,
    /// The header that has been printed.
    header: Option<Vec<u8>>,
    sink: Sink,
    draft: Option<Draft>,
    background: Option<Background>,
}

impl Printer {
    /// Prints to `draft`, or else to standard output.
    ///
    /// Writing can take as long as all the rest, so for large files another thread does it. For a
    /// pipe it does not: a failed write would go unnoticed until more input came.
    pub(crate) fn new(sources: &Sources, extras: Extras, draft: Option<Draft>) -> Result<Self> {
        let sink = match &draft {
            Some(draft) => Sink::File(Arc::new(draft.file().try_clone()?)),
            None => Sink::Stdout,
        };
        let is_large = sources.total_bytes() >= Some(LEAST_BYTES_FOR_THREAD);
        Ok(Self {
            buffer: Vec::new(),
            extras,
            header: None,
            background: is_large.then(|| Background::start(sink.clone())).flatten(),
            sink,
            draft,
        })
    }

    pub(crate) fn print(&mut self, batch: &Batch<'_>, chosen: &[bool]) -> Result<()> {
        self.buffer.clear();
        match (batch.header().filter(|_| self.extras.header), &self.header) {
            (None, _) => {}
            (Some(header), None) => {
                batch.append_header(&mut self.buffer)?;
                self.header = Some(header.to_vec());
            }
            (Some(header), Some(printed)) => ensure!(
                header == printed || columns(header) == columns(printed),
                "{}: its columns or delimiter differ from the first input's, so its rows do not \
                 fit under that header",
                batch.name()
            ),
        }
        batch.append_rows(chosen, self.extras.keyless_rows, &mut self.buffer)?;
        match &self.background {
            _ if self.buffer.is_empty() => Ok(()),
            None => self.sink.write(&self.buffer),
            Some(background) => {
                let spare = background.written.try_recv().unwrap_or_default();
                let sent = background.queue.send(mem::replace(&mut self.buffer, spare));
                // The thread hangs up only after a failure, which this returns.
                sent.or_else(|_| self.wait_for_writes())
            }
        }
    }

    /// Waits until every row has been written. A draft is then put in place, and takes no more.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.wait_for_writes()?;
        self.draft.take().map_or(Ok(()), Draft::commit)
    }

    /// Like `flush`, but also waits until no failure of this process or its reader can lose a row.
    pub(crate) fn deliver(&mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Stdout => output::deliver(),
            Sink::File(_) => Ok(()),
        }
    }

    fn wait_for_writes(&mut self) -> Result<()> {
        self.background.take().map_or(Ok(()), Background::finish)
    }
}

/// After an error in the input, the rows before it still come out whole.
impl Drop for Printer {
    fn drop(&mut self) {
        let _ = self.wait_for_writes();
    }
}

/// A header's names and delimiters, whatever their case, spaces and quotes.
fn columns(header: &[u8]) -> String {
    String::from_utf8_lossy(header)
        .to_lowercase()
        .replace([' ', '"', '\r', '\n', '\u{feff}'], "")
}

/// A thread that writes buffers in order, and hands them back to be filled again.
struct Background {
    queue: SyncSender<Vec<u8>>,
    written: Receiver<Vec<u8>>,
    thread: JoinHandle<Result<()>>,
}

impl Background {
    fn start(sink: Sink) -> Option<Self> {
        let (queue, queued) = mpsc::sync_channel(QUEUED_BATCHES);
        let (hand_back, written) = mpsc::channel();
        let write_all = move || {
            queued.into_iter().try_for_each(|buffer: Vec<u8>| {
                sink.write(&buffer)?;
                Ok(hand_back.send(buffer)?)
            })
        };
        let thread = thread::Builder::new().spawn(write_all).ok()?;
        Some(Self {
            queue,
            written,
            thread,
        })
    }

    fn finish(self) -> Result<()> {
        drop(self.queue);
        self.thread.join().expect("writing does not panic")
    }
}
