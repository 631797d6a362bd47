//! How many more keys a filter can take before it passes its rate.

use alloc::boxed::Box;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libm::{ceil, pow, sqrt};

use super::{Config, Stats};
use crate::error::Error;

impl Stats {
    /// About how many keys, of those that the filter reports absent, it can take and stay within
    /// its rate. It is at least 1 until the filter is full, and `None` for one that is never full.
    pub fn room(&self) -> Option<u64> {
        let (capacity, rate) = self.capacity.zip(self.rate).filter(|_| !self.grows)?;
        let by_capacity = capacity as f64 - self.estimated_distinct;
        // A key that is no false positive sets more bits than the average one.
        let room = self.room_by_rate(rate).max(by_capacity) * (1.0 - rate);
        Some(if self.is_full {
            0
        } else {
            (room as u64).max(1)
        })
    }

    /// A capacity that is enough for the keys that the filter holds.
    pub fn needed_capacity(&self) -> u64 {
        // The item count is always enough, but counts repeats. The estimate does not, but says
        // little once nearly all the bits are set.
        if self.set_bit_count > self.bit_count / 10 * 9 {
            return self.item_count;
        }
        let estimate = self.estimated_distinct;
        (ceil(estimate * 1.05 + 4.0 * sqrt(estimate)) as u64).min(self.item_count)
    }

    /// The rate grows more slowly than the keys to the power of the hash count.
    fn room_by_rate(&self, rate: f64) -> f64 {
        let growth = pow(rate / self.estimated_rate, 1.0 / f64::from(self.hash_count));
        (self.estimated_distinct * (growth - 1.0)).max(0.0)
    }
}

/// Admits new keys until a filter is full, and refuses whole any batch that would overfill it.
///
/// Past the capacity only the bits tell, and reading them all for each batch would be slow. So one
/// reading gives an allowance, which the next keys use up.
#[derive(Clone, Debug)]
pub struct Headroom {
    capacity: u64,
    allowance: u64,
    /// Whether reading the bits again would give the same allowance.
    is_current: bool,
}

impl Headroom {
    /// For a filter that does not grow. `None` if `config` promises no rate.
    pub fn new(config: &Config) -> Option<Self> {
        Some(Self {
            capacity: config.capacity()?,
            allowance: 0,
            is_current: false,
        })
    }

    /// Takes room for `new_keys` distinct keys that the filter reports absent. `pending` others
    /// were admitted, but are not yet in its `item_count` or `stats`.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and then no room is taken.
    pub fn admit(
        &mut self,
        new_keys: u64,
        item_count: u64,
        pending: u64,
        stats: impl FnOnce() -> Stats,
    ) -> Result<(), Error> {
        let capacity = self.capacity;
        let by_count = capacity.saturating_sub(item_count.saturating_add(pending));
        if new_keys > by_count.max(self.allowance) && !self.is_current {
            self.allowance = stats().room().unwrap_or(u64::MAX).saturating_sub(pending);
            self.is_current = pending == 0;
        }
        let room = by_count.max(self.allowance);
        if new_keys > room {
            return Err(Error::Full {
                capacity,
                room,
                wanted: new_keys,
            });
        }
        self.allowance = self.allowance.saturating_sub(new_keys);
        self.is_current &= new_keys == 0;
        Ok(())
    }
}

/// Remembers for how many more inserts a filter cannot be full, so that asking seldom reads its bits.
///
/// The box keeps interior mutability out of the filter itself, whose fields the compiler may then
/// hold in registers across a loop of lookups.
#[derive(Default)]
pub(crate) struct Watermark(Box<AtomicUsize>);

impl Watermark {
    const FULL: usize = usize::MAX;

    /// [`Stats::is_full`] of a filter that has had `inserts`. Between two calls of
    /// [`reset`](Self::reset), the filter must change only by inserts.
    pub(crate) fn is_full(&self, inserts: u64, stats: impl FnOnce() -> Stats) -> bool {
        match self.0.load(Relaxed) {
            Self::FULL => true,
            mark if inserts < mark as u64 => false,
            _ => {
                let stats = stats();
                // The room is an average, so only a safe part of it is skipped.
                let room = stats.rate.map_or(0.0, |rate| stats.room_by_rate(rate));
                let mark = inserts.saturating_add(1 + (room / 2.0 - 16.0) as u64);
                let mark = mark.min(Self::FULL as u64 - 1) as usize;
                self.0
                    .store(if stats.is_full { Self::FULL } else { mark }, Relaxed);
                stats.is_full
            }
        }
    }

    #[inline]
    pub(crate) fn reset(&mut self) {
        *self.0.get_mut() = 0;
    }
}

impl Clone for Watermark {
    fn clone(&self) -> Self {
        Self::default()
    }
}
