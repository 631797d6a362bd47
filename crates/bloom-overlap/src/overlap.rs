//! What counts as overlap, and the filter that can tell.

use bloom_core::{Config, Contains, HashStrategy, KeySource, Ngrams, ScalableFilter};

use crate::{Error, MAX_RUN_LENGTH, Runs, Verdict};

/// The stored numbers of the two ways to split a text. Other words or hashes would need new numbers.
const BY_TEXT: u32 = 1;
const BY_PARAGRAPH: u32 = 2;

/// Where one run is enough to match a text, the rate covers texts of up to this many runs.
const RUNS_COVERED: f64 = 100_000.0;

/// What counts as overlap: more than a share of a text's runs of words.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Overlap {
    length: u32,
    share: f64,
    by_paragraph: bool,
}

impl Overlap {
    /// More than `share` of a text's runs of `length` words. With a share of 0, one run is enough.
    ///
    /// # Errors
    ///
    /// Unless the length is from 1 to [`MAX_RUN_LENGTH`], and the share is at least 0 and under 1.
    pub fn new(length: u32, share: f64) -> Result<Self, Error> {
        if !(1..=MAX_RUN_LENGTH).contains(&length) {
            return Err(Error::Length(length));
        }
        if !(0.0..1.0).contains(&share) {
            return Err(Error::Share(share));
        }
        Ok(Self {
            length,
            share,
            by_paragraph: false,
        })
    }

    /// The overlap that `filter` was made for.
    ///
    /// # Errors
    ///
    /// If the filter holds no runs, or runs that only a later release can make.
    pub fn of(filter: impl Into<Config>) -> Result<Self, Error> {
        let stored = filter.into().source().as_ngrams().ok_or(Error::NoRuns)?;
        let overlap = Self::new(stored.length, stored.overlap)?;
        match stored.splitter {
            BY_TEXT => Ok(overlap),
            BY_PARAGRAPH => Ok(overlap.by_paragraph()),
            _ => Err(Error::UnknownSplitter),
        }
    }

    /// Takes runs only within paragraphs, which end at line breaks, and judges each by itself.
    pub fn by_paragraph(mut self) -> Self {
        self.by_paragraph = true;
        self
    }

    /// The same runs with another share.
    ///
    /// # Errors
    ///
    /// Unless the share is at least 0 and under 1.
    pub fn with_share(self, share: f64) -> Result<Self, Error> {
        Self::new(self.length, share).map(|_| Self { share, ..self })
    }

    /// The number of words in a run.
    pub fn length(&self) -> u32 {
        self.length
    }

    /// The settings of a filter for `capacity` runs, which is about one for each word. A text that
    /// shares no run with the filter is taken to overlap with a chance of at most `rate`.
    ///
    /// Let each run be a false positive with chance `p`. The mean share of such runs in a text is
    /// `p`, so by Markov's inequality they pass the share `s` with a chance of at most `p / s`. That
    /// holds for any text, and each run gets the rate `rate × s`. If `s` is under 1 in 100,000, each
    /// gets `rate / 100,000`, and a text of more runs than that has proportionally more chance.
    ///
    /// # Errors
    ///
    /// Unless the rate is between 0 and 1.
    pub fn config(&self, capacity: u64, rate: f64) -> Result<Config, Error> {
        if !(rate > 0.0 && rate < 1.0) {
            return Err(Error::Rate(rate));
        }
        let source = KeySource::ngrams(Ngrams {
            length: self.length,
            splitter: if self.by_paragraph {
                BY_PARAGRAPH
            } else {
                BY_TEXT
            },
            row_rate: rate,
            overlap: self.share,
        });
        let run_rate = rate * self.share.max(1.0 / RUNS_COVERED);
        Ok(Config::new(capacity, run_rate).with_source(source))
    }

    /// Checks that `filter` holds these runs, and keeps its rate at this share.
    ///
    /// # Errors
    ///
    /// If the filter holds other keys, or was made for a greater share.
    pub fn ensure_suits(&self, filter: impl Into<Config>) -> Result<(), Error> {
        let stored = Self::of(filter)?;
        if (stored.length, stored.by_paragraph) != (self.length, self.by_paragraph) {
            let (stored, asked) = (stored.describe_runs(), self.describe_runs());
            return Err(Error::OtherRuns { stored, asked });
        }
        if self.share < stored.share {
            let (stored, asked) = (stored.share, self.share);
            return Err(Error::LowerShare { stored, asked });
        }
        Ok(())
    }

    /// Splits `texts` into runs. Bytes that are not UTF-8 are read as U+FFFD, which is a letter.
    pub fn runs(&self, texts: &[impl AsRef<[u8]>]) -> Runs {
        Runs::new(texts, self.length as usize, self.by_paragraph, self.share)
    }

    /// Judges each text by the runs of all earlier ones, kept or not, and adds its own runs to
    /// `seen`. That filter grows, so it never passes its rate.
    ///
    /// # Errors
    ///
    /// Unless the filter [suits](Self::ensure_suits), or if it cannot grow.
    pub fn dedup(
        &self,
        seen: &mut ScalableFilter<impl HashStrategy>,
        texts: &[impl AsRef<[u8]>],
    ) -> Result<Vec<Verdict>, Error> {
        self.ensure_suits(&*seen)?;
        let runs = self.runs(texts);
        let mut is_new = vec![false; runs.keys().len()];
        seen.insert_many_new(runs.keys(), &mut is_new)?;
        let was_seen = Vec::from_iter(is_new.into_iter().map(|is_new| !is_new));
        Ok(runs.verdicts(texts, &was_seen))
    }

    /// Says of each text whether it overlaps the runs in `filter`, which may be of any kind.
    ///
    /// # Errors
    ///
    /// Unless the filter [suits](Self::ensure_suits), or if it cannot be read.
    pub fn check<'a, F: Contains>(
        &self,
        filter: &'a F,
        texts: &[impl AsRef<[u8]>],
    ) -> Result<Vec<bool>, Error>
    where
        &'a F: Into<Config>,
    {
        self.ensure_suits(filter)?;
        let runs = self.runs(texts);
        let was_seen = filter.contains_each(runs.keys());
        Ok(runs.overlapping(&was_seen.map_err(|error| Error::Lookup(error.into()))?))
    }

    fn describe_runs(&self) -> String {
        let extent = if self.by_paragraph {
            "within"
        } else {
            "across"
        };
        format!("runs of {} words {extent} paragraphs", self.length)
    }
}
