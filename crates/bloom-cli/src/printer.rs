//! Prints the chosen lines of each batch.

use std::mem;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use anyhow::{Result, ensure};
use bloom_input::Batch;

use crate::input::Sources;
use crate::output;

/// Less input than this is done before a thread would pay.
const LEAST_BYTES_FOR_THREAD: u64 = 1 << 20;
const QUEUED_BATCHES: usize = 16;

pub(crate) struct Printer {
    buffer: Vec<u8>,
    with_header: bool,
    /// The CSV header that has been printed.
    header: Option<Vec<u8>>,
    background: Option<Background>,
}

impl Printer {
    /// Writing can take as long as all the rest, so for large files another thread does it. For a
    /// pipe it does not: a failed write would go unnoticed until more input came.
    pub(crate) fn new(sources: &Sources, with_header: bool) -> Self {
        let is_large = sources.total_bytes() >= Some(LEAST_BYTES_FOR_THREAD);
        Self {
            buffer: Vec::new(),
            with_header,
            header: None,
            background: is_large.then(Background::start).flatten(),
        }
    }

    pub(crate) fn print(&mut self, batch: &Batch<'_>, chosen: &[bool]) -> Result<()> {
        self.buffer.clear();
        match (batch.header().filter(|_| self.with_header), &self.header) {
            (None, _) => {}
            (Some(header), None) => {
                self.buffer.extend_from_slice(header);
                self.header = Some(header.to_vec());
            }
            (Some(header), Some(printed)) => ensure!(
                columns(header) == columns(printed),
                "{}: its columns or delimiter differ from the first input's, so its rows do not \
                 fit under that header",
                batch.name()
            ),
        }
        append_chosen(&mut self.buffer, batch.lines(), chosen);
        match &self.background {
            None => output::print(&self.buffer),
            Some(_) if self.buffer.is_empty() => Ok(()),
            Some(background) => {
                let spare = background.written.try_recv().unwrap_or_default();
                let sent = background.queue.send(mem::replace(&mut self.buffer, spare));
                // The thread hangs up only after a failure, which `flush` returns.
                sent.or_else(|_| self.flush())
            }
        }
    }

    /// Waits until every line has been written.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.background.take().map_or(Ok(()), Background::finish)
    }
}

/// After an error in the input, the lines before it still come out whole.
impl Drop for Printer {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

/// A header's names and delimiters, whatever their case, spaces and quotes.
fn columns(header: &[u8]) -> String {
    String::from_utf8_lossy(header)
        .to_lowercase()
        .replace([' ', '"', '\r', '\n', '\u{feff}'], "")
}

/// Gathers the lines without a branch for each, which would be mispredicted half of the time.
fn append_chosen<'a>(
    buffer: &mut Vec<u8>,
    mut lines: impl Iterator<Item = &'a [u8]>,
    chosen: &[bool],
) {
    let mut gathered: [&[u8]; 256] = [&[]; 256];
    for chosen in chosen.chunks(gathered.len()) {
        let mut count = 0;
        for (&is_chosen, line) in chosen.iter().zip(&mut lines) {
            gathered[count] = line;
            count += usize::from(is_chosen);
        }
        for line in &gathered[..count] {
            buffer.extend_from_slice(line);
        }
    }
}

/// A thread that writes buffers in order, and hands them back to be filled again.
struct Background {
    queue: SyncSender<Vec<u8>>,
    written: Receiver<Vec<u8>>,
    thread: JoinHandle<Result<()>>,
}

impl Background {
    fn start() -> Option<Self> {
        let (queue, queued) = mpsc::sync_channel(QUEUED_BATCHES);
        let (hand_back, written) = mpsc::channel();
        let write_all = move || {
            queued.into_iter().try_for_each(|buffer: Vec<u8>| {
                output::print(&buffer)?;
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
