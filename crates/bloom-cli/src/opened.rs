//! A filter that is open for questions, wherever it is kept.

use anyhow::Result;
use bloom_core::file::{Header, Kind, Reader};
use bloom_core::{Digest, FileFilter, Key, KeyRules, Stats, mix};
use bloom_input::{Keys, with_keys};
use bloom_redis::RedisFilter;
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::counts::count_true;
use crate::store::Location;
use crate::units::show_rate;
use crate::{output, shared};

/// A smaller filter loads in well under a millisecond, and then all of it has been verified.
const LEAST_BYTES_ON_DEMAND: u64 = 1 << 20;
/// Counting the bits of a larger filter takes long, so a sample must first show cause for it.
const MOST_BYTES_TO_COUNT: u64 = 64 << 20;
const SAMPLE_SIZE: u64 = 200;

pub(crate) struct Opened {
    header: Header,
    bits: Bits,
}

enum Bits {
    OnDemand(Box<FileFilter<AnyStrategy>>),
    Loaded(Box<AnyFilter>),
    Shared(Box<RedisFilter<AnyStrategy>>),
}

impl Opened {
    /// Reads no more of the filter than the questions will need.
    pub(crate) fn new(location: &Location) -> Result<Self> {
        if let Some(address) = location.address()? {
            let filter = shared::open(address)?;
            let (header, bits) = (shared::header(&filter)?, Bits::Shared(Box::new(filter)));
            return Ok(Self { header, bits });
        }
        let reader = Reader::open(location.path()?)?;
        let header = reader.header().clone();
        let bits = if location.file().is_some() && header.byte_count() >= LEAST_BYTES_ON_DEMAND {
            let strategy = AnyStrategy::of_file(&reader)?;
            Bits::OnDemand(Box::new(reader.on_demand(strategy)?))
        } else {
            Bits::Loaded(Box::new(AnyFilter::from_reader(reader)?))
        };
        Ok(Self { header, bits })
    }

    /// Like `new`, but warns if the answers will be wrong more often than the filter promises.
    pub(crate) fn for_lookups(location: &Location) -> Result<Self> {
        let opened = Self::new(location)?;
        if let Some(stats) = opened.stats_if_full()? {
            output::note(format_args!(
                "warning: {location} is over its capacity, so {} of absent keys will pass for \
                 present, not {}. Build it again with --capacity {} or more",
                show_rate(stats.estimated_rate),
                show_rate(stats.rate.unwrap_or_default()),
                stats.needed_capacity(),
            ));
        }
        Ok(opened)
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    /// The rules by which an input's keys are read for this filter.
    pub(crate) fn rules(&self) -> KeyRules {
        let mut rules = self.header.config().rules();
        rules.integers |= !self.may_hold_text();
        rules
    }

    pub(crate) fn stats(&self) -> Result<Stats> {
        Ok(match &self.bits {
            Bits::OnDemand(filter) => filter.stats()?,
            Bits::Loaded(filter) => filter.stats(),
            Bits::Shared(filter) => filter.stats()?,
        })
    }

    /// Sets the mark of each key that may be present, and leaves the others as they are. A text is
    /// asked for as each type of key that the filter holds.
    pub(crate) fn mark_present(&self, keys: &Keys<'_>, marks: &mut [bool]) -> Result<()> {
        if self.may_hold_text() {
            let answers = with_keys!(keys, keys => self.contains_each(keys))?;
            (marks.iter_mut().zip(answers)).for_each(|(mark, answer)| *mark |= answer);
        }
        if self.holds_bare_integers()
            && let Keys::Texts(texts) = keys
        {
            let (indices, integers): (Vec<usize>, Vec<i128>) = (texts.iter().enumerate())
                .filter_map(|(index, text)| Some((index, parse_integer(text)?)))
                .unzip();
            for (index, answer) in indices.into_iter().zip(self.contains_each(&integers)?) {
                marks[index] |= answer;
            }
        }
        Ok(())
    }

    /// Whether a program inserted integers, and no key rule makes the shell's text equal to them.
    fn holds_bare_integers(&self) -> bool {
        self.header.key_types().integers && !self.header.config().rules().integers
    }

    fn may_hold_text(&self) -> bool {
        let types = self.header.key_types();
        types.text || types.unknown || !self.holds_bare_integers()
    }

    fn contains_each(&self, keys: &[impl Key]) -> Result<Vec<bool>> {
        let mut answers = vec![false; keys.len()];
        match &self.bits {
            Bits::OnDemand(filter) => filter.contains_many(keys, &mut answers)?,
            Bits::Loaded(filter) => filter.contains_many(keys, &mut answers),
            Bits::Shared(filter) => filter.contains_many(keys, &mut answers)?,
        }
        Ok(answers)
    }

    fn stats_if_full(&self) -> Result<Option<Stats>> {
        let config = self.header.config();
        let item_count = match &self.bits {
            Bits::Shared(filter) => filter.item_count()?,
            _ => self.header.item_count(),
        };
        let grows = self.header.kind() == Kind::Scalable;
        let Some(rate) = config
            .rate()
            .filter(|_| !grows && Some(item_count) > config.capacity())
        else {
            return Ok(None);
        };
        // The count takes in repeats, so only the bits can tell.
        if self.header.byte_count() > MOST_BYTES_TO_COUNT {
            let sample: Vec<_> = (1..=SAMPLE_SIZE)
                .map(|n| Digest::from_bits(mix(n)))
                .collect();
            let expected = SAMPLE_SIZE as f64 * rate;
            if count_true(&self.contains_each(&sample)?) as f64 <= expected + 3.0 * expected.sqrt()
            {
                return Ok(None);
            }
        }
        Ok(Some(self.stats()?).filter(|stats| stats.is_full))
    }
}

fn parse_integer(text: &[u8]) -> Option<i128> {
    str::from_utf8(text).ok()?.trim().parse().ok()
}
