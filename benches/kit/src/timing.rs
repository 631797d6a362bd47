//! Contestants take turns, so that a machine's slow spell falls on all of them.

use std::{hint::black_box, time::Instant};

use serde::{Deserialize, Serialize};

/// Runs `work` once and returns the seconds it took, with its result for checking.
pub fn seconds<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

/// Calls `turn` with each of `0..contestants` in each of `count` rounds, and gathers what it
/// returns: a cost in any unit. Every round starts with the next contestant.
///
/// `turn` times itself, so it can prepare and check outside the clock.
pub fn rounds(
    count: usize,
    contestants: usize,
    mut turn: impl FnMut(usize) -> f64,
) -> Vec<Samples> {
    let mut samples = vec![Samples::default(); contestants];
    for round in 0..count {
        for place in 0..contestants {
            let contestant = (round + place) % contestants;
            samples[contestant].0.push(turn(contestant));
        }
    }
    samples
}

/// One contestant's costs, in the order measured. With none, every statistic is NaN.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// The middle cost.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The lowest cost.
    pub fn best(&self) -> f64 {
        self.quantile(0.0)
    }

    /// The interquartile range as a fraction of the median.
    pub fn spread(&self) -> f64 {
        (self.quantile(0.75) - self.quantile(0.25)) / self.median()
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else {
            return f64::NAN;
        };
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let rank = fraction * last as f64;
        let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
        below + (above - below) * rank.fract()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_starts_with_the_next_contestant() {
        let mut clock = 0.0;
        let samples = rounds(2, 3, |_| {
            clock += 1.0;
            clock
        });
        let expected = [[1.0, 6.0], [2.0, 4.0], [3.0, 5.0]];
        assert_eq!(samples, expected.map(|costs| Samples(costs.into())));
    }

    #[test]
    fn an_outlier_moves_no_statistic() {
        let samples = Samples(vec![4.0, 900.0, 2.0, 5.0, 3.0]);
        assert_eq!(samples.best(), 2.0);
        assert_eq!(samples.median(), 4.0);
        assert_eq!(samples.spread(), 0.5);
        assert_eq!(Samples(vec![1.0, 2.0]).median(), 1.5);
    }
}
