//! The capacity and rate of each stage. Stored filters go on growing by it, so a test pins it.

use crate::Error;
use crate::model::{Goal, HIGHEST_RATE_FOR_LINES, digest_floor};

/// Smaller stages would leave most of their lines unused.
const LEAST_CAPACITY: u64 = 64;

/// The part of the unspent rate that a stage's bits take. Stages that share alike need less memory
/// than under the usual halving: at 1% the twentieth has 19 bits a key rather than 39.
const SHARE: f64 = 1.0 / 32.0;

/// The stages of a filter whose first capacity and whole rate are `goal`. Their rates add up to less
/// than the whole, and each doubles the capacity until the digest floor gets in the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub(crate) goal: Goal,
    /// The capacity of the stages so far.
    pub(crate) capacity: u64,
    unspent_rate: f64,
}

impl Schedule {
    pub(crate) fn new(goal: Goal) -> Result<Self, Error> {
        goal.budget()?;
        Ok(Self {
            goal,
            capacity: 0,
            unspent_rate: goal.rate,
        })
    }

    /// The next stage, which always has the lines layout.
    pub(crate) fn advance(&mut self) -> Result<Goal, Error> {
        let hash_bits = self.goal.hash_bits;
        let capacity = if self.capacity == 0 {
            self.goal.capacity.max(LEAST_CAPACITY)
        } else {
            // Shared digests may take half of the unspent rate, so the last stages shrink.
            let affordable = self.unspent_rate / 2.0 / digest_floor(1.0, hash_bits);
            self.capacity.min(affordable as u64)
        };
        if capacity < self.capacity / 16 {
            return Err(Error::CannotGrow {
                capacity: self.capacity,
                rate: self.goal.rate,
                hash_bits,
            });
        }
        let floor = digest_floor(capacity as f64, hash_bits);
        let rate = self.unspent_rate;
        Goal {
            capacity,
            rate,
            hash_bits,
        }
        .budget()?;
        let rate = floor + ((rate - floor) * SHARE).min(HIGHEST_RATE_FOR_LINES / 2.0);
        self.capacity = self.capacity.saturating_add(capacity);
        self.unspent_rate -= rate;
        Ok(Goal {
            capacity,
            rate,
            hash_bits,
        })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    fn stages(capacity: u64, rate: f64) -> Vec<Goal> {
        let mut schedule = Schedule::new(Goal::new(capacity, rate)).unwrap();
        core::iter::from_fn(|| schedule.advance().ok()).collect()
    }

    #[test]
    fn it_is_pinned() {
        let stages = stages(1000, 1e-9);
        let chosen = [0, 1, 2, 23, stages.len() - 1]
            .map(|index| (stages[index].capacity, stages[index].rate));
        let expected = [
            (1000, 3.125005251604273e-11),
            (1000, 3.0273488374916394e-11),
            (2000, 2.9327494379242987e-11),
            (2_473_795_991, 1.382955228052621e-10),
            (580_399_889, 3.24467766877274e-11),
        ];
        assert_eq!((stages.len(), chosen), (26, expected));
    }

    #[test]
    fn the_rates_of_all_the_stages_add_up_to_less_than_the_whole() {
        for rate in [0.999, 0.01, 1e-9, 1e-15] {
            for capacity in [0, 100, 10_000] {
                let stages = stages(capacity, rate);
                assert!(stages.iter().map(|stage| stage.rate).sum::<f64>() < rate);
                assert!(stages.iter().all(|stage| stage.budget().is_ok()));
            }
        }
    }
}
