//! Timings. Each strategy is compiled into its own loops, as it would be in a user's program.

use std::hint::black_box;

use anyhow::Result;
use bench_kit::{Samples, rounds, seconds};
use bloom_core::{BloomFilter, HashStrategy};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::effort::SEED;
use super::key_set::{KeySet, Split};
use super::rates::{ask, config};
use crate::contender::Contender;
use crate::record::{
    Call, Figures, KEYS_PER_SLICE, Layout, LengthSpeed, Operation, Speed, USUAL_RATE,
};

const LENGTHS: [usize; 12] = [4, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024];
/// Few enough for the keys of any length to stay in the second-level cache.
const KEYS_PER_LENGTH: usize = 256;
const BYTES_PER_SLICE: usize = 1 << 16;
const SLICES_PER_TURN: usize = 5;

/// Fewer rounds for a file much larger than the word list.
pub(super) fn affordable_rounds(wanted: usize, keys: &KeySet) -> usize {
    const BYTE_BUDGET: usize = 200 << 20;
    (BYTE_BUDGET / keys.byte_count().max(1)).clamp(3, wanted)
}

fn nanos_per_key(keys: usize, work: impl FnOnce()) -> f64 {
    seconds(work).0 * 1e9 / keys as f64
}

/// A turn is timed in short slices, so that losing the core to another program spoils only one.
fn median(slices: impl Iterator<Item = f64>) -> f64 {
    Samples(slices.collect()).median()
}

pub(super) fn of_filters(
    contenders: &[Contender],
    keys: &Split,
    round_count: usize,
    figures: &mut [Figures],
) -> Result<()> {
    for layout in Layout::ALL {
        let timers = contenders
            .iter()
            .map(|one| one.timed.filter_timer(keys, layout));
        let mut timers = timers.collect::<Result<Vec<_>>>()?;
        let work = Call::ALL.map(|call| Operation::ALL.map(|operation| (call, operation)));
        let work = work.as_flattened();
        let strategy_count = timers.len();
        let samples = rounds(round_count, work.len() * strategy_count, |turn| {
            let (call, operation) = work[turn / strategy_count];
            timers[turn % strategy_count](call, operation)
        });
        for (turn, samples) in samples.iter().enumerate() {
            let (call, operation) = work[turn / strategy_count];
            figures[turn % strategy_count].speeds.push(Speed {
                layout,
                call,
                operation,
                timing: samples.into(),
            });
        }
    }
    Ok(())
}

/// Does one pass over the keys, checks it, and returns its nanoseconds per key.
type Timer<'a> = Box<dyn FnMut(Call, Operation) -> f64 + 'a>;

/// The loops that are compiled for each strategy.
pub(crate) trait Timed {
    fn hash_all(&self, keys: &[&[u8]], hashes: &mut [u64]);

    fn filter_timer<'a>(&self, keys: &'a Split<'a>, layout: Layout) -> Result<Timer<'a>>;
}

impl<S: HashStrategy + Clone + 'static> Timed for S {
    fn hash_all(&self, keys: &[&[u8]], hashes: &mut [u64]) {
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = self.hash(key);
        }
    }

    fn filter_timer<'a>(&self, keys: &'a Split<'a>, layout: Layout) -> Result<Timer<'a>> {
        let Split { inserted, held_out } = keys;
        let config = config(layout, inserted.len(), USUAL_RATE, self)?;
        let mut filter = BloomFilter::with_config(config, self.clone())?;
        filter.insert_many(inserted);
        let filled = filter.clone();
        let false_positives = ask(&filled, held_out).hits as usize;

        Ok(Box::new(move |call, operation| {
            let (keys, expected) = match operation {
                Operation::Insert | Operation::Hit => (inserted, inserted.len()),
                Operation::Miss => (held_out, false_positives),
            };
            // Otherwise the first strategy to meet these keys would fetch them for the rest.
            for key in keys {
                black_box(key.last().copied());
            }
            let slices = keys.chunks(KEYS_PER_SLICE);
            if operation == Operation::Insert {
                filter.clear();
                let time =
                    |keys: &[_]| nanos_per_key(keys.len(), || insert(&mut filter, call, keys));
                let nanos = median(slices.map(time));
                assert!(filter == filled, "a timed insert set the wrong bits");
                return nanos;
            }
            let mut hits = 0;
            let nanos = median(slices.map(|keys| {
                let answers = &mut [false; KEYS_PER_SLICE][..keys.len()];
                let nanos = nanos_per_key(keys.len(), || look_up(&filter, call, keys, answers));
                hits += answers.iter().filter(|&&present| present).count();
                nanos
            }));
            assert_eq!(hits, expected, "a timed lookup gave wrong answers");
            nanos
        }))
    }
}

#[inline(never)]
fn insert<S: HashStrategy>(filter: &mut BloomFilter<S>, call: Call, keys: &[&[u8]]) {
    match call {
        Call::Batch => filter.insert_many(keys),
        Call::Single => {
            for &key in keys {
                filter.insert(key);
            }
        }
    }
}

#[inline(never)]
fn look_up<S: HashStrategy>(
    filter: &BloomFilter<S>,
    call: Call,
    keys: &[&[u8]],
    answers: &mut [bool],
) {
    match call {
        Call::Batch => filter.contains_many(keys, answers),
        Call::Single => {
            for (answer, &key) in answers.iter_mut().zip(keys) {
                *answer = filter.contains(key);
            }
        }
    }
}

/// Times the hash alone, on random keys of one length at a time.
pub(super) fn by_length(contenders: &[Contender], round_count: usize, figures: &mut [Figures]) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED);
    for length in LENGTHS {
        let mut bytes = vec![0; length * KEYS_PER_LENGTH];
        rng.fill_bytes(&mut bytes);
        let keys: Vec<_> = bytes.chunks_exact(length).collect();
        let passes = BYTES_PER_SLICE.div_ceil(bytes.len());
        let samples = rounds(round_count, contenders.len(), |strategy| {
            let mut hashes = [0; KEYS_PER_LENGTH];
            let mut pass = |_| {
                contenders[strategy]
                    .timed
                    .hash_all(black_box(&keys), black_box(&mut hashes));
            };
            let slice = |_| nanos_per_key(passes * keys.len(), || (0..passes).for_each(&mut pass));
            let nanos = median((0..SLICES_PER_TURN).map(slice));
            let reference = contenders[strategy].strategy();
            let expected = keys.iter().map(|key| reference.hash(key));
            assert!(expected.eq(hashes), "a timed hash gave wrong values");
            nanos
        });
        for (figures, samples) in figures.iter_mut().zip(&samples) {
            figures.by_length.push(LengthSpeed {
                length,
                timing: samples.into(),
            });
        }
    }
}
