//! Refuses the batch that would make a filter full, at no cost to the batches before it.
//!
//! Every insert's reply holds its shard's item count, so a client sees the filter fill whoever fills
//! it. Only when that count nears the capacity must it tell new keys from repeats.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use bloom_core::Digest;

use crate::contents::{self, total};
use crate::error::{Error, Result};
use crate::layout::Generation;
use crate::lookup;
use crate::net::Router;

/// A client that has not inserted for this long reads the counts again before a large batch.
const TRUSTED_AGE: Duration = Duration::from_secs(1);
/// A filter holds a few more keys than its capacity before it is full. Finding out takes all its
/// bits, and past this size would gain about one key in a thousand.
const MAX_TRIAL_BYTES: u64 = 16 << 20;
/// Bounds the memory of looking up a very large batch.
const LOOKUP_KEYS: usize = 1 << 22;

/// What one client knows of how full one generation is.
#[derive(Default)]
pub(crate) struct Room(Mutex<Gauge>);

#[derive(Default)]
struct Gauge {
    /// The latest item count seen of each shard, their sum, and when the last one was seen.
    counts: Vec<u64>,
    items: u64,
    seen_at: Option<Instant>,
    /// How many of those items are known to be repeats.
    repeats: u64,
    /// The fewest new keys that have been refused. Room never grows.
    refused: Option<u64>,
}

impl Room {
    /// Notes the item count of a shard.
    pub(crate) fn observe(&self, shard: usize, count: u64) {
        let gauge = &mut *self.0.lock().unwrap();
        if let Some(known) = gauge.counts.get_mut(shard) {
            gauge.items = gauge.items.saturating_add(count.saturating_sub(*known));
            *known = count.max(*known);
            gauge.seen_at = Some(Instant::now());
        }
    }

    /// Fails with [`Error::Full`] unless there is room for `digests`.
    pub(crate) fn admit(
        &self,
        router: &Router,
        generation: &Generation,
        digests: &[Digest],
    ) -> Result<()> {
        let Some(capacity) = generation.settings.config().capacity() else {
            return Ok(());
        };
        let (keys, seen_at) = (digests.len() as u64, self.0.lock().unwrap().seen_at);
        if seen_at.is_none_or(|at| keys > capacity / 1000 && at.elapsed() > TRUSTED_AGE) {
            self.read_counts(router, generation)?;
        }
        if self.distinct_with(keys) <= capacity {
            return Ok(());
        }

        let new_keys = count_absent(router, generation, digests)?;
        if new_keys == 0 || self.distinct_with(new_keys) <= capacity {
            return Ok(());
        }
        let refused = self.0.lock().unwrap().refused;
        if refused.is_none_or(|refused| new_keys < refused) {
            self.count_repeats(router, generation)?;
            if self.distinct_with(new_keys) <= capacity
                || generation.shape.byte_count() <= MAX_TRIAL_BYTES
                    && !contents::stats(router, generation, digests)?.is_full
            {
                return Ok(());
            }
            self.0.lock().unwrap().refused = Some(new_keys);
        }
        let needed = self.distinct_with(new_keys);
        Err(Error::Full { capacity, needed })
    }

    /// The most distinct keys that the filter holds after `new_keys` more.
    fn distinct_with(&self, new_keys: u64) -> u64 {
        let gauge = self.0.lock().unwrap();
        let distinct = gauge.items.saturating_sub(gauge.repeats);
        distinct.saturating_add(new_keys)
    }

    fn read_counts(&self, router: &Router, generation: &Generation) -> Result<u64> {
        let counts = contents::item_counts(router, generation)?;
        let gauge = &mut *self.0.lock().unwrap();
        (gauge.items, gauge.seen_at) = (total(&counts), Some(Instant::now()));
        gauge.counts = counts;
        Ok(gauge.items)
    }

    fn count_repeats(&self, router: &Router, generation: &Generation) -> Result<()> {
        // In this order, what others insert meanwhile is not taken for repeats.
        let items = self.read_counts(router, generation)?;
        let distinct = contents::estimated_distinct(router, generation)?;
        self.0.lock().unwrap().repeats = items.saturating_sub(distinct);
        Ok(())
    }
}

/// The number of distinct digests that the filter does not have.
fn count_absent(router: &Router, generation: &Generation, digests: &[Digest]) -> Result<u64> {
    let mut digests = digests.to_vec();
    digests.sort_unstable();
    digests.dedup();
    let mut answers = vec![false; digests.len()];
    for (digests, answers) in digests
        .chunks(LOOKUP_KEYS)
        .zip(answers.chunks_mut(LOOKUP_KEYS))
    {
        lookup::contains(router, generation, digests, answers)?;
    }
    Ok(answers.iter().filter(|&&present| !present).count() as u64)
}
