//! What `dedup` asks of the filter behind it.

use anyhow::Result;
use bloom_core::Config;
use bloom_input::{Keys, Verdicts};

/// What remembers the rows that have been seen.
pub(super) trait Memory: Send + 'static {
    /// What any thread can work out from a batch's keys, such as their digests.
    type Prepared: Send + 'static;

    /// The filter's settings.
    fn config(&self) -> Config;

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Self::Prepared> + Sync + use<Self>;

    /// Takes note of the next rows, and keeps those that are new.
    fn note(&mut self, keys: &Keys<'_>, prepared: Self::Prepared) -> Result<Verdicts>;

    /// Says of each row whether what has been noted would drop it or cut it. This changes nothing.
    fn recall(&self, keys: &Keys<'_>, prepared: Self::Prepared) -> Result<Vec<bool>>;

    /// Stores what has been noted, for later runs. The rows have been delivered by then.
    fn save(&mut self) -> Result<()>;

    /// Whether other runs are waiting to hear of what has been noted.
    fn is_awaited(&self) -> bool {
        false
    }
}
