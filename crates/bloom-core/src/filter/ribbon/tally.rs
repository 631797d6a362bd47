//! A static filter's statistics.

use super::shard::{DIRECTORY, MAX_WIDTH, Shard};
use crate::sizing::{Goal, Stats, digest_floor};

/// Works out [`Stats`] from a static filter's two sections, a piece at a time.
#[derive(Default)]
pub(crate) struct Tally {
    bytes: u64,
    set_bits: u64,
    shards: u64,
    /// The sum of the shards' rates, in units of 2⁻⁶⁴.
    rates: u128,
    width: u8,
}

impl Tally {
    pub(crate) fn add(&mut self, section: usize, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|&word| u64::from_ne_bytes(word));
        let words = words.chain(rest.iter().map(|&byte| byte.into()));
        self.set_bits += words.map(|word| u64::from(word.count_ones())).sum::<u64>();
        self.bytes += bytes.len() as u64;
        if section == DIRECTORY {
            for shard in Shard::all(bytes) {
                self.shards += 1;
                self.rates +=
                    u128::from(shard.start_blocks > 0) << MAX_WIDTH.saturating_sub(shard.width);
                self.width = self.width.max(shard.width);
            }
        }
    }

    pub(crate) fn stats(&self, goal: Goal) -> Stats {
        let keys = goal.capacity as f64;
        let by_fingerprint = libm::ldexp(self.rates as f64, -64) / self.shards as f64;
        Stats {
            bit_count: 8 * self.bytes,
            set_bit_count: self.set_bits,
            hash_count: self.width.into(),
            byte_count: self.bytes,
            capacity: Some(goal.capacity),
            rate: Some(goal.rate),
            item_count: goal.capacity,
            estimated_distinct: keys,
            estimated_rate: (by_fingerprint + digest_floor(keys, goal.hash_bits)).min(1.0),
            is_full: false,
            grows: false,
        }
    }
}
