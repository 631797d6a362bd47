//! Ratios between lines, and goals judged by them.

use std::collections::BTreeMap;

use crate::{
    heat::{Calls, Course, Heat, Line, Operation, Rate, Side},
    keys::KeySet,
};

/// Whether the second line may be compared with the first, which is ours.
pub(crate) type IsRival = fn(&Line, &Line) -> bool;

/// One of our lines against the fastest of its rivals, chosen afresh for each operation.
#[derive(Clone)]
pub(crate) struct Comparison {
    pub(super) course: Course,
    pub(super) ours: String,
    pub(super) results: BTreeMap<Operation, Ratio>,
}

#[derive(Clone)]
pub(super) struct Ratio {
    /// The rival's median time over ours.
    pub(super) value: f64,
    pub(super) rival: String,
    pub(super) rival_calls: Calls,
}

impl Comparison {
    /// `None` if no rival ran.
    pub(crate) fn new(heat: &Heat, ours: &Line, is_rival: IsRival) -> Option<Self> {
        let against_fastest = |&operation| {
            let rivals = heat.lines.iter().filter(|rival| is_rival(ours, rival));
            let times = rivals.filter_map(|rival| Some((rival.median(operation)?, rival)));
            let (time, rival) = times.min_by(|a, b| a.0.total_cmp(&b.0))?;
            let ratio = Ratio {
                value: time / ours.median(operation)?,
                rival: rival.name.clone(),
                rival_calls: rival.calls,
            };
            Some((operation, ratio))
        };
        let results = ours.ns_per_key.keys().map(against_fastest);
        Some(Self {
            course: heat.course,
            ours: ours.label(),
            results: results.collect::<Option<_>>()?,
        })
    }

    pub(crate) fn ratios(&self) -> impl Iterator<Item = f64> {
        self.results.values().map(|ratio| ratio.value)
    }
}

/// A ratio that we mean to reach on every operation of some lines.
pub(crate) struct Goal {
    pub(crate) work: &'static str,
    /// The rival's time over ours must be at least this.
    pub(crate) target: f64,
    pub(crate) stretch: &'static str,
    pub(crate) keys: &'static [KeySet],
    pub(crate) rate: Rate,
    /// Each of these contestants is judged in a row of its own.
    pub(crate) ours: &'static [&'static str],
    pub(crate) calls: &'static [Calls],
    pub(crate) rival: IsRival,
}

impl Goal {
    /// A verdict for each of our contestants that met a rival.
    pub(super) fn judge(&self, heats: &[Heat]) -> impl Iterator<Item = Verdict> {
        let applies =
            |heat: &&Heat| heat.course.rate == self.rate && self.keys.contains(&heat.course.keys);
        let verdicts = self.ours.iter().map(move |&ours| {
            let comparisons = heats.iter().filter(applies).flat_map(|heat| {
                let lines = self
                    .calls
                    .iter()
                    .filter_map(|&calls| heat.line(ours, calls));
                lines.filter_map(|line| Comparison::new(heat, line, self.rival))
            });
            Verdict {
                work: self.work,
                target: self.target,
                stretch: self.stretch,
                ours,
                comparisons: comparisons.collect(),
            }
        });
        verdicts.filter(|verdict| !verdict.comparisons.is_empty())
    }
}

/// How one of our contestants did on a goal.
pub(crate) struct Verdict {
    pub(super) work: &'static str,
    pub(super) target: f64,
    pub(super) stretch: &'static str,
    pub(super) ours: &'static str,
    pub(super) comparisons: Vec<Comparison>,
}

/// Our lines that any peer beats on any operation. Single calls meet only single calls.
pub(super) fn losses(heat: &Heat) -> impl Iterator<Item = Comparison> {
    let is_rival = |ours: &Line, rival: &Line| {
        let comparable = match ours.calls {
            Calls::Batch => matches!(rival.calls, Calls::Single | Calls::Batch),
            Calls::TwoThreads => {
                matches!(rival.calls, Calls::SingleOnTwoThreads | Calls::TwoThreads)
            }
            calls => rival.calls == calls,
        };
        rival.side != Side::Ours && comparable
    };
    let ours = heat.lines.iter().filter(|line| line.side == Side::Ours);
    let comparisons = ours.filter_map(move |line| Comparison::new(heat, line, is_rival));
    comparisons.filter(|comparison| comparison.ratios().any(|ratio| ratio < 1.0))
}

#[cfg(test)]
mod tests {
    use bench_kit::Samples;

    use super::*;

    fn heat() -> Heat {
        let line = |name: &str, side, calls, insert, hit| Line {
            name: name.into(),
            side,
            calls,
            bytes: 64,
            measured_rate: 0.01,
            ns_per_key: [(Operation::Insert, insert), (Operation::Hit, hit)]
                .map(|(operation, time)| (operation, Samples(vec![time])))
                .into(),
        };
        Heat {
            course: Course {
                keys: KeySet::Words,
                count: 10,
                rate: Rate::Usual,
            },
            lines: vec![
                line("ours", Side::Ours, Calls::Batch, 1.0, 2.0),
                line("ours", Side::Ours, Calls::Single, 4.0, 5.0),
                line("a", Side::Peer, Calls::Batch, 3.0, 9.0),
                line("b", Side::Peer, Calls::Single, 8.0, 4.0),
            ],
        }
    }

    #[test]
    fn each_operation_meets_its_own_fastest_rival() {
        let heat = heat();
        let comparison = Comparison::new(&heat, &heat.lines[0], |_, r| r.side == Side::Peer);
        let results = comparison.unwrap().results;
        let found: Vec<_> = results.values().map(|r| (r.value, &r.rival[..])).collect();
        assert_eq!(found, [(3.0, "a"), (2.0, "b")]);
    }

    #[test]
    fn one_slower_operation_makes_a_loss() {
        let losses: Vec<_> = losses(&heat()).collect();
        assert_eq!(losses.len(), 1);
        assert_eq!(losses[0].ours, "ours, single");
        assert_eq!(losses[0].ratios().collect::<Vec<_>>(), [2.0, 0.8]);
    }
}
