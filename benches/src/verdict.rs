//! Judges each strategy by its figures.

use crate::flaw::Flaw;
use crate::record::{Call, Figures, Layout, Record, Tally, USUAL_RATE};
use crate::stats::{geometric_mean, is_over, keys_needed};

/// A narrower hash puts a limit on the number of keys that a real filter could reach.
const WIDE_BITS: u32 = 60;
/// Medians of one run drift by about this much, so a smaller lead counts as a tie.
const CLEAR_LEAD: f64 = 1.05;

pub(crate) struct Verdict<'a> {
    /// The sound strategies from fastest to slowest, then the others from best to worst.
    pub ranking: Vec<Standing<'a>>,
    pub enough_keys: bool,
    /// The timings of a debug build say nothing about a real program.
    pub judges_speed: bool,
}

pub(crate) struct Standing<'a> {
    pub figures: &'a Figures,
    pub missed_rate: Option<MissedRate>,
    /// Each with the seed that it was found under.
    pub flaws: Vec<(u64, Flaw<'a>)>,
    /// The library refuses the usual rate for as many keys as the main set has.
    pub is_too_narrow: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct MissedRate {
    pub key_set: usize,
    pub target: f64,
    pub measured: Tally,
}

impl<'a> Verdict<'a> {
    pub(crate) fn of(record: &'a Record) -> Self {
        let mut ranking: Vec<_> = record.strategies.iter().map(Standing::of).collect();
        let order = |standing: &Standing| {
            let figures = standing.figures;
            let rate = figures.on_key_sets[0].ours.rate();
            let cost = if standing.misses_rate() {
                rate
            } else {
                figures.overall_nanos()
            };
            (!standing.is_sound(), standing.misses_rate(), cost)
        };
        ranking.sort_by(|a, b| {
            order(a)
                .partial_cmp(&order(b))
                .expect("figures are numbers")
        });
        Self {
            ranking,
            judges_speed: !record.setting.is_debug_build,
            enough_keys: record.key_sets[0].total() >= keys_needed(USUAL_RATE),
        }
    }

    pub(crate) fn sound(&self) -> impl Iterator<Item = &'a Figures> {
        let sound = self.ranking.iter().filter(|standing| standing.is_sound());
        sound.map(|standing| standing.figures)
    }

    /// The default while it is sound, and otherwise the fastest strategy that is.
    pub(crate) fn choice(&self) -> Option<&'a Figures> {
        let default = self.sound().find(|figures| figures.about.is_default);
        default.or(self.sound().next()).filter(|_| self.enough_keys)
    }

    /// The fastest sound strategy that suits any number of keys, if it is clearly ahead of the choice.
    pub(crate) fn faster_choice(&self) -> Option<&'a Figures> {
        let (choice, fastest) = (
            self.choice()?,
            self.sound().find(|figures| !figures.is_narrow())?,
        );
        let is_ahead = choice.overall_nanos() > CLEAR_LEAD * fastest.overall_nanos();
        (self.judges_speed && is_ahead).then_some(fastest)
    }
}

impl<'a> Standing<'a> {
    pub(crate) fn of(figures: &'a Figures) -> Self {
        let mut usual = figures
            .rates
            .iter()
            .filter(|rate| rate.target == USUAL_RATE);
        let is_too_narrow = usual.any(|rate| rate.measured.is_none());
        Self {
            figures,
            missed_rate: missed_rate(figures).filter(|_| !is_too_narrow),
            flaws: figures.flaws(),
            is_too_narrow,
        }
    }

    /// Whether it is good for a filter, by the tests that ran.
    pub(crate) fn is_sound(&self) -> bool {
        !self.misses_rate()
            && !self.is_too_narrow
            && self.flaws.is_empty()
            && self.figures.about.weakness.is_none()
    }

    pub(crate) fn misses_rate(&self) -> bool {
        self.missed_rate.is_some()
    }
}

/// A miss at the usual rate says the most. Failing that, the strictest target shows the widest one.
fn missed_rate(figures: &Figures) -> Option<MissedRate> {
    let trial = |key_set, target, measured| MissedRate {
        key_set,
        target,
        measured,
    };
    let on_key_sets = figures.on_key_sets.iter().enumerate();
    let usual = on_key_sets.map(|(key_set, found)| trial(key_set, USUAL_RATE, found.ours));
    let mut others: Vec<_> = figures
        .rates
        .iter()
        .filter_map(|rate| Some(trial(0, rate.target, rate.measured?)))
        .collect();
    others.sort_by(|a, b| a.target.total_cmp(&b.target));
    usual
        .chain(others)
        .find(|trial| is_over(trial.measured, trial.target))
}

impl Figures {
    pub(crate) fn is_narrow(&self) -> bool {
        self.hash_bits < WIDE_BITS
    }

    /// How many keys the hash's width suits at `rate`. Keys that share a value then use up a tenth
    /// of the rate, which costs a filter about 2% in size. At ten times as many they use up all.
    pub(crate) fn keys_suited(&self, rate: f64) -> f64 {
        f64::from(self.hash_bits).exp2() * rate / 10.0
    }

    /// The geometric mean of insert, hit and miss in the default layout.
    pub(crate) fn nanos(&self, call: Call) -> f64 {
        let speeds = self.speeds.iter();
        let chosen = speeds.filter(|speed| speed.layout == Layout::Default && speed.call == call);
        geometric_mean(chosen.map(|speed| speed.timing.nanos))
    }

    /// The highest rate on any key set but the main one, and which that is.
    pub(crate) fn worst_on_other_keys(&self) -> (usize, Tally) {
        let tallies = self
            .on_key_sets
            .iter()
            .map(|found| found.ours)
            .enumerate()
            .skip(1);
        let worst = tallies.max_by(|a, b| a.1.rate().total_cmp(&b.1.rate()));
        worst.expect("every run has the standard key sets")
    }

    pub(crate) fn overall_nanos(&self) -> f64 {
        geometric_mean(Call::ALL.map(|call| self.nanos(call)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Real figures, with `xxh64` made the fastest sound strategy and `xxh3` the next.
    fn record() -> Record {
        let figures = include_str!("../../docs/report/figures.json");
        let mut record: Record = serde_json::from_str(figures).unwrap();
        record.setting.is_debug_build = false;
        for figures in &mut record.strategies {
            let nanos = match figures.about.name.as_str() {
                "additive" => 1.0,
                "xxh64" => 2.0,
                "xxh3" => 3.0,
                _ => 4.0,
            };
            for speed in &mut figures.speeds {
                speed.timing.nanos = nanos;
            }
        }
        record
    }

    fn choices(record: &Record) -> [Option<&str>; 2] {
        let verdict = Verdict::of(record);
        [verdict.choice(), verdict.faster_choice()].map(|choice| Some(choice?.about.name.as_str()))
    }

    #[test]
    fn speed_counts_only_among_sound_strategies() {
        assert_eq!(choices(&record()), [Some("xxh3"), Some("xxh64")]);
    }

    #[test]
    fn any_one_failure_unseats_the_default() {
        let failures: [fn(&mut Figures); 6] = [
            |figures| figures.rates[0].measured.as_mut().unwrap().hits *= 2,
            |figures| figures.rates[1].measured = None,
            |figures| figures.on_key_sets[3].ours.hits *= 2,
            |figures| figures.stress.last_mut().unwrap().collisions[0].whole = 2,
            |figures| figures.stress.last_mut().unwrap().collisions[4].halves[0] *= 20,
            |figures| figures.stress.last_mut().unwrap().avalanche.worst_biases[1] = 0.9,
        ];
        for spoil in failures {
            let mut record = record();
            spoil(&mut record.strategies[0]);
            assert_eq!(choices(&record), [Some("xxh64"), None]);
        }
    }

    #[test]
    fn a_narrow_hash_is_judged_on_its_own_width_and_not_advised_for_speed() {
        let mut record = record();
        let mut strategies = record.strategies.iter_mut();
        let narrow = strategies.find(|one| one.about.name == "xxh64").unwrap();
        (narrow.hash_bits, narrow.is_well_mixed) = (32, false);
        // The strictest target is out of reach, and the top half is empty.
        narrow.rates[3].measured = None;
        for found in &mut narrow.stress[0].collisions {
            (found.whole, found.halves[1]) = (found.halves[0], found.keys - 1);
        }
        narrow.stress[0].collisions[3].whole += 79;
        assert!(Standing::of(narrow).is_sound());
        assert_eq!(choices(&record), [Some("xxh3"), None]);

        // Random keys share no endings, so their collisions cannot be one cluster.
        let narrow = record
            .strategies
            .iter_mut()
            .find(|one| one.is_narrow())
            .unwrap();
        let random = &mut narrow.stress[0].collisions[5];
        random.whole = 2 * random.whole + 79;
        assert!(!Standing::of(narrow).is_sound());
    }

    #[test]
    fn dependent_bits_do_not_count_against_a_filter() {
        let mut record = record();
        record.strategies[0].independence.worst_pair.bias = 1.0;
        assert_eq!(choices(&record)[0], Some("xxh3"));
    }

    #[test]
    fn a_debug_build_gives_no_advice_on_speed() {
        let mut record = record();
        record.setting.is_debug_build = true;
        assert_eq!(choices(&record), [Some("xxh3"), None]);
    }

    #[test]
    fn too_few_keys_choose_nothing() {
        let mut record = record();
        (record.key_sets[0].inserted, record.key_sets[0].held_out) = (999, 1_000);
        assert_eq!(choices(&record), [None, None]);
    }
}
