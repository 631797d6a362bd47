//! Whether a filter holds each row's key whole, or the runs of words in it.

use anyhow::{Result, bail, ensure};
use bloom_core::{Config, KeyRules};
use bloom_input::{Keys, Verdicts};
use bloom_overlap::{MAX_RUN_LENGTH, Overlap, Runs, Verdict};

use crate::units::parse_share;

#[derive(clap::Args)]
#[command(next_help_heading = "Overlap")]
pub(crate) struct OverlapOptions {
    /// Take the runs of N words in a text as its keys, whatever their case and spacing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_RUN_LENGTH)))]
    ngram: Option<u32>,

    /// Match a text if more than this share of its runs were seen [default: 0.8 in dedup, else 0]
    #[arg(long, value_name = "SHARE", value_parser = parse_share, allow_negative_numbers = true)]
    overlap: Option<f64>,

    /// Judge each paragraph by itself. dedup and check -v cut out those that match
    #[arg(long)]
    paragraphs: bool,
}

impl OverlapOptions {
    fn are_given(&self) -> bool {
        self.ngram.is_some() || self.overlap.is_some() || self.paragraphs
    }

    /// What the options ask of a new filter.
    pub(super) fn for_new(&self, default_share: f64) -> Result<Splitter> {
        let Some(length) = self.ngram else {
            ensure!(!self.are_given(), "--overlap and --paragraphs need --ngram");
            return Ok(Splitter::default());
        };
        self.apply(Overlap::new(length, default_share)?)
    }

    /// The runs that a filter with the settings `stored` holds. Fails if the options contradict them.
    pub(super) fn for_stored(
        &self,
        stored: Config,
        default_share: Option<f64>,
    ) -> Result<Splitter> {
        if stored.source().as_ngrams().is_none() && !self.are_given() {
            return Ok(Splitter::default());
        }
        let mut overlap = Overlap::of(stored)?;
        if let Some(length) = self.ngram.filter(|&length| length != overlap.length()) {
            overlap = Overlap::new(length, 0.0)?;
        }
        let splitter =
            self.apply(default_share.map_or(Ok(overlap), |it| overlap.with_share(it))?)?;
        splitter.ensure_suits(stored).map(|()| splitter)
    }

    fn apply(&self, mut overlap: Overlap) -> Result<Splitter> {
        if self.paragraphs {
            overlap = overlap.by_paragraph();
        }
        if let Some(share) = self.overlap {
            overlap = overlap.with_share(share)?;
        }
        Ok(Splitter {
            overlap: Some(overlap),
            cuts: self.paragraphs,
        })
    }
}

/// Turns the keys of rows into the keys of a filter. By default they are the same.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Splitter {
    overlap: Option<Overlap>,
    /// Whether a row loses the paragraphs that match, and is not judged as a whole.
    cuts: bool,
}

impl Splitter {
    /// The number of words in a run, if texts are split.
    pub(crate) fn run_length(&self) -> Option<u32> {
        self.overlap.map(|overlap| overlap.length())
    }

    /// The settings of a new filter that matches a wrong row with a chance of at most `rate`. Runs
    /// of words have rules of their own.
    pub(crate) fn config(&self, capacity: u64, rate: f64, rules: KeyRules) -> Result<Config> {
        Ok(match self.overlap {
            Some(overlap) => overlap.config(capacity, rate)?,
            None => Config::new(capacity, rate).with_rules(rules),
        })
    }

    /// Fails unless a filter with the settings `stored` holds such keys, and keeps its rate on them.
    pub(crate) fn ensure_suits(&self, stored: Config) -> Result<()> {
        match (self.overlap, stored.source().as_ngrams()) {
            (Some(overlap), _) => match overlap.ensure_suits(stored) {
                Err(error @ bloom_overlap::Error::LowerShare { stored, .. }) => {
                    bail!("{error}: give --overlap {stored}")
                }
                outcome => Ok(outcome?),
            },
            (None, Some(runs)) => bail!(
                "the filter holds runs of {0} words, not whole keys: give --ngram {0}",
                runs.length
            ),
            (None, None) => Ok(()),
        }
    }

    pub(crate) fn split(&self, keys: &Keys<'_>) -> Split {
        let runs = self.overlap.map(|overlap| overlap.runs(texts(keys)));
        let cuts = self.cuts;
        Split { runs, cuts }
    }
}

/// A batch's keys as a filter holds them. Each method takes the `keys` that were split.
pub(crate) struct Split {
    runs: Option<Runs>,
    cuts: bool,
}

impl Split {
    /// Gives `work` the keys for the filter.
    pub(crate) fn with_keys<T>(&self, keys: &Keys<'_>, work: impl FnOnce(&Keys<'_>) -> T) -> T {
        match &self.runs {
            Some(runs) => work(&Keys::Runs(runs.keys())),
            None => work(keys),
        }
    }

    /// How many of the texts or paragraphs are shorter than a run.
    pub(crate) fn short_count(&self) -> u64 {
        self.runs.as_ref().map_or(0, Runs::short_count) as u64
    }

    /// Says of each row whether it matches, or has a paragraph that does, from whether each of the
    /// filter's keys `was_seen`.
    pub(crate) fn matching(&self, keys: &Keys<'_>, was_seen: Vec<bool>) -> Vec<bool> {
        match &self.runs {
            Some(runs) if self.cuts => (runs.verdicts(texts(keys), &was_seen).iter())
                .map(|verdict| *verdict != Verdict::Keep)
                .collect(),
            Some(runs) => runs.overlapping(&was_seen),
            None => was_seen,
        }
    }

    /// Keeps what does not match.
    pub(crate) fn without_matches(&self, keys: &Keys<'_>, was_seen: Vec<bool>) -> Verdicts {
        let Some(runs) = self.runs.as_ref().filter(|_| self.cuts) else {
            return inverted(self.matching(keys, was_seen)).into();
        };
        let mut verdicts = Verdicts::default();
        for (row, verdict) in runs
            .verdicts(texts(keys), &was_seen)
            .into_iter()
            .enumerate()
        {
            verdicts.keeps.push(verdict != Verdict::Drop);
            if let Verdict::Cut(rest) = verdict {
                verdicts.rewrites.push((row, rest));
            }
        }
        verdicts
    }
}

pub(crate) fn inverted(mut flags: Vec<bool>) -> Vec<bool> {
    flags.iter_mut().for_each(|flag| *flag = !*flag);
    flags
}

/// The texts of rows that are split into runs.
pub(crate) fn texts<'a>(keys: &Keys<'a>) -> &'a [&'a [u8]] {
    match keys {
        Keys::Texts(texts) => texts,
        _ => unreachable!("a key of several fields is refused before any text is split"),
    }
}
