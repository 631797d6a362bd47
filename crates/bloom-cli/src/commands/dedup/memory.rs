//! What `dedup` asks of the filter behind it.

use anyhow::Result;
use bloom_core::Config;
use bloom_input::Keys;

/// What remembers the rows that have been seen.
pub(super) trait Memory: Send + 'static {
    /// What any thread can work out from a batch's keys, such as their digests.
    type Prepared: Send + 'static;

    /// The filter's settings.
    fn config(&self) -> Config;

    fn preparer(&self) -> impl Fn(&Keys<'_>) -> Result<Self::Prepared> + Sync + use<Self>;

    /// Takes note of the next keys, and says of each whether it is new.
    fn note(&mut self, keys: &Keys<'_>, prepared: Self::Prepared) -> Result<Vec<bool>>;

    /// Says of each key whether it has been noted. This changes nothing.
    fn recall(&self, keys: &Keys<'_>, prepared: Self::Prepared) -> Result<Vec<bool>>;

    /// Stores what has been noted, for later runs. The rows have been delivered by then.
    fn save(&mut self) -> Result<()>;

    /// Whether other runs are waiting to hear of what has been noted.
    fn is_awaited(&self) -> bool {
        false
    }
}
