//! What became of the rows that a command read.

use bloom_input::{Batch, Verdicts};
use bstr::ByteSlice;
use indicatif::HumanCount;

use crate::output;

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    /// Rows with a key.
    pub(crate) keys: u64,
    /// Rows without one, comments among them.
    pub(crate) keyless: u64,
    /// Rows of data whose key is empty or missing.
    pub(crate) empty_keys: u64,
    /// Rows that could not be read.
    pub(crate) skipped: u64,
    /// If texts were matched by their runs of words, and taken out.
    pub(crate) removed: Option<Removed>,
    pub(crate) is_wanted: bool,
}

/// The text that the output lacks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Removed {
    rows: u64,
    paragraphs: u64,
    bytes: u64,
}

impl Removed {
    pub(crate) fn add(&mut self, texts: &[&[u8]], verdicts: &Verdicts) {
        for (text, _) in texts
            .iter()
            .zip(&verdicts.keeps)
            .filter(|(_, keeps)| !**keeps)
        {
            self.rows += 1;
            self.add_difference(text, b"");
        }
        for (row, rest) in &verdicts.rewrites {
            self.add_difference(texts[*row], rest);
        }
    }

    fn add_difference(&mut self, text: &[u8], rest: &[u8]) {
        let paragraphs = |text: &[u8]| {
            let lines = text.lines();
            lines.filter(|line| !line.trim_ascii().is_empty()).count()
        };
        self.paragraphs += (paragraphs(text) - paragraphs(rest)) as u64;
        self.bytes += (text.len() - rest.len()) as u64;
    }
}

impl Counts {
    pub(crate) fn new(is_wanted: bool) -> Self {
        Self {
            is_wanted,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, batch: &Batch) {
        self.keys += batch.key_count() as u64;
        self.keyless += batch.keyless_count() as u64;
        self.empty_keys += batch.empty_key_count() as u64;
        self.skipped += batch.skipped().len() as u64;
    }

    /// Ends a command that `kept` so many of the rows with a key. Rows that lack their key are
    /// always mentioned, as they may mean that the wrong field was chosen.
    pub(crate) fn report(&self, kept: u64) {
        if self.is_wanted {
            let counts = [
                self.keys + self.keyless + self.skipped,
                kept,
                self.keys - kept,
                self.keyless,
            ];
            let [read, kept, dropped, keyless] = counts.map(HumanCount);
            output::note(format_args!(
                "{read} read, {kept} kept, {dropped} dropped, {keyless} without a key"
            ));
            if let Some(removed) = self.removed {
                output::note(format_args!(
                    "removed {}, {} and {} of text",
                    plural(removed.rows, "row"),
                    plural(removed.paragraphs, "paragraph"),
                    plural(removed.bytes, "byte"),
                ));
            }
        } else if self.empty_keys > 0 {
            output::note(format_args!(
                "{} without a key",
                plural(self.empty_keys, "row")
            ));
        }
        if self.skipped > 0 {
            output::note(format_args!("{} skipped", plural(self.skipped, "bad row")));
        }
    }
}

/// As in "1 row" and "2,000 rows".
pub(crate) fn plural(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", HumanCount(count))
}

pub(crate) fn count_true(flags: &[bool]) -> u64 {
    flags.iter().filter(|&&flag| flag).count() as u64
}
