//! The one rule against overfilling: a filter takes new keys until it is
//! [full](Stats::is_full), and keys that it already reports present always pass.

use alloc::boxed::Box;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Release};

use libm::{ceil, pow, round, sqrt};

use super::config::Config;
use super::stats::Stats;

impl Stats {
    /// About how many keys, of those that the filter reports absent, it can take and stay within
    /// its rate. It is at least 1 until the filter is full, and `None` for one that is never full.
    pub fn room(&self) -> Option<u64> {
        let (capacity, rate) = self.capacity.zip(self.rate).filter(|_| !self.grows)?;
        if self.is_full {
            return Some(0);
        }
        let distinct = self.estimated_distinct;
        // Sizing leaves a margin for three deviations of the estimate, each about √n / 4.
        let by_capacity = capacity as f64 - distinct + 0.75 * sqrt(distinct);
        // The rate grows more slowly than the keys to the power of the hash count.
        let growth = pow(rate / self.estimated_rate, 1.0 / f64::from(self.hash_count));
        let by_rate = distinct * (growth - 1.0);
        // False positives use up room too, but are not among the keys reported absent.
        let room = by_capacity.max(by_rate) * (1.0 - self.estimated_rate);
        Some((room as u64).max(1))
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
}

impl Config {
    /// Room for `count` keys that the filter reports absent, as a server counts them. False
    /// positives go uncounted there but use up capacity, so the capacity is a little larger.
    pub fn for_new_keys(count: u64, rate: f64) -> Self {
        Self::new(round(count as f64 / (1.0 - rate)) as u64, rate)
    }

    /// The inverse of [`for_new_keys`](Self::for_new_keys), unless the size is exact.
    pub fn new_key_limit(&self) -> Option<u64> {
        Some(round(self.capacity()? as f64 * (1.0 - self.rate()?)) as u64)
    }
}

/// Remembers how many more keys a filter can take, so that its bits are seldom read.
///
/// Up to the capacity, the item count gives the room. Past the capacity the bits must be read, since
/// the count includes repeats, and one reading serves many inserts. Every filter of this crate keeps
/// its own, behind [`room`](crate::Filter::room); this type is for storage elsewhere.
#[derive(Debug)]
pub struct Headroom {
    capacity: u64,
    /// The box keeps interior mutability out of the filter itself, whose fields the compiler may
    /// then hold in registers across a loop of lookups.
    last: Box<Reading>,
}

/// The item count and the room when the bits were last read. A number too large for `usize`
/// saturates, which only makes the filter read its bits more often.
#[derive(Debug, Default)]
struct Reading {
    item_count: AtomicUsize,
    /// One more than the room, or 0 if there has been no reading.
    room: AtomicUsize,
}

impl Headroom {
    /// For a filter of this capacity. One that has none is never full.
    pub fn new(capacity: Option<u64>) -> Self {
        Self {
            capacity: capacity.unwrap_or(u64::MAX),
            last: Box::default(),
        }
    }

    /// How many new keys surely fit in a filter that has had `item_count` inserts.
    #[inline]
    pub fn sure_room(&self, item_count: u64) -> u64 {
        // The recorded room is an estimate, so only about half of it is used before the bits are
        // read again.
        let safe = |(then, room): (u64, u64)| then.saturating_add((room / 2).saturating_sub(16));
        let limit = self.last_reading().map_or(0, safe);
        limit.max(self.capacity).saturating_sub(item_count)
    }

    /// Records the room that `stats` give. From then on the filter must change only by inserts.
    pub fn record(&self, stats: &Stats) {
        let narrow = |count| usize::try_from(count).unwrap_or(usize::MAX);
        let room = narrow(stats.room().unwrap_or(u64::MAX));
        // The room is stored first, so that no thread pairs the new count with the older, larger
        // room.
        self.last.room.store(room.saturating_add(1), Release);
        (self.last.item_count).store(narrow(stats.item_count), Release);
    }

    /// About how many new keys fit. It asks for `stats` only if fewer than `wanted` surely do.
    #[inline]
    pub(crate) fn room(&self, wanted: u64, item_count: u64, stats: impl FnOnce() -> Stats) -> u64 {
        let sure = self.sure_room(item_count);
        if sure >= wanted {
            return sure;
        }
        let room = match self.last_reading() {
            Some((then, room)) if then == item_count || room == 0 => room,
            _ => {
                let stats = stats();
                self.record(&stats);
                stats.room().unwrap_or(u64::MAX)
            }
        };
        room.max(sure)
    }

    /// Forgets the last reading, after any change but an insert.
    #[inline]
    pub(crate) fn reset(&mut self) {
        *self.last = Reading::default();
    }

    #[inline]
    fn last_reading(&self) -> Option<(u64, u64)> {
        let item_count = self.last.item_count.load(Acquire);
        let room = self.last.room.load(Acquire).checked_sub(1)?;
        Some((item_count as u64, room as u64))
    }
}

impl Clone for Headroom {
    fn clone(&self) -> Self {
        Self::new(Some(self.capacity))
    }
}
