//! The refusal to leave a filter full.

use anyhow::{Result, bail};
use bloom_core::Stats;

use crate::store::Location;
use crate::units::show_rate;

/// Fails, and names the capacity that is needed, if `stats` are those of a full filter.
pub(crate) fn ensure_not_full(location: &Location, stats: &Stats) -> Result<()> {
    if let (true, Some(capacity), Some(rate)) = (stats.is_full, stats.capacity, stats.rate) {
        let or_grow = match location {
            Location::File(_) => ", or with --grow",
            Location::Redis(_) => "",
        };
        bail!(
            "{location}: the filter would be full, so nothing was saved. With these keys its rate \
             would be {}, not {}: it has a capacity of {capacity}. Build it with --capacity {} or \
             more{or_grow}",
            show_rate(stats.estimated_rate),
            show_rate(rate),
            needed(stats),
        );
    }
    Ok(())
}

/// The item count is always enough, but counts repeats. The estimate from the bits, with a margin,
/// does not, but says little once nearly all of them are set.
fn needed(stats: &Stats) -> u64 {
    if stats.set_bit_count > stats.bit_count / 10 * 9 {
        return stats.item_count;
    }
    let estimate = stats.estimated_distinct;
    stats
        .item_count
        .min((estimate * 1.05 + 4.0 * estimate.sqrt()).ceil() as u64)
}
