//! Prints the kept rows of each batch, to standard output or to files.

mod destination;
mod draft;
mod outbox;

use std::mem;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bloom_input::{Batch, Compression, Keys, Verdicts};

use crate::counts::{Counts, Removed, count_true};
use crate::input::{Source, Sources, texts};
use crate::output;
use crate::pipeline::Step;
pub(crate) use crate::printer::destination::Destination;
use crate::printer::draft::Draft;
use crate::printer::outbox::{Outbox, Part};

/// What is printed besides the kept rows.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub(crate) header: bool,
    pub(crate) keyless_rows: bool,
    /// Whether the rows that match are the ones left out, so that the closing counts tell of them.
    pub(crate) removes_matches: bool,
}

pub(crate) struct Printer {
    destination: Destination,
    extras: Extras,
    outbox: Arc<Outbox>,
    /// Whether a file has been started and not ended.
    is_in_file: bool,
    compression: Option<Compression>,
    /// Rows that are not yet in the outbox.
    buffer: Vec<u8>,
    /// The header that has been printed.
    header: Option<Vec<u8>>,
    kept: u64,
    removed: Option<Removed>,
}

impl Printer {
    /// For sources that `destination` has [admitted](Destination::admit).
    pub(crate) fn new(
        destination: &Destination,
        sources: &Sources,
        extras: Extras,
    ) -> Result<Self> {
        let counts_text = extras.removes_matches
            && sources.splitter().run_length().is_some()
            && sources.first_counts().is_wanted;
        let mut printer = Self {
            destination: destination.clone(),
            extras,
            outbox: Arc::new(Outbox::new(sources.threads())),
            is_in_file: false,
            compression: None,
            buffer: Vec::new(),
            header: None,
            kept: 0,
            removed: counts_text.then(Removed::default),
        };
        if let Destination::File(file) = destination {
            printer.start_file(file)?;
        }
        Ok(printer)
    }

    /// Prints all of `sources`. Any thread may `prepare` a batch's keys, and `decide` then gets the
    /// batches in order.
    pub(crate) fn sift<T: Send + 'static>(
        &mut self,
        sources: &Sources,
        prepare: impl Fn(&Keys<'_>) -> Result<T> + Sync,
        mut decide: impl FnMut(&Batch, T) -> Result<Verdicts>,
    ) -> Result<Counts> {
        sources.run(Some(&*self.outbox()), prepare, |source, step| {
            match step {
                Step::Rows(batch, prepared) => {
                    self.print(source, &batch, &decide(&batch, prepared)?)
                }
                Step::EndOfInput => self.end_input(),
            }
            .map(ControlFlow::Continue)
        })
    }

    /// The work that the pipeline's threads can do for this printer.
    pub(crate) fn outbox(&self) -> Arc<Outbox> {
        Arc::clone(&self.outbox)
    }

    /// How many rows with a key have been printed.
    pub(crate) fn kept(&self) -> u64 {
        self.kept
    }

    pub(crate) fn removed(&self) -> Option<Removed> {
        self.removed
    }

    pub(crate) fn print(
        &mut self,
        source: &Source,
        batch: &Batch,
        verdicts: &Verdicts,
    ) -> Result<()> {
        if !self.is_in_file
            && let Some(file) = self.destination.file_for(source)?
        {
            draft::make_folder_for(&file).with_context(|| file.display().to_string())?;
            self.start_file(&file)?;
        }
        match (batch.header().filter(|_| self.extras.header), &self.header) {
            (None, _) => {}
            (Some(header), None) => {
                batch.append_header(&mut self.buffer);
                self.header = Some(header.to_vec());
            }
            (Some(header), Some(printed)) => ensure!(
                header == printed || columns(header) == columns(printed),
                "{}: its columns or delimiter differ from the first input's, so its rows do not \
                 fit under that header",
                batch.name()
            ),
        }
        batch.append_rows(verdicts, self.extras.keyless_rows, &mut self.buffer)?;
        self.kept += count_true(&verdicts.keeps);
        if let Some(removed) = &mut self.removed {
            removed.add(texts(&batch.keys()), verdicts);
        }
        // Parts have one size, so that a compressed file does not depend on how its rows came in.
        while let Some(size) = self.compression.map(Compression::part_bytes)
            && self.buffer.len() >= size
        {
            self.send(size)?;
        }
        if self.compression.is_none() && !self.buffer.is_empty() {
            self.send(self.buffer.len())?;
        }
        // A failed write would otherwise go unnoticed until more input came.
        match source.is_stream() && !self.is_in_file {
            true => self.outbox.flush(),
            false => Ok(()),
        }
    }

    pub(crate) fn end_input(&mut self) -> Result<()> {
        match self.destination {
            Destination::Folder(_) => self.end_file(),
            _ => Ok(()),
        }
    }

    /// Waits until every row has been written. A file is then in place, and takes no more.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.end_file()?;
        self.outbox.flush()
    }

    /// Like `flush`, but also waits until no failure of this process or its reader can lose a row.
    pub(crate) fn deliver(&mut self) -> Result<()> {
        self.flush()?;
        match self.destination {
            Destination::Stdout => output::deliver(),
            _ => Ok(()),
        }
    }

    fn start_file(&mut self, file: &Path) -> Result<()> {
        let draft = Draft::new(file)?;
        (self.is_in_file, self.compression, self.header) = (true, draft.compression(), None);
        self.outbox.push(Part::Start(draft))
    }

    fn end_file(&mut self) -> Result<()> {
        if !mem::take(&mut self.is_in_file) {
            return Ok(());
        }
        self.send(self.buffer.len())?;
        self.outbox.push(Part::End)
    }

    /// Moves the first `length` bytes of the buffer to the outbox.
    fn send(&mut self, length: usize) -> Result<()> {
        let mut rest = Vec::with_capacity(self.buffer.len());
        rest.extend(self.buffer.drain(length..));
        let text = mem::replace(&mut self.buffer, rest);
        self.outbox.push(match self.compression {
            Some(compression) => Part::ToCompress(compression, text),
            None => Part::Plain(text),
        })
    }
}

/// After an error in an input, the rows and the files before it still come out whole.
impl Drop for Printer {
    fn drop(&mut self) {
        let _ = self.outbox.flush();
    }
}

/// A header's names and delimiters, whatever their case, spaces and quotes.
fn columns(header: &[u8]) -> String {
    String::from_utf8_lossy(header)
        .to_lowercase()
        .replace([' ', '"', '\r', '\n', '\u{feff}'], "")
}
