//! The verbs as traits, for code that is generic over the kind of filter.
//!
//! Every call here returns a `Result`, since a filter in a file or on a server can fail. For one in
//! memory the error is mostly [`Infallible`](core::convert::Infallible), and costs nothing.

use alloc::{vec, vec::Vec};
use core::error::Error;

use crate::key::Key;

/// A filter that can be asked for keys.
///
/// ```
/// use bloom_core::{BloomFilter, Contains};
/// use bloom_xxhash::Xxh3;
///
/// fn can_skip<F: Contains>(segment: &F, key: &str) -> Result<bool, F::Error> {
///     Ok(!segment.contains(key)?)
/// }
///
/// assert!(can_skip(&BloomFilter::new(100, 0.01, Xxh3::default())?, "alice")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Contains {
    /// Why a lookup can fail.
    type Error: Error + Send + Sync + 'static;

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    ///
    /// # Errors
    ///
    /// If the filter's storage cannot be read.
    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Self::Error>;

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains).
    ///
    /// # Errors
    ///
    /// As for `contains`. No answer then means anything.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), Self::Error>;

    /// The answers of [`contains_many`](Self::contains_many), in a new vector.
    ///
    /// # Errors
    ///
    /// As for `contains`.
    fn contains_each<K: Key>(&self, keys: &[K]) -> Result<Vec<bool>, Self::Error> {
        let mut answers = vec![false; keys.len()];
        self.contains_many(keys, &mut answers).map(|()| answers)
    }
}

/// A filter that takes keys.
pub trait Insert {
    /// Why an insert can fail.
    type Error: Error + Send + Sync + 'static;

    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    ///
    /// # Errors
    ///
    /// If the filter cannot make room for it, or its storage cannot be written.
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Self::Error>;

    /// Adds every key.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert). Some of the keys may have been added.
    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Self::Error>;

    /// Adds every key, and sets `was_new[i]` to what [`insert`](Self::insert) would say of `keys[i]`.
    ///
    /// # Errors
    ///
    /// As for [`insert_many`](Self::insert_many).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Self::Error>;
}

/// A filter that gives keys up. Removing a key that was never inserted can lose others.
pub trait Remove {
    /// Why a removal can fail.
    type Error: Error + Send + Sync + 'static;

    /// Undoes one insert of `key`. Returns `false`, and changes nothing, if it is certainly absent.
    ///
    /// # Errors
    ///
    /// If the kind of filter, chosen at run time, cannot remove keys.
    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Self::Error>;

    /// Removes every key, and sets `was_there[i]` to what [`remove`](Self::remove) would say of
    /// `keys[i]`.
    ///
    /// # Errors
    ///
    /// As for `remove`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn remove_many<K: Key>(
        &mut self,
        keys: &[K],
        was_there: &mut [bool],
    ) -> Result<(), Self::Error>;
}

/// A filter that can take in the keys of another.
pub trait Merge<Other = Self> {
    /// Why a merge can fail.
    type Error: Error + Send + Sync + 'static;

    /// Adds the keys of `other`.
    ///
    /// # Errors
    ///
    /// Unless the two have the same shape, strategy and key rules. Nothing is then changed.
    fn merge(&mut self, other: &Other) -> Result<(), Self::Error>;
}
