//! The capacity and rate of each stage of a scalable filter. Stored filters grow by this schedule,
//! so a test pins its values.

use super::config::Config;
use super::goal::{Choice, Goal};
use super::model::digest_floor;
use super::shape::Shape;
use crate::error::{Error, ensure_in_range};

/// Smaller stages would leave most of their cache lines unused.
const LEAST_CAPACITY: u64 = 64;

/// The part of the unspent rate that each stage after the first takes. A small share needs less
/// memory than the usual half: at 1% the twentieth stage needs 19 bits a key rather than 39.
const SHARE: f64 = 1.0 / 32.0;

/// The cap on a later stage's rate, above which the stage would take the slow classic layout. The
/// first stage's cap is larger in proportion to its share.
const HIGHEST_STAGE_RATE: f64 = 0.015;

/// This many stages still fit a file's header. Only a growth factor of 1 reaches the limit.
const MAX_STAGES: u32 = 1024;

const TOO_MANY_STAGES: Error = Error::Unsupported {
    reason: "the filter cannot grow past 1,024 stages: make one with a larger capacity or growth factor",
};

const MAX_GROWTH: u64 = 1 << 15;

/// The stages of a filter whose first capacity and whole rate are `goal`. Their rates add up to less
/// than the whole. Their capacities grow until the digest floor gets in the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub(crate) goal: Goal,
    pub(crate) choice: Choice,
    /// Each stage's capacity over that of the one before. By default a stage doubles the total.
    pub(crate) growth: Option<u32>,
    /// The part of the rate that the first stage's bits take.
    pub(crate) first_share: f64,
    /// The capacity of the stages so far.
    pub(crate) capacity: u64,
    next_capacity: u64,
    stages: u32,
    unspent_rate: f64,
}

impl Schedule {
    /// The first stage's share in files of formats 1 and 2, which do not store one.
    pub(crate) const UNSTORED_SHARE: f64 = SHARE;

    pub(crate) fn new(config: &Config) -> Result<Self, Error> {
        let ((goal, choice), growth) = (config.ceiling()?, config.growth_factor());
        ensure_in_range("growth factor", growth.unwrap_or(1).into(), MAX_GROWTH)?;
        let first_share = config.first_stage_share();
        if !(first_share > 0.0 && first_share < 1.0) {
            let reason = "the first stage's share of the rate must be above 0 and below 1";
            return Err(Error::Unsupported { reason });
        }
        Ok(Self {
            goal,
            choice,
            growth,
            first_share,
            capacity: 0,
            next_capacity: goal.capacity.max(growth.map_or(LEAST_CAPACITY, |_| 1)),
            stages: 0,
            unspent_rate: goal.rate,
        })
    }

    pub(crate) fn config(&self) -> Config {
        let config = Config::chosen(self.goal, self.choice).first_share(self.first_share);
        self.growth.map_or(config, |factor| config.growth(factor))
    }

    /// The goal of the next stage.
    pub(crate) fn advance(&mut self) -> Result<Goal, Error> {
        let (hash_bits, wanted) = (self.goal.hash_bits, self.next_capacity);
        // Keys with equal digests may use at most half of the unspent rate, which caps the last stages.
        let affordable = self.unspent_rate / 2.0 / digest_floor(1.0, hash_bits);
        let (capacity, share) = match self.stages {
            0 => (wanted, self.first_share),
            MAX_STAGES => return Err(TOO_MANY_STAGES),
            _ => (wanted.min(affordable as u64), SHARE),
        };
        if capacity < (wanted / 16).max(1) {
            return Err(Error::CannotGrow {
                capacity: self.capacity,
                rate: self.goal.rate,
                hash_bits,
            });
        }
        let mut stage = Goal {
            capacity,
            rate: self.unspent_rate,
            hash_bits,
        };
        stage.budget()?;
        let floor = digest_floor(capacity as f64, hash_bits);
        let highest = HIGHEST_STAGE_RATE * (share / SHARE);
        stage.rate = floor + ((stage.rate - floor) * share).min(highest);

        self.stages += 1;
        self.unspent_rate -= stage.rate;
        self.capacity = self.capacity.saturating_add(capacity);
        self.next_capacity = match self.growth {
            Some(factor) => capacity.saturating_mul(factor.into()),
            None => self.capacity,
        };
        Ok(stage)
    }

    /// The memory of the further stages that bring the capacity up to `keys`.
    pub(crate) fn bytes_until(mut self, keys: u64) -> Result<u64, Error> {
        let mut bytes = 0;
        while self.capacity < keys {
            bytes += self.advance()?.shape(self.choice)?.byte_count();
        }
        Ok(bytes)
    }
}

impl Config {
    /// The memory that a [`ScalableFilter`](crate::ScalableFilter) made from this takes once it
    /// holds `keys` distinct keys.
    ///
    /// # Errors
    ///
    /// The reason why it cannot hold them.
    pub fn scalable_byte_count(&self, keys: u64) -> Result<u64, Error> {
        Schedule::new(self)?.bytes_until(keys.max(1))
    }

    /// The capacity and shape of each stage of a [`ScalableFilter`](crate::ScalableFilter) made from
    /// this, for as long as it can grow.
    ///
    /// # Errors
    ///
    /// The reason why no such filter can be made.
    pub fn scalable_stages(&self) -> Result<impl Iterator<Item = (u64, Shape)> + use<>, Error> {
        self.scalable_byte_count(1)?;
        let mut schedule = Schedule::new(self)?;
        Ok(core::iter::from_fn(move || {
            let goal = schedule.advance().ok()?;
            Some((goal.capacity, goal.shape(schedule.choice).ok()?))
        }))
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    fn stages(capacity: u64, rate: f64, share: f64) -> Vec<Goal> {
        let mut schedule = Schedule::new(&Config::new(capacity, rate).first_share(share)).unwrap();
        core::iter::from_fn(|| schedule.advance().ok()).collect()
    }

    #[test]
    fn it_is_pinned() {
        let stages = stages(1000, 1e-9, Schedule::UNSTORED_SHARE);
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
            for (capacity, share) in [(0, 0.5), (100, 0.999), (10_000, 0.5), (10_000, SHARE)] {
                let stages = stages(capacity, rate, share);
                assert!(stages.iter().map(|stage| stage.rate).sum::<f64>() < rate);
                assert!(stages.iter().all(|stage| stage.budget().is_ok()));
            }
        }
    }
}
