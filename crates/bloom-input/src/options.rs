//! How an input is read.

use crate::{Cause, KeyChoice, number, spacing};

/// Where the keys are in an input, and what they may be. By default each line is a key, trimmed.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which part of each row is its key.
    pub choice: KeyChoice,
    /// Makes white space round a key part of it.
    pub keeps_spaces: bool,
    /// Makes a blank line a key in a list, and a row without a key elsewhere. Otherwise it is skipped.
    pub keeps_blank_lines: bool,
    /// Says that numbers are meant as integers, so that one spelled `42.0`, `1,234` or `1.2E+11` is
    /// refused: as text it would be another key.
    pub integers: bool,
    /// Says that case will be ignored, so that a key that is not UTF-8 is refused: it has no case.
    pub ignore_case: bool,
    /// Leaves out each row that cannot be read, and names it in [`Batch::skipped`](crate::Batch::skipped).
    /// A fault of the whole input, such as damaged compression, is still an error.
    pub skips_bad_rows: bool,
}

impl Options {
    /// Trimmed keys from the CSV column `name`.
    pub fn column(name: impl Into<String>) -> Self {
        Self::from(KeyChoice {
            columns: vec![name.into()],
            ..KeyChoice::default()
        })
    }

    /// Checks a key, or one field of it. A [`Reader`](crate::Reader) does so for its own keys.
    ///
    /// # Errors
    ///
    /// If it is a respelled number among integers, or is not UTF-8 where keys must be text.
    pub fn check(&self, key: &[u8]) -> Result<(), Cause> {
        if self.integers && number::is_respelled(self.trimmed(key)) {
            return Err(Cause::RespelledNumber);
        }
        if self.needs_utf8() && str::from_utf8(key).is_err() {
            return Err(Cause::NotUtf8);
        }
        Ok(())
    }

    /// A list may hold any bytes, as lists of passwords do. A table that is not UTF-8 was saved in
    /// another encoding, and its keys would silently differ from the same text elsewhere.
    pub(crate) fn needs_utf8(&self) -> bool {
        let choice = &self.choice;
        // The parser of JSON has checked each whole line.
        (self.ignore_case && choice.json_fields.is_empty() || choice.is_table())
            && choice.encoding.is_none()
    }

    pub(crate) fn skips(&self, cause: &Cause) -> bool {
        self.skips_bad_rows && cause.is_of_one_row()
    }

    #[inline(always)]
    pub(crate) fn trimmed<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match self.keeps_spaces {
            true => text,
            false => spacing::trim(text),
        }
    }
}

impl From<KeyChoice> for Options {
    fn from(choice: KeyChoice) -> Self {
        Self {
            choice,
            ..Self::default()
        }
    }
}
