//! A heat: some filters take turns to insert one set of keys, and then to look keys up. Every
//! timed answer is checked.

use std::{cell::RefCell, fmt};

use anyhow::{Result, ensure};
use bench_kit::{figure, seconds};

use super::keys::{Keys, MOST_QUERIES};
use crate::{Race, Row, Side};

/// Past this many keys a filter outgrows every cache, and takes too long to fill more than once.
const HUGE: usize = 50_000_000;
/// How many of the keys of each timed insert are looked up afterwards.
const SPOT_CHECKS: usize = 1_000;
/// Marks the name of a peer that takes over 5% more memory than our filter.
pub(super) const LARGER: &str = "(larger)";

/// What every contestant of a heat is sized for.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) count: usize,
    pub(super) rate: f64,
}

impl Size {
    pub(super) fn is_huge(self) -> bool {
        self.count > HUGE
    }
}

/// How a list of keys is handed to a filter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Calls {
    Single,
    Batch,
    BatchesOf(usize),
}

impl fmt::Display for Calls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => write!(f, "single"),
            Self::Batch => write!(f, "batch"),
            Self::BatchesOf(length) => write!(f, "batches of {length}"),
        }
    }
}

/// A filter in the race. There is one virtual call for a whole list of keys.
pub(super) trait Filter<K> {
    fn insert_all(&mut self, calls: Calls, keys: &[K]);

    fn look_up_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]);

    /// Empties the filter by writing to all of its memory.
    fn reset(&mut self);

    fn bytes(&self) -> Option<usize>;
}

/// The one loop that inserts key by key. It is a function of its own for every contestant.
#[inline(never)]
pub(super) fn insert_each<F, K, R>(filter: &mut F, keys: &[K], insert: impl Fn(&mut F, &K) -> R) {
    for key in keys {
        insert(filter, key);
    }
}

/// The one loop that looks up key by key. It is a function of its own for every contestant.
#[inline(never)]
pub(super) fn look_up_each<F, K>(
    filter: &F,
    keys: &[K],
    answers: &mut [bool],
    contains: impl Fn(&F, &K) -> bool,
) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = contains(filter, key);
    }
}

/// A filter that is built only if it is going to race.
pub(super) struct Entry<K> {
    name: String,
    side: Side,
    /// The ways in which it is called. The first is the fastest.
    calls: &'static [Calls],
    is_slow_to_fill: bool,
    build: Box<dyn FnOnce() -> Result<Box<dyn Filter<K>>>>,
}

impl<K> Entry<K> {
    pub(super) fn ours<F: Filter<K> + 'static>(
        name: &str,
        calls: &'static [Calls],
        build: impl FnOnce() -> Result<F, bloom_core::Error> + 'static,
    ) -> Self {
        Self {
            side: Side::Ours,
            ..Self::peer(name, calls, || Ok(build()?))
        }
    }

    pub(super) fn peer<F: Filter<K> + 'static>(
        name: &str,
        calls: &'static [Calls],
        build: impl FnOnce() -> Result<F> + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            side: Side::Peer,
            calls,
            is_slow_to_fill: false,
            build: Box::new(|| Ok(Box::new(build()?))),
        }
    }

    /// When huge, it gets only the keys that are looked up, since all would take most of a minute.
    /// That is in its favour: an emptier filter turns absent keys away sooner.
    pub(super) fn slow_to_fill(mut self) -> Self {
        self.is_slow_to_fill = true;
        self
    }
}

/// An entry that was built. Its ways of calling share one filter.
struct Runner<K> {
    side: Side,
    lines: Vec<(String, Calls)>,
    state: RefCell<State<K>>,
}

struct State<K> {
    filter: Box<dyn Filter<K>>,
    fastest_calls: Calls,
    is_slow_to_fill: bool,
    /// How many of the keys the filter holds, counted from the first.
    held: usize,
}

/// The titles of a heat's two rows.
pub(super) fn titles(heat: &str) -> [String; 2] {
    ["insert", "lookup"].map(|operation| format!("{heat}, {operation}"))
}

pub(super) fn run<K: Copy>(
    race: &mut Race,
    heat: &str,
    size: Size,
    keys: &Keys<K>,
    entries: Vec<Entry<K>>,
) -> Result<()> {
    let runners = build(race, entries)?;
    let rounds = if size.count > MOST_QUERIES { 5 } else { 15 };
    let [mut inserts, mut lookups] =
        titles(heat).map(|title| Row::new(title, "ns a key").rounds(rounds));
    for Runner { side, lines, state } in &runners {
        for &(ref name, calls) in lines {
            inserts = inserts.enter(*side, name, move || {
                state.borrow_mut().insert(calls, size, keys)
            });
            lookups = lookups.enter(*side, name, move || {
                state.borrow_mut().look_up(calls, size, keys)
            });
        }
    }
    race.time(inserts)?;
    race.time(lookups)
}

fn build<K>(race: &Race, entries: Vec<Entry<K>>) -> Result<Vec<Runner<K>>> {
    let (mut runners, mut our_bytes) = (Vec::new(), None);
    for entry in entries {
        let Entry { name, side, .. } = entry;
        let lines = entry
            .calls
            .iter()
            .map(|&calls| (format!("{name} {calls}"), calls));
        let mut lines = Vec::from_iter(lines.filter(|(name, _)| race.admits(name)));
        if lines.is_empty() {
            continue;
        }
        let mut filter = (entry.build)()?;
        // This writes every page, so that nobody's page faults are timed.
        filter.reset();
        match (side, our_bytes, filter.bytes()) {
            (Side::Ours, None, bytes) => our_bytes = bytes,
            (Side::Peer, Some(ours), Some(theirs)) if theirs > ours + ours / 20 => {
                lines
                    .iter_mut()
                    .for_each(|(name, _)| *name += &format!(" {LARGER}"));
            }
            _ => {}
        }
        let state = RefCell::new(State {
            filter,
            fastest_calls: entry.calls[0],
            is_slow_to_fill: entry.is_slow_to_fill,
            held: 0,
        });
        runners.push(Runner { side, lines, state });
    }
    Ok(runners)
}

impl<K: Copy> State<K> {
    /// A huge filter takes its next keys. Any other is emptied, and takes them all.
    fn insert(&mut self, calls: Calls, size: Size, keys: &Keys<K>) -> Result<f64> {
        let share = if size.is_huge() {
            MOST_QUERIES
        } else {
            size.count
        };
        if self.held + share > size.count {
            self.filter.reset();
            self.held = 0;
        }
        let keys = &keys.inserted[self.held..][..share];
        self.held += share;
        let (time, ()) = seconds(|| self.filter.insert_all(calls, keys));

        let sample = keys.iter().rev().step_by(share / SPOT_CHECKS + 1);
        let sample = Vec::from_iter(sample.copied());
        let mut found = vec![false; sample.len()];
        self.filter.look_up_all(calls, &sample, &mut found);
        ensure!(!found.contains(&false), "an inserted key is absent");
        Ok(time * 1e9 / share as f64)
    }

    fn fill(&mut self, size: Size, keys: &Keys<K>) {
        let rest = &keys.inserted[self.held..];
        self.held = size.count;
        if size.is_huge() && self.is_slow_to_fill && !rest.is_empty() {
            let pairs = keys.queries.iter().zip(&keys.present);
            let hits = pairs.filter_map(|(&key, &present)| present.then_some(key));
            self.filter
                .insert_all(self.fastest_calls, &Vec::from_iter(hits));
        } else {
            self.filter.insert_all(self.fastest_calls, rest);
        }
    }

    fn look_up(&mut self, calls: Calls, size: Size, keys: &Keys<K>) -> Result<(f64, String)> {
        self.fill(size, keys);
        let mut answers = vec![false; keys.queries.len()];
        if !size.is_huge() {
            // The timed list would also teach the branch predictor its answers.
            let warming = &keys.inserted[..answers.len()];
            self.filter
                .look_up_all(self.fastest_calls, warming, &mut answers);
        }
        // An answer that is never written is then a wrong one.
        for (answer, present) in answers.iter_mut().zip(&keys.present) {
            *answer = !present;
        }
        let (time, ()) = seconds(|| self.filter.look_up_all(calls, &keys.queries, &mut answers));

        let mut note = format!(
            "{:.3}% false",
            100.0 * checked_rate(&answers, &keys.present, size.rate)?
        );
        if let Some(bytes) = self.filter.bytes() {
            note += &format!(
                ", {} bits a key",
                figure(8.0 * bytes as f64 / size.count as f64)
            );
        }
        Ok((time * 1e9 / answers.len() as f64, note))
    }
}

/// No key may be lost, and false positives must stay within chance of 1.25 times the rate.
fn checked_rate(answers: &[bool], present: &[bool], rate: f64) -> Result<f64> {
    let count = |pair| {
        answers
            .iter()
            .zip(present)
            .filter(|&(&a, &p)| (a, p) == pair)
            .count()
    };
    let (lost, wrong) = (count((false, true)), count((true, false)));
    ensure!(lost == 0, "{lost} inserted keys were reported absent");
    let absent = wrong + count((false, false));
    let mean = 1.25 * rate * absent as f64;
    let most = mean + 6.0 * mean.sqrt() + 3.0;
    ensure!(
        wrong as f64 <= most,
        "{wrong} of {absent} absent keys were reported present"
    );
    Ok(wrong as f64 / absent as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_key_or_a_doubled_rate_is_a_fault() {
        let one_in = |n| (0..100_000).map(|i| i % n == 0).collect::<Vec<_>>();
        let absent = vec![false; 100_000];
        assert_eq!(checked_rate(&one_in(100), &absent, 0.01).unwrap(), 0.01);
        assert!(checked_rate(&one_in(50), &absent, 0.01).is_err());
        assert!(checked_rate(&[true, false], &[true, true], 0.01).is_err());
    }
}
