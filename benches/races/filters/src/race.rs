//! Running heats: contestants take turns, and every timed answer is checked.

use std::collections::BTreeMap;

use bench_kit::{Samples, rounds, seconds};

use crate::{
    Options,
    contestants::{Entry, Filter},
    heat::{Calls, Course, Heat, Line, Operation, Rate},
    keys::{AnyKeys, KeySet, Keys, Queries, RaceKey},
};

/// Brings the largest filter that fits a cache back into it after the others' turns.
const WARMING_KEYS: usize = 500_000;
/// How many turns each way of calling gets in the one filling of a huge filter.
const FILLING_ROUNDS: usize = 25;
/// How many of the keys of each timed insert are looked up afterwards.
const SPOT_CHECKS: usize = 1_000;
/// A rate measured on this many expected false positives has a standard error of 5%.
const FALSE_POSITIVES_WANTED: f64 = 400.0;

/// The contestants of a section.
pub(crate) trait Field {
    /// Whether they can all remove keys.
    const REMOVES: bool = false;

    fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>>;
}

/// Runs a heat for each of these key sets and rates that `options` allow.
pub(crate) fn heats(
    field: &impl Field,
    key_sets: &[KeySet],
    rates: &[Rate],
    options: &Options,
) -> Vec<Heat> {
    let mut heats = Vec::new();
    for &set in key_sets.iter().filter(|&&set| options.wants_keys(set)) {
        let keys = set.generate(options.quick);
        for &rate in rates.iter().filter(|&&rate| options.wants_rate(rate)) {
            heats.extend(match &keys {
                AnyKeys::Text(keys) => heat(field, set, keys, rate, options),
                AnyKeys::Integers(keys) => heat(field, set, keys, rate, options),
            });
        }
    }
    heats
}

fn heat<K: RaceKey, F: Field>(
    field: &F,
    set: KeySet,
    keys: &Keys<K>,
    rate: Rate,
    options: &Options,
) -> Option<Heat> {
    let course = Course {
        keys: set,
        count: keys.inserted.len(),
        rate,
    };
    if !options.is_partial() {
        eprintln!("racing on {course}");
    }
    let mut race = Race::new(field.entries(course), course, keys, options)?;

    let timing_inserts = options.wants_operation(Operation::Insert);
    let inserts = match (set.is_huge(), timing_inserts) {
        (false, true) => race.refill(),
        _ => race.fill_once(),
    };
    if timing_inserts {
        race.record(Operation::Insert, inserts);
    }
    for (operation, queries) in [
        (Operation::Hit, &keys.hits),
        (Operation::Miss, &keys.misses),
        (Operation::Mixed, &keys.mixed),
    ] {
        if options.wants_operation(operation) {
            let lookups = race.look_up(queries);
            race.record(operation, lookups);
        }
    }
    if F::REMOVES && options.wants_operation(Operation::Remove) {
        let removals = race.remove(&keys.hits.keys);
        race.record(Operation::Remove, removals);
    }
    let brief = options.is_partial() || options.quick;
    Some(race.finish(if brief { 0.0 } else { FALSE_POSITIVES_WANTED }))
}

struct Race<'a, K> {
    course: Course,
    keys: &'a Keys<K>,
    options: &'a Options,
    filters: Vec<Box<dyn Filter<K>>>,
    /// Each line with the index of its filter, which the ways of calling it share.
    lines: Vec<(usize, Line)>,
}

impl<'a, K: RaceKey> Race<'a, K> {
    fn new(
        entries: Vec<Entry<K>>,
        course: Course,
        keys: &'a Keys<K>,
        options: &'a Options,
    ) -> Option<Self> {
        let (mut filters, mut lines) = (Vec::new(), Vec::new());
        for mut entry in entries {
            entry
                .calls
                .retain(|&calls| options.wants_contestant(&entry.name, calls));
            if entry.calls.is_empty() {
                continue;
            }
            let line = |&calls| Line {
                name: entry.name.clone(),
                side: entry.side,
                calls,
                bytes: 0,
                measured_rate: f64::NAN,
                ns_per_key: BTreeMap::new(),
            };
            lines.extend(entry.calls.iter().map(|calls| (filters.len(), line(calls))));
            let mut filter = (entry.build)();
            // Writes every page, so that nobody's page faults are timed.
            filter.clear();
            filters.push(filter);
        }
        (!lines.is_empty()).then_some(Self {
            course,
            keys,
            options,
            filters,
            lines,
        })
    }

    /// In each turn a filter is cleared and takes all the keys.
    fn refill(&mut self) -> Vec<Samples> {
        let count = self.options.rounds(self.course.keys);
        let inserted = &self.keys.inserted;
        rounds(count, self.lines.len(), |turn| {
            let (index, line) = &self.lines[turn];
            let filter = &mut *self.filters[*index];
            filter.clear();
            filter.insert_all(line.calls, &inserted[..inserted.len() / 8]);
            filter.clear();
            assert!(
                !filter.contains(&inserted[0]),
                "{} kept a key",
                line.label()
            );
            timed_insert(filter, line, inserted)
        })
    }

    /// In each turn a filter takes its next share of the keys, and after the last it has them all.
    fn fill_once(&mut self) -> Vec<Samples> {
        let mut rest = vec![&self.keys.inserted[..]; self.filters.len()];
        let mut turns_left = vec![0; self.filters.len()];
        for &(index, _) in &self.lines {
            turns_left[index] += FILLING_ROUNDS;
        }
        rounds(FILLING_ROUNDS, self.lines.len(), |turn| {
            let (index, ref line) = self.lines[turn];
            let share;
            (share, rest[index]) = rest[index].split_at(rest[index].len() / turns_left[index]);
            turns_left[index] -= 1;

            // Single calls are slow at this size, so where a filter has batches they do the bulk.
            let is_batch =
                |(other, line): &(usize, Line)| *other == index && line.calls == Calls::Batch;
            let filter = &mut *self.filters[index];
            if line.calls == Calls::Single && self.lines.iter().any(is_batch) {
                let (timed, bulk) = share.split_at(share.len().div_ceil(8));
                filter.insert_all(Calls::Batch, bulk);
                return timed_insert(filter, line, timed);
            }
            timed_insert(filter, line, share)
        })
    }

    fn look_up(&self, queries: &Queries<K>) -> Vec<Samples> {
        let count = self.options.rounds(self.course.keys);
        let mut answers = vec![false; queries.keys.len()];
        // Not the timed list, which would teach the branch predictor its answers.
        let warming = match self.course.keys.is_huge() {
            true => &[],
            false => &self.keys.inserted[..answers.len().min(WARMING_KEYS)],
        };
        rounds(count, self.lines.len(), |turn| {
            let (index, line) = &self.lines[turn];
            let filter = &self.filters[*index];
            filter.contains_all(line.calls, warming, &mut answers[..warming.len()]);
            // An answer that is never written is then a wrong one.
            for (answer, present) in answers.iter_mut().zip(&queries.present) {
                *answer = !present;
            }
            let (time, ()) =
                seconds(|| filter.contains_all(line.calls, &queries.keys, &mut answers));
            if let Err(fault) = check(&answers, &queries.present, self.course.rate) {
                panic!("{} on {}: {fault}", line.label(), self.course);
            }
            time * 1e9 / answers.len() as f64
        })
    }

    /// In each turn a filter loses these keys, which it has, and then gets them back.
    fn remove(&mut self, keys: &[K]) -> Vec<Samples> {
        let count = self.options.rounds(self.course.keys);
        rounds(count, self.lines.len(), |turn| {
            let (index, line) = &self.lines[turn];
            let (filter, mut answers) = (&mut *self.filters[*index], vec![false; keys.len()]);
            filter.contains_all(line.calls, keys, &mut answers);
            answers.fill(false);
            let (time, ()) = seconds(|| filter.remove_all(line.calls, keys, &mut answers));
            assert!(!answers.contains(&false), "{} lost a key", line.label());
            filter.contains_all(line.calls, keys, &mut answers);
            if let Err(fault) = check(&answers, &vec![false; keys.len()], self.course.rate) {
                panic!("{} after removals: {fault}", line.label());
            }
            filter.insert_all(line.calls, keys);
            time * 1e9 / keys.len() as f64
        })
    }

    fn record(&mut self, operation: Operation, timings: Vec<Samples>) {
        for ((_, line), mut samples) in self.lines.iter_mut().zip(timings) {
            if self.options.best_turn_only() {
                samples = Samples(vec![samples.best()]);
            }
            line.ns_per_key.insert(operation, samples);
        }
    }

    /// Measures memory, and the rate on enough keys to expect this many false positives.
    fn finish(self, false_positives: f64) -> Heat {
        let misses = &self.keys.misses.keys;
        let wanted = (false_positives / self.course.rate.value()) as usize;
        let strangers = K::strangers(misses, wanted.saturating_sub(misses.len()));
        let absent = [&misses[..], &strangers].concat();
        let mut answers = vec![false; absent.len()];
        let measure = |filter: &dyn Filter<K>| {
            filter.contains_all(Calls::Single, &absent, &mut answers);
            answers.iter().filter(|&&answer| answer).count() as f64 / absent.len() as f64
        };
        let rates: Vec<_> = self.filters.iter().map(Box::as_ref).map(measure).collect();
        let lines = self.lines.into_iter().map(|(index, line)| Line {
            bytes: self.filters[index].bytes(),
            measured_rate: rates[index],
            ..line
        });
        Heat {
            course: self.course,
            lines: lines.collect(),
        }
    }
}

fn timed_insert<K>(filter: &mut dyn Filter<K>, line: &Line, keys: &[K]) -> f64 {
    let (time, ()) = seconds(|| filter.insert_all(line.calls, keys));
    let mut sample = keys.iter().rev().step_by(keys.len() / SPOT_CHECKS + 1);
    assert!(
        sample.all(|key| filter.contains(key)),
        "{} lost a key",
        line.label()
    );
    time * 1e9 / keys.len() as f64
}

/// No key may be lost, and false positives must stay within chance of 1.25 times the rate.
fn check(answers: &[bool], present: &[bool], rate: Rate) -> Result<(), String> {
    let count = |pair| {
        answers
            .iter()
            .zip(present)
            .filter(|&(&a, &p)| (a, p) == pair)
            .count()
    };
    let (lost, false_positives) = (count((false, true)), count((true, false)));
    let absent = false_positives + count((false, false));
    let mean = 1.25 * rate.value() * absent as f64;
    if lost > 0 {
        Err(format!("{lost} inserted keys were reported absent"))
    } else if false_positives as f64 > mean + 6.0 * mean.sqrt() + 3.0 {
        Err(format!(
            "{false_positives} of {absent} absent keys were reported present"
        ))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_key_or_a_doubled_rate_is_a_fault() {
        let one_in = |n| (0..100_000).map(|i| i % n == 0).collect::<Vec<_>>();
        let absent = vec![false; 100_000];
        assert!(check(&one_in(100), &absent, Rate::Usual).is_ok());
        assert!(check(&one_in(50), &absent, Rate::Usual).is_err());
        assert!(check(&[true, false], &[true, true], Rate::Usual).is_err());
    }
}
