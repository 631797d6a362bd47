//! Adding, removing and merging keys, for the kinds that can.

use bloom_core::file::Kind;
use bloom_core::{CountingFilter, Error, Insert, Key, Merge, Remove};

use super::kinds::{AnyFilter, unsupported};
use crate::AnyStrategy;

/// Evaluates an insert on whichever filter is inside. A scalable filter may refuse it, and a static
/// one always does.
macro_rules! try_inside {
    ($any:expr, $filter:ident => $call:expr) => {
        match $any {
            AnyFilter::Plain($filter) => Ok($call),
            AnyFilter::Scalable($filter) => $call,
            AnyFilter::Counting($filter) => Ok($call),
            AnyFilter::Window($filter) => Ok($call),
            AnyFilter::Static(_) => unsupported(UNCHANGING),
        }
    };
}

const UNCHANGING: &str = "a static filter cannot be changed, since all its bits were worked out \
                          together: build a new one from all the keys";

impl AnyFilter {
    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    ///
    /// # Errors
    ///
    /// If a scalable filter cannot grow, or the filter is static.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        try_inside!(self, filter => filter.insert(key))
    }

    /// Adds every key.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert). Just the keys before the one that failed have been added.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        try_inside!(self, filter => filter.insert_many(keys))
    }

    /// Adds every key, and sets `was_new[i]` to what [`insert`](Self::insert) says of `keys[i]`.
    ///
    /// # Errors
    ///
    /// As for [`insert_many`](Self::insert_many).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), Error> {
        try_inside!(self, filter => filter.insert_many_new(keys, was_new))
    }

    /// Adds every key, even if a scalable filter cannot grow and so passes its rate. This is for
    /// keys that must not be lost, as when a log is replayed.
    ///
    /// # Errors
    ///
    /// If the filter is static.
    pub fn force_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        match self {
            Self::Scalable(filter) => filter.force_many(keys),
            other => other.insert_many(keys)?,
        }
        Ok(())
    }

    /// Undoes one insert of `key`, and says whether it was probably there. Removing a key that was
    /// never inserted can lose others.
    ///
    /// # Errors
    ///
    /// Unless this is a counting filter.
    pub fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.counting().map(|filter| filter.remove(key))
    }

    /// Removes every key, and sets `was_there[i]` to what [`remove`](Self::remove) says of `keys[i]`.
    ///
    /// # Errors
    ///
    /// Unless this is a counting filter.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) -> Result<(), Error> {
        self.counting()
            .map(|filter| filter.remove_many(keys, was_there))
    }

    /// Removes every key.
    ///
    /// # Errors
    ///
    /// If this kind of filter cannot be changed.
    pub fn clear(&mut self) -> Result<(), Error> {
        match self {
            Self::Plain(filter) => filter.clear(),
            Self::Scalable(filter) => filter.clear(),
            Self::Counting(filter) => filter.clear(),
            Self::Window(filter) => filter.clear(),
            Self::Static(_) => return unsupported(UNCHANGING),
        }
        Ok(())
    }

    /// Adds the keys of `other`.
    ///
    /// # Errors
    ///
    /// Unless the two are of one kind that merges, with the same shape, strategy and key rules.
    /// Nothing is then changed.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.ensure_combinable(other)?;
        match (self, other) {
            (Self::Plain(ours), Self::Plain(theirs)) => ours.merge(theirs),
            (Self::Scalable(ours), Self::Scalable(theirs)) => ours.merge(theirs),
            (Self::Counting(ours), Self::Counting(theirs)) => ours.merge(theirs),
            _ => unsupported("window filters do not merge, since their keys differ in age"),
        }
    }

    /// Keeps the bits that `other` has too, so every key of both stays present.
    ///
    /// # Errors
    ///
    /// Unless both are plain filters that could [`merge`](Self::merge).
    pub fn intersect(&mut self, other: &Self) -> Result<(), Error> {
        self.ensure_combinable(other)?;
        match (self, other) {
            (Self::Plain(ours), Self::Plain(theirs)) => ours.intersect(theirs),
            _ => unsupported("only plain filters can be intersected"),
        }
    }

    /// Allocates now what `new_keys` more distinct keys need, so that inserting them cannot fail.
    ///
    /// # Errors
    ///
    /// If a scalable filter cannot grow that far, or the filter is static.
    pub fn reserve(&mut self, new_keys: u64) -> Result<(), Error> {
        match self {
            Self::Scalable(filter) => filter.reserve(new_keys),
            Self::Static(_) => unsupported(UNCHANGING),
            _ => Ok(()),
        }
    }

    /// The memory that [`reserve`](Self::reserve) would allocate.
    ///
    /// # Errors
    ///
    /// If the keys are too many for a scalable filter's rate, or the filter is static.
    pub fn growth_bytes(&self, new_keys: u64) -> Result<u64, Error> {
        match self {
            Self::Scalable(filter) => filter.growth_bytes(new_keys),
            Self::Static(_) => unsupported(UNCHANGING),
            _ => Ok(0),
        }
    }

    fn counting(&mut self) -> Result<&mut CountingFilter<AnyStrategy>, Error> {
        match self {
            Self::Counting(filter) => Ok(filter),
            _ => unsupported("only a counting filter can remove keys"),
        }
    }

    fn ensure_combinable(&self, other: &Self) -> Result<(), Error> {
        if [self.kind(), other.kind()].contains(&Kind::Static) {
            return unsupported(
                "a static filter cannot be combined with another, since all its bits \
                 were worked out together: build a new one from the keys of both",
            );
        }
        match [self, other].map(|filter| filter.kind().to_string()) {
            [ours, theirs] if ours == theirs => Ok(()),
            [ours, theirs] => Err(Error::Mismatch {
                what: "kind",
                ours,
                theirs,
            }),
        }
    }
}

impl Insert for AnyFilter {
    type Error = Error;

    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.insert(key)
    }

    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.insert_many(keys)
    }

    fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<(), Error> {
        self.insert_many_new(keys, was_new)
    }
}

impl Remove for AnyFilter {
    type Error = Error;

    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        self.remove(key)
    }

    fn remove_many<K: Key>(&mut self, keys: &[K], was_there: &mut [bool]) -> Result<(), Error> {
        self.remove_many(keys, was_there)
    }
}

impl Merge for AnyFilter {
    type Error = Error;

    fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.merge(other)
    }
}
