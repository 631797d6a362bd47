//! The filters that race, behind one trait.

#[cfg(boost)]
pub(crate) mod boost;
mod kinds;
pub(crate) mod ours;
pub(crate) mod peers;

/// Stands in when the build was not pointed to Boost's headers.
#[cfg(not(boost))]
pub(crate) mod boost {
    pub(crate) fn entries<K>(_: crate::heat::Course) -> Vec<super::Entry<K>> {
        Vec::new()
    }

    pub(crate) fn version() -> Option<String> {
        None
    }
}

use crate::heat::{Calls, Side};

/// A filter in the race. The harness makes one virtual call for a whole list of keys; mark
/// `insert` and `contains` `#[inline(always)]`, so that the loop is what a user would write.
pub(crate) trait Filter<K> {
    fn insert(&mut self, key: &K);

    fn contains(&self, key: &K) -> bool;

    /// Empties the filter by writing to all of its memory.
    fn clear(&mut self);

    fn bytes(&self) -> usize;

    /// Override it for a filter that takes other calls than [`Calls::Single`].
    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        assert_eq!(calls, Calls::Single);
        insert_each(self, keys);
    }

    /// Override it for a filter that takes other calls than [`Calls::Single`].
    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        assert_eq!(calls, Calls::Single);
        contains_each(self, keys, answers);
    }

    /// Override it for the contestants of a field that [removes](crate::race::Field::REMOVES).
    fn remove_all(&mut self, _: Calls, _keys: &[K], _was_there: &mut [bool]) {
        panic!("this filter cannot remove keys");
    }
}

/// The one loop that inserts key by key. It is a function of its own for every contestant.
#[inline(never)]
fn insert_each<K>(filter: &mut (impl Filter<K> + ?Sized), keys: &[K]) {
    for key in keys {
        filter.insert(key);
    }
}

/// The one loop that looks up key by key. It is a function of its own for every contestant.
#[inline(never)]
fn contains_each<K>(filter: &(impl Filter<K> + ?Sized), keys: &[K], answers: &mut [bool]) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = filter.contains(key);
    }
}

/// A filter that is built only if it is going to race, and the ways in which it is called.
pub(crate) struct Entry<K> {
    pub(crate) name: String,
    pub(crate) side: Side,
    pub(crate) calls: Vec<Calls>,
    pub(crate) build: Box<dyn FnOnce() -> Box<dyn Filter<K>>>,
}

impl<K> Entry<K> {
    pub(crate) fn new<F: Filter<K> + 'static>(
        name: impl Into<String>,
        side: Side,
        calls: &[Calls],
        build: impl FnOnce() -> F + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            side,
            calls: calls.into(),
            build: Box::new(|| Box::new(build())),
        }
    }
}
