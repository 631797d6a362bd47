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
        let capacity = if self.capacity == 0 {
            self.goal.capacity.max(LEAST_CAPACITY)
        } else {
            // Shared digests may take half of the unspent rate, so the last stages shrink.
            let affordable = self.unspent_rate / 2.0 / digest_floor(1.0);
            self.capacity.min(affordable as u64)
        };
        if capacity < self.capacity / 16 {
            return Err(Error::CannotGrow {
                capacity: self.capacity,
                rate: self.goal.rate,
            });
        }
        let floor = digest_floor(capacity as f64);
        let rate = self.unspent_rate;
        Goal { capacity, rate }.budget()?;
        let rate = (floor + (rate - floor) * SHARE).min(HIGHEST_RATE_FOR_LINES);
        self.capacity = self.capacity.saturating_add(capacity);
        self.unspent_rate -= rate;
        Ok(Goal { capacity, rate })
    }
}
