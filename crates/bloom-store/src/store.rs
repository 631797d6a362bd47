//! What a server of one filter asks of it.

use bloom_core::{Digest, Digester, KeyTypes, Stats};
use bloom_strategies::AnyStrategy;

/// A filter that many connections use at once, each from its own thread.
pub trait Store: Sync {
    /// Turns keys into digests. The server applies it to each key as it arrives, so a request is
    /// never held whole.
    fn digester(&self) -> &Digester<AnyStrategy>;

    /// The types of key that the filter holds, which decide a key's [`Spelling`](bloom_core::Spelling).
    fn key_types(&self) -> KeyTypes;

    /// Says of each digest whether it is probably present.
    ///
    /// # Errors
    ///
    /// If the filter cannot be reached.
    fn contains(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal>;

    /// Adds the digests of keys of these `types`, and says of each whether it was new. Clients are
    /// told that their keys are safe as soon as this returns.
    ///
    /// # Errors
    ///
    /// If there is no room for all of them, or the storage fails.
    fn add(&self, digests: &[Digest], types: KeyTypes) -> Result<Vec<bool>, Refusal>;

    /// The filter's size and state.
    ///
    /// # Errors
    ///
    /// If the filter cannot be reached.
    fn stats(&self) -> Result<Stats, Refusal>;
}

/// Why a [`Store`] did not do what it was asked. The text goes to the client.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There is no room for the new keys, or the filter takes none.
    #[error("{0}")]
    Full(String),
    /// The storage failed.
    #[error("{0}")]
    Unavailable(String),
}
