//! Prints the chosen lines of each batch.

use std::mem;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use anyhow::Result;
use bloom_input::Batch;

use crate::input::Sources;
use crate::output;

/// Less input than this is done before a thread would pay.
const LEAST_BYTES_FOR_THREAD: u64 = 1 << 20;
const QUEUED_BATCHES: usize = 16;

pub(crate) struct Printer {
    buffer: Vec<u8>,
    /// Whether a CSV header is still to be printed.
    owes_header: bool,
    background: Option<Background>,
}

impl Printer {
    /// Writing can take as long as all the rest, so for large files another thread does it. For a
    /// pipe it does not: a failed write would go unnoticed until more input came.
    pub(crate) fn new(sources: &Sources, with_header: bool) -> Self {
        let is_large = sources.total_bytes() >= Some(LEAST_BYTES_FOR_THREAD);
        Self {
            buffer: Vec::new(),
            owes_header: with_header,
            background: is_large.then(Background::start).flatten(),
        }
    }

    pub(crate) fn print(&mut self, batch: &Batch<'_>, chosen: &[bool]) -> Result<()> {
        self.buffer.clear();
        if let Some(header) = batch.header().filter(|_| self.owes_header) {
            self.buffer.extend_from_slice(header);
            self.owes_header = false;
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
