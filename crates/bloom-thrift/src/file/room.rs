//! How many more keys a fixed filter can take.

use bloom_core::{Config, Digest, Stats};
use bloom_strategies::AnyFilter;

use crate::Refusal;

/// Admits new keys until a filter is full, and refuses whole any batch that would overfill it.
///
/// Past the capacity only the bits tell, and reading them all for each add would be slow. So one
/// reading gives an allowance that the next keys use up.
pub(super) struct Room {
    capacity: u64,
    rate: f64,
    allowance: u64,
    /// Whether reading the bits again would give the same allowance.
    is_current: bool,
}

impl Room {
    /// `None` for a filter that is never full: one that grows, or that promises no rate.
    pub(super) fn of(filter: &AnyFilter) -> Option<Self> {
        let AnyFilter::Plain(filter) = filter else {
            return None;
        };
        let config = Config::like(filter);
        Some(Self {
            capacity: config.capacity()?,
            rate: config.rate()?,
            allowance: 0,
            is_current: false,
        })
    }

    /// Takes room for the `absent` digests. `pending` others are admitted, but not yet in `filter`.
    pub(super) fn admit(
        &mut self,
        filter: &AnyFilter,
        absent: &[Digest],
        pending: u64,
    ) -> Result<(), Refusal> {
        let by_count = self
            .capacity
            .saturating_sub(filter.item_count().saturating_add(pending));
        let mut wanted = absent.len() as u64;
        if wanted > by_count.max(self.allowance) {
            wanted = count_distinct(absent);
            if !self.is_current {
                self.allowance = self.measure(&filter.stats()).saturating_sub(pending);
                self.is_current = pending == 0;
            }
        }
        let (room, capacity) = (by_count.max(self.allowance), self.capacity);
        if wanted <= room {
            self.allowance = self.allowance.saturating_sub(wanted);
            self.is_current &= wanted == 0;
            return Ok(());
        }
        Err(Refusal::Full(match room {
            0 => format!("the filter is full: it was sized for {capacity} keys"),
            _ => format!(
                "the filter is nearly full: it was sized for {capacity} keys and has room for \
                 about {room} more, so none of these {wanted} new ones was added"
            ),
        }))
    }

    /// A number of absent keys that will keep the filter within its rate; at least 1 until it is full.
    fn measure(&self, stats: &Stats) -> u64 {
        if stats.is_full {
            return 0;
        }
        let held = stats.estimated_distinct;
        // The rate grows more slowly than the keys to the power of the hash count.
        let growth = (self.rate / stats.estimated_rate).powf(1.0 / f64::from(stats.hash_count));
        let most = (held * growth).max(self.capacity as f64);
        // Only keys that are not false positives get here, and each sets more bits than the average.
        (((most - held) * (1.0 - self.rate)) as u64).max(1)
    }
}

fn count_distinct(digests: &[Digest]) -> u64 {
    let mut distinct = digests.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    distinct.len() as u64
}
