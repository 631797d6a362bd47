//! Changes that are refused if they would take the filter past its rate.

use bloom_core::{Error, Key};

use super::kinds::{AnyFilter, inside};

impl AnyFilter {
    /// Like [`insert`](Self::insert), but a full filter refuses a new key.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and those of `insert`.
    #[inline]
    pub fn try_insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        if self.room(0) == 0 && !self.contains(key) {
            self.ensure_room(1)?;
        }
        self.insert(key)
    }

    /// Like [`insert_many`](Self::insert_many), but adds none of the keys unless all of them fit.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], and those of `insert_many`.
    pub fn try_insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.admit(keys)?;
        self.insert_many(keys)
    }

    /// Like [`merge`](Self::merge), but changes nothing if the result would be full. Unless the item
    /// counts rule that out, the merge is made in a copy.
    ///
    /// # Errors
    ///
    /// [`Error::WouldBeFull`], and those of `merge`.
    pub fn try_merge(&mut self, other: &Self) -> Result<(), Error> {
        if self.room(0) >= other.item_count() {
            return self.merge(other);
        }
        let mut merged = self.try_clone()?;
        merged.merge(other)?;
        merged.ensure_not_full()?;
        *self = merged;
        Ok(())
    }

    /// [`Filter::is_full`](bloom_core::Filter::is_full). It reads the bits only past the capacity, and then seldom.
    pub fn is_full(&self) -> bool {
        inside!(self, filter => filter.is_full())
    }

    /// [`Filter::room`](bloom_core::Filter::room): about how many new keys fit.
    #[inline]
    pub fn room(&self, wanted: u64) -> u64 {
        inside!(self, filter => filter.room(wanted))
    }

    /// Checks that there is [`room`](Self::room) for so many new keys.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    pub fn ensure_room(&self, new_keys: u64) -> Result<(), Error> {
        inside!(self, filter => filter.ensure_room(new_keys))
    }

    /// Checks that there is room to insert all of `keys`. Repeats, and keys that the filter reports
    /// present, need none.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if there is not.
    #[inline]
    pub fn admit<K: Key>(&self, keys: &[K]) -> Result<(), Error> {
        inside!(self, filter => filter.admit(keys))
    }

    /// Checks a filter that was filled or merged without asking for room, as before it is saved.
    ///
    /// # Errors
    ///
    /// [`Error::WouldBeFull`] if it [is full](Self::is_full).
    pub fn ensure_not_full(&self) -> Result<(), Error> {
        inside!(self, filter => filter.ensure_not_full())
    }
}
