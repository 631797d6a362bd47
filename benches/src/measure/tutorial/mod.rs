//! The classic tutorial experiment, and the false positives that it leaves out.

mod filter;
mod stopwatch;

use std::{collections::HashSet, hint::black_box, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use bench_kit::keys;
use bloom_core::{BloomFilter, Config, HashStrategy};
use bloom_strategies::{ALL, AnyStrategy, DEFAULT, Visitor};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use self::filter::TutorialFilter;
pub(crate) use self::stopwatch::Stopwatch;
use super::key_set::Split;
use super::{effort::SEED, rates};
use crate::contender::Strategy;
use crate::record::{Miss, Search, Tally, Tutorial, TutorialSize, USUAL_RATE};

const WORDS: usize = 17_000;
const BITS: u64 = 10_000;
const EXAMPLES: [&str; 3] = ["amicabilities", "Aldermaston", "Achille"];

pub(super) fn run(time_per_search: Duration, criterion: Option<Stopwatch>) -> Result<Tutorial> {
    let words = keys::words().iter().map(|word| word.as_bytes());
    let mut inserted: Vec<_> = words.collect();
    let held_out = inserted.split_off(WORDS);
    let words = Split { inserted, held_out };

    let (additive, length_mod): (AnyStrategy, AnyStrategy) =
        ("additive".parse()?, "length-mod".parse()?);
    let sound: Strategy = Arc::new(AnyStrategy::default());
    let filter_of =
        |bits| TutorialFilter::new(&additive, &length_mod, bits as usize, &words.inserted);
    let at_size = |bit_count| -> Result<_> {
        let filter = filter_of(bit_count);
        let three_hashes = Config::exact(bit_count, 3);
        Ok(TutorialSize {
            bit_count,
            bits_set: filter.bits_set(),
            tutorial_hashes: Tally::of(words.held_out.iter().map(|word| filter.contains(word))),
            sound_hashes: rates::false_positives(three_hashes, &sound, &words)?,
        })
    };

    let filter = filter_of(BITS);
    let race = Race::new(
        &words,
        criterion.unwrap_or(stopwatch::plain),
        time_per_search,
    );
    let mut searches = exact_searches(&race, &words.inserted)?;
    searches.push(race.run("tutorial filter", BITS / 8, |word| filter.contains(word))?);
    let default = ALL.iter().find(|entry| entry.name() == DEFAULT);
    searches.push(default.context("no default strategy")?.visit(&race)?);

    let textbook = Config::textbook(WORDS as u64, USUAL_RATE).shape()?;
    let positions = |word: &str| (word.to_owned(), filter.positions(word.as_bytes()));
    Ok(Tutorial {
        words: WORDS as u64,
        positions: EXAMPLES.map(positions).into(),
        searches,
        is_timed_by_criterion: criterion.is_some(),
        small: at_size(BITS)?,
        large: at_size(textbook.bit_count())?,
    })
}

fn exact_searches(race: &Race, words: &[&[u8]]) -> Result<Vec<Search>> {
    let text_bytes: usize = words.iter().map(|word| word.len()).sum();
    let list_bytes = (text_bytes + size_of_val(words)) as u64;
    let mut sorted = words.to_vec();
    sorted.sort_unstable();
    let set: HashSet<_> = words.iter().copied().collect();
    // The table is kept at most 7/8 full, and has a control byte for each slot.
    let set_bytes = (text_bytes + set.capacity() * 8 / 7 * (size_of::<&[u8]>() + 1)) as u64;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let bogo = |word: &[u8]| {
        words
            .choose_iter(&mut rng)
            .is_some_and(|mut picks| picks.any(|&pick| pick == word))
    };

    Ok(vec![
        race.run_on_present("bogo search", list_bytes, bogo)?,
        race.run("linear search", list_bytes, |word| words.contains(&word))?,
        race.run("binary search", list_bytes, |word| {
            sorted.binary_search(&word).is_ok()
        })?,
        race.run("HashSet", set_bytes, |word| set.contains(word))?,
    ])
}

/// Puts the same questions, in random order, to each way of searching.
struct Race<'a> {
    stopwatch: Stopwatch,
    duration: Duration,
    present: Vec<&'a [u8]>,
    absent: Vec<&'a [u8]>,
}

impl<'a> Race<'a> {
    fn new(words: &Split<'a>, stopwatch: Stopwatch, duration: Duration) -> Self {
        let (mut present, mut absent) = (words.inserted.clone(), words.held_out.clone());
        keys::shuffle(&mut present, SEED);
        keys::shuffle(&mut absent, SEED);
        absent.truncate(WORDS);
        Self {
            stopwatch,
            duration,
            present,
            absent,
        }
    }

    /// The median time of one call to `find`, as it goes round and round `words`.
    fn nanos(
        &self,
        name: &str,
        words: &[&[u8]],
        mut find: impl FnMut(&[u8]) -> bool,
    ) -> Result<f64> {
        let mut words = words.iter().cycle();
        (self.stopwatch)(name, self.duration, &mut |count| {
            for word in words.by_ref().take(count as usize) {
                black_box(find(word));
            }
        })
    }

    fn run(&self, name: &str, bytes: u64, find: impl Fn(&[u8]) -> bool) -> Result<Search> {
        let search = self.run_on_present(name, bytes, &find)?;
        let miss = Miss {
            nanos: self.nanos(&format!("{name}, absent"), &self.absent, &find)?,
            wrong: Tally::of(self.absent.iter().map(|word| find(word))),
        };
        Ok(Search {
            miss: Some(miss),
            ..search
        })
    }

    fn run_on_present(
        &self,
        name: &str,
        bytes: u64,
        mut find: impl FnMut(&[u8]) -> bool,
    ) -> Result<Search> {
        ensure!(
            self.present.iter().all(|word| find(word)),
            "{name} lost a word"
        );
        Ok(Search {
            name: name.into(),
            bytes,
            hit_nanos: self.nanos(&format!("{name}, present"), &self.present, find)?,
            miss: None,
        })
    }
}

/// Enters our filter, with the visiting strategy.
impl Visitor for &Race<'_> {
    type Output = Result<Search>;

    fn visit<S: HashStrategy + Clone + 'static>(self, strategy: S) -> Self::Output {
        let config = Config::new(WORDS as u64, USUAL_RATE);
        let bytes = config.shape()?.byte_count();
        let name = format!("our filter, {}", strategy.name());
        let mut filter = BloomFilter::with_config(config, strategy)?;
        filter.insert_many(&self.present);
        self.run(&name, bytes, |word| filter.contains(word))
    }
}
