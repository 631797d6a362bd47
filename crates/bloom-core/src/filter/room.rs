//! Asking a filter for room, for callers that refuse keys rather than pass the rate.

use alloc::vec::Vec;

use super::backend::Lookup;
use super::generic::Filter;
use crate::error::Error;
use crate::hash::HashStrategy;
use crate::key::Key;

impl<S: HashStrategy, B: Lookup> Filter<S, B> {
    /// [`Stats::is_full`](crate::Stats::is_full). It reads the bits only past the capacity, and then
    /// seldom. An atomic filter counts no inserts, so it always reads them.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.room(1) == 0
    }

    /// About how many keys, of those that the filter reports absent, it can take before it is full.
    /// For a filter that grows, or promises no rate, the number is huge.
    ///
    /// The bits are read only if what is known without them is less than `wanted`.
    #[inline]
    pub fn room(&self, wanted: u64) -> u64 {
        self.backend.room(wanted)
    }

    /// Checks that there is [`room`](Self::room) for so many new keys.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    pub fn ensure_room(&self, new_keys: u64) -> Result<(), Error> {
        match self.room(new_keys) {
            room if room >= new_keys => Ok(()),
            room => Err(Error::Full {
                capacity: self.backend.config().capacity().unwrap_or_default(),
                room,
                wanted: new_keys,
            }),
        }
    }

    /// Checks that there is room to insert all of `keys`. Repeats, and keys that the filter reports
    /// present, need none. Under the capacity this costs one comparison.
    ///
    /// ```
    /// # use bloom_core::BloomFilter;
    /// # use bloom_xxhash::Xxh3;
    /// let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
    /// assert!(seen.admit(&[7; 2_000]).is_ok());
    /// assert!(seen.admit(&Vec::from_iter(0..2_000)).is_err());
    /// # Ok::<(), bloom_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    #[inline]
    pub fn admit<K: Key>(&self, keys: &[K]) -> Result<(), Error> {
        if self.room(0) >= keys.len() as u64 {
            return Ok(());
        }
        self.ensure_room(self.count_absent(keys))
    }

    /// Checks a filter that was filled or merged without asking for room, as before it is saved.
    ///
    /// # Errors
    ///
    /// [`Error::WouldBeFull`] if it [is full](Self::is_full).
    pub fn ensure_not_full(&self) -> Result<(), Error> {
        if !self.is_full() {
            return Ok(());
        }
        let stats = self.stats();
        Err(Error::WouldBeFull {
            capacity: stats.capacity.unwrap_or_default(),
            needed: stats.needed_capacity(),
        })
    }

    /// The number of distinct keys among `keys` that the filter reports absent.
    #[cold]
    fn count_absent<K: Key>(&self, keys: &[K]) -> u64 {
        let answered = keys.iter().zip(self.contains_each(keys));
        let absent = answered.filter(|&(_, is_present)| !is_present);
        let mut digests: Vec<u64> = absent.map(|(key, _)| self.digest(key)).collect();
        digests.sort_unstable();
        digests.dedup();
        digests.len() as u64
    }
}
