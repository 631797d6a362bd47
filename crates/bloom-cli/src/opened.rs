//! A filter that is open for questions, wherever it is kept.

use anyhow::Result;
use bloom_core::file::{Header, Kind, Reader};
use bloom_core::{Config, Contains, FileFilter, KeyRules, Stats, mix};
use bloom_input::{Keys, with_keys};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::counts::count_true;
use crate::output;
use crate::remote::Remote;
use crate::store::Location;
use crate::units::show_rate;

/// A smaller filter is checked whole as it is opened, which takes well under a millisecond.
const LEAST_BYTES_ON_DEMAND: u64 = 1 << 20;
/// Counting the bits of a larger filter takes long, so a sample must first show cause for it.
const MOST_BYTES_TO_COUNT: u64 = 64 << 20;
const SAMPLE_SIZE: u64 = 200;

/// What the commands ask of a filter in a file or on a server.
pub(crate) trait Lookups: Sync {
    /// Says of each key whether the filter, which has this `header`, may hold it.
    fn ask(&self, header: &Header, keys: &Keys<'_>) -> Result<Vec<bool>>;

    fn stats(&self) -> Result<Stats>;
}

/// Asks for each text as every type of key that the filter holds.
pub(crate) fn ask(filter: &impl Contains, header: &Header, keys: &Keys<'_>) -> Result<Vec<bool>> {
    let spelling = keys.spelling(header.config().rules(), header.key_types());
    let mut answers = vec![false; keys.len()];
    with_keys!(keys, keys => spelling.contains_many(filter, keys, &mut answers))?;
    Ok(answers)
}

impl Lookups for FileFilter<AnyStrategy> {
    fn ask(&self, header: &Header, keys: &Keys<'_>) -> Result<Vec<bool>> {
        ask(self, header, keys)
    }

    fn stats(&self) -> Result<Stats> {
        Ok(self.stats()?)
    }
}

impl Lookups for Remote {
    fn ask(&self, header: &Header, keys: &Keys<'_>) -> Result<Vec<bool>> {
        ask(self, header, keys)
    }

    fn stats(&self) -> Result<Stats> {
        Ok(self.stats()?)
    }
}

pub(crate) struct Opened {
    header: Header,
    /// The header of a filter in a stock Redis does not have this count.
    item_count: u64,
    filter: Box<dyn Lookups>,
}

impl Opened {
    /// Reads no more of the filter than the questions will need.
    pub(crate) fn new(location: &Location) -> Result<Self> {
        if let Some(server) = location.server()? {
            let filter = Box::new(server.open()?);
            let (header, item_count) = (filter.header().clone(), filter.item_count()?);
            return Ok(Self {
                header,
                item_count,
                filter,
            });
        }
        let reader = Reader::open(location.path()?)?;
        let (header, strategy) = (reader.header().clone(), AnyStrategy::of_file(&reader)?);
        let filter = Box::new(match location.file() {
            Some(_) => reader.on_demand(strategy)?,
            // A pipe cannot be read in place.
            None => FileFilter::from_bytes(AnyFilter::from_reader(reader)?.to_bytes()?, strategy)?,
        });
        if header.byte_count() < LEAST_BYTES_ON_DEMAND {
            filter.verify()?;
        }
        Ok(Self {
            item_count: header.item_count(),
            header,
            filter,
        })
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

    /// The filter's settings, with all that is known of how its keys were chosen.
    pub(crate) fn config(&self) -> Config {
        let config = self.header.config();
        config.with_source(config.source().or_implied_by(self.header.key_types()))
    }

    /// The rules by which an input's keys are read for this filter. Where it holds only integers, a
    /// number spelled `42.0` is refused, since it could never match.
    pub(crate) fn rules(&self) -> KeyRules {
        let (mut rules, types) = (self.header.config().rules(), self.header.key_types());
        rules.integers |= types.integers && !(types.text || types.unknown);
        rules
    }

    pub(crate) fn stats(&self) -> Result<Stats> {
        self.filter.stats()
    }

    pub(crate) fn item_count(&self) -> u64 {
        self.item_count
    }

    /// Says of each key whether it may be present. Spaces never hide an integer that a program added.
    pub(crate) fn ask(&self, keys: &Keys<'_>) -> Result<Vec<bool>> {
        let mut answers = self.filter.ask(&self.header, keys)?;
        if let Keys::Texts(texts) = keys
            && self.header.key_types().integers
            && !self.header.config().rules().trim
        {
            let padded = texts.iter().map(|text| padded_integer(text)).enumerate();
            let padded = padded.filter_map(|(index, digits)| Some((index, digits?)));
            let (indices, digits): (Vec<_>, Vec<_>) = padded.unzip();
            let found = self.filter.ask(&self.header, &Keys::Texts(&digits))?;
            (indices.into_iter().zip(found)).for_each(|(index, is)| answers[index] |= is);
        }
        Ok(answers)
    }

    fn stats_if_full(&self) -> Result<Option<Stats>> {
        let (config, item_count) = (self.header.config(), self.item_count);
        let grows = self.header.kind() == Kind::Scalable;
        let Some(rate) = config
            .rate()
            .filter(|_| !grows && Some(item_count) > config.capacity())
        else {
            return Ok(None);
        };
        // The count takes in repeats, so only the bits can tell.
        if self.header.byte_count() > MOST_BYTES_TO_COUNT {
            let sample = Vec::from_iter((1..=SAMPLE_SIZE).map(mix));
            let found = count_true(&self.ask(&Keys::Runs(&sample))?);
            let expected = SAMPLE_SIZE as f64 * rate;
            if found as f64 <= expected + 3.0 * expected.sqrt() {
                return Ok(None);
            }
        }
        Ok(Some(self.stats()?).filter(|stats| stats.is_full))
    }
}

/// The integer in `text`, if there are spaces round it.
fn padded_integer(text: &[u8]) -> Option<&[u8]> {
    let digits = Some(text.trim_ascii()).filter(|digits| digits.len() < text.len())?;
    str::from_utf8(digits).ok()?.parse::<i128>().ok()?;
    Some(digits)
}
