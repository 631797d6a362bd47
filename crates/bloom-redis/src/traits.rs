//! The verbs of `bloom-core`, for code that is generic over the kind of filter.

use bloom_core::{Contains, HashStrategy, Insert, Key};

use crate::RedisFilter;
use crate::error::{Error, Result};

impl<S: HashStrategy> Contains for RedisFilter<S> {
    type Error = Error;

    fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        Self::contains(self, key)
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<()> {
        Self::contains_many(self, keys, answers)
    }
}

impl<S: HashStrategy> Insert for RedisFilter<S> {
    type Error = Error;

    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        Self::insert(self, key)
    }

    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        Self::insert_many(self, keys)
    }

    fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        Self::insert_many_new(self, keys, was_new)
    }
}
