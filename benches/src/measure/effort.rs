//! How hard a run looks.

use std::time::Duration;

use crate::contender::SEEDS;

/// Seeds every generator of keys, so that only timings differ between runs.
pub(super) const SEED: u64 = 1;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The most keys in each set that is not the user's.
    pub keys: usize,
    pub seeds: usize,
    pub heat_map_batches: usize,
    pub timing_rounds: usize,
    pub time_per_search: Duration,
    /// Key bits flipped at each length, for a strategy that filters use unmixed.
    pub avalanche_flips: usize,
    pub collision_keys: usize,
    pub independence_batches: usize,
    /// The longest key in which every byte is tested for a blind spot.
    pub every_byte_up_to: usize,
}

impl Effort {
    pub(super) const FULL: Self = Self {
        keys: usize::MAX,
        seeds: SEEDS.len(),
        heat_map_batches: 400,
        timing_rounds: 41,
        time_per_search: Duration::from_secs(1),
        avalanche_flips: 8_000_000,
        collision_keys: 20_000_000,
        independence_batches: 64,
        every_byte_up_to: 16_384,
    };
    pub(super) const QUICK: Self = Self {
        keys: 50_000,
        seeds: 1,
        heat_map_batches: 40,
        timing_rounds: 3,
        time_per_search: Duration::from_millis(50),
        avalanche_flips: 100_000,
        collision_keys: 200_000,
        independence_batches: 1,
        every_byte_up_to: 4_096,
    };

    /// The first seed is the one that most filters use. The others get an eighth of its stress
    /// tests, which halves the time of a full run.
    pub(super) fn for_seed(self, place: usize) -> Self {
        let divisor = if place == 0 { 1 } else { 8 };
        Self {
            avalanche_flips: self.avalanche_flips / divisor,
            collision_keys: self.collision_keys / divisor,
            every_byte_up_to: self.every_byte_up_to / divisor,
            ..self
        }
    }
}
