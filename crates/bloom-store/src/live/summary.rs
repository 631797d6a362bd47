//! A filter's settings and counts, for clients and metrics.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bloom_core::file::{Header, Kind};
use bloom_core::{Config, Stats};

use super::filter::{Census, LiveFilter};

/// Estimating the distinct keys reads every bit. If that takes longer than this, the estimate is kept
/// for [`REUSE_FACTOR`] times as long as it took.
const QUICK_CENSUS: Duration = Duration::from_millis(10);
const REUSE_FACTOR: u32 = 100;

/// What is known of a filter without reading its bits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The kind of filter.
    pub kind: Kind,
    /// The filter's settings.
    pub config: Config,
    /// The new keys that fit before the filter grows or is full, unless it was given an exact size.
    pub capacity: Option<u64>,
    /// The capacity before any growth.
    pub reserved_capacity: Option<u64>,
    /// The keys that the filter counts as inserted.
    pub item_count: u64,
    /// The memory that the bits take.
    pub byte_count: u64,
    /// The number of stages or generations, or 1.
    pub table_count: usize,
}

impl LiveFilter {
    /// The filter's settings and counts.
    pub fn summary(&self) -> Summary {
        let state = self.state.read();
        let (capacity, reserved_capacity) = match self.kind {
            Kind::Plain => (self.config.new_key_limit(), self.config.new_key_limit()),
            _ => (state.filter.current_capacity(), self.config.capacity()),
        };
        Summary {
            kind: self.kind,
            config: self.config,
            capacity,
            reserved_capacity,
            item_count: (state.filter.item_count()).saturating_add(state.backlog.key_count),
            byte_count: state.filter.byte_count(),
            table_count: state.filter.table_count(),
        }
    }

    /// The header of the filter's file. During a checkpoint its item count and key types may lag.
    pub fn header(&self) -> Header {
        Header::of(&*self.state.read().filter).expect("the name of a known strategy is short")
    }

    /// The filter's size and state. This reads every bit, while lookups and adds go on.
    ///
    /// It never waits for a checkpoint. Keys added during one are in the item count and the estimate
    /// of distinct keys, but not yet in the other figures.
    pub fn stats(self: &Arc<Self>) -> Stats {
        let _turn = self.census.lock();
        self.read_bits()
    }

    /// The distinct keys as a share of the present capacity, if there is a capacity.
    ///
    /// If the item count includes repeats, this reads every bit, though seldom in a large filter.
    pub fn fill(self: &Arc<Self>) -> Option<f64> {
        let summary = self.summary();
        let (capacity, mut keys) = (summary.capacity?, summary.item_count as f64);
        if summary.item_count > capacity || self.repeat_count() > 0 {
            keys = keys.min(self.distinct_keys().round());
        }
        Some(keys / capacity.max(1) as f64)
    }

    fn distinct_keys(self: &Arc<Self>) -> f64 {
        let (mut census, started) = (self.census.lock(), Instant::now());
        if let Some(census) = census.as_ref().filter(|it| it.reuse_until > started) {
            return census.distinct;
        }
        let distinct = self.read_bits().estimated_distinct;
        let took = started.elapsed();
        *census = (took > QUICK_CENSUS).then(|| Census {
            distinct,
            reuse_until: started + took * REUSE_FACTOR,
        });
        distinct
    }

    /// The caller must hold the lock of `census`. Readings that overlapped could keep the filter
    /// frozen for ever.
    fn read_bits(self: &Arc<Self>) -> Stats {
        let state = self.state.read();
        let (waiting, new) = (state.backlog.key_count, state.backlog.new_count);
        let frozen = self.freeze(&state);
        drop(state);
        let mut stats = frozen.stats();
        stats.item_count = stats.item_count.saturating_add(waiting);
        stats.estimated_distinct += new as f64;
        stats
    }
}
