//! How many shards a static filter gets, and how wide each is.

use super::shard::{BLOCK_SLOTS, MAX_WIDTH, OVERREAD_BYTES, Shard};
use crate::error::Error;
use crate::sizing::{Config, Goal, digest_floor};

/// The keys in a shard, on average. Such a shard is solved in the L2 cache, and its entry and last
/// blocks add under 1% to its size.
const SHARD_KEYS: u64 = 4096;

/// A shard that is `w` bits wide has the rate 2⁻ʷ, and every shard is as likely to be asked. So
/// making some of them a bit narrower meets a rate between two powers of two.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) goal: Goal,
    pub(super) shard_count: u64,
    width: u8,
    narrow_shards: u64,
}

impl Plan {
    /// The plan for as many distinct keys as the goal's capacity. It uses only arithmetic that
    /// every CPU rounds alike.
    pub(super) fn new(goal: Goal) -> Result<Self, Error> {
        goal.budget()?;
        let floor = digest_floor(goal.capacity as f64, goal.hash_bits);
        // The rate that is left for the fingerprints, as a multiple of 2 to the minus width.
        let (mut width, mut allowed) = (1, 2.0 * (goal.rate - floor));
        while allowed < 1.0 && width < MAX_WIDTH {
            (width, allowed) = (width + 1, 2.0 * allowed);
        }
        let shard_count = goal.capacity.div_ceil(SHARD_KEYS).max(1);
        // A key's shard and fingerprint both come from one 64-bit number, so together they must fit
        // 64 bits.
        if allowed < 1.0 || u128::from(shard_count) << width > 1 << u64::BITS {
            return Err(Error::RateBelowFloor {
                capacity: goal.capacity,
                rate: goal.rate,
                floor,
                hash_bits: goal.hash_bits,
            });
        }
        let narrow_share = if width > 1 { allowed - 1.0 } else { 0.0 };
        Ok(Self {
            goal,
            shard_count,
            width,
            narrow_shards: (narrow_share * shard_count as f64) as u64,
        })
    }

    pub(super) fn width_of(self, shard: u64) -> u8 {
        self.width - u8::from(shard < self.narrow_shards)
    }

    pub(super) fn directory_bytes(self) -> u64 {
        self.shard_count * Shard::BYTES as u64
    }

    /// What the blocks would take if every shard were of the average size and solved at once.
    pub(super) fn expected_block_bytes(self) -> Result<u64, Error> {
        let one_column = Shard {
            width: 1,
            start_blocks: first_try(self.goal.capacity.div_ceil(self.shard_count) as usize) as u16,
            offset: 0,
        };
        let columns = self.shard_count * u64::from(self.width) - self.narrow_shards;
        match columns.checked_mul(one_column.byte_count() as u64) {
            Some(bytes @ ..=Shard::MAX_OFFSET) => Ok(bytes + OVERREAD_BYTES as u64),
            _ => Err(self.goal.too_large()),
        }
    }
}

/// For a shard of so many `keys`, the number of blocks in which equations may start, on the first
/// attempt to solve it.
///
/// With a fifteenth of the slots spare, a filter takes 1.075 times its fingerprints' bits. Fewer spare
/// slots make elimination much slower.
pub(super) fn first_try(keys: usize) -> usize {
    // An equation spans four blocks, so the blocks after the last start block hold some keys too.
    let slots = (keys + keys / 15).saturating_sub(2 * BLOCK_SLOTS);
    slots.div_ceil(BLOCK_SLOTS).max(keys.min(1))
}

impl Config {
    /// About how many bytes a [`StaticFilter`](crate::StaticFilter) takes at this rate, with as many
    /// distinct keys as the capacity. From 10,000 keys it is within 1%.
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1 or is below the digest floor, or there is none.
    pub fn static_byte_count(&self) -> Result<u64, Error> {
        let plan = Plan::new(self.goal().ok_or(Error::NeedsCapacity)?)?;
        Ok(plan.directory_bytes() + plan.expected_block_bytes()?)
    }
}
