//! Inserting through `&mut self`.

use alloc::vec::Vec;
use core::convert::Infallible;

use super::backend::{Update, assert_one_answer_each, drive};
use super::generic::Filter;
use super::traits::Insert;
use crate::engine::BLOCK;
use crate::hash::HashStrategy;
use crate::key::{Key, KeyTypes};

impl<S: HashStrategy, B: Update<Error = Infallible>> Filter<S, B> {
    /// Adds `key`. Returns `true` if it was certainly not there, `false` if it probably was.
    #[inline(always)]
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        let Ok(was_new) = Insert::insert(self, key);
        was_new
    }

    /// Adds every key, faster than a loop of [`insert`](Self::insert). For an iterator, use
    /// [`Extend`].
    #[inline(always)]
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        let Ok(()) = Insert::insert_many(self, keys);
    }

    /// Adds every key, and sets `was_new[i]` to what a loop of [`insert`](Self::insert) would have
    /// returned for `keys[i]`: of a key that is repeated, only the first is new.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    #[inline(always)]
    #[track_caller]
    pub fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) {
        let Ok(()) = Insert::insert_many_new(self, keys, was_new);
    }
}

impl<S: HashStrategy, B: Update> Filter<S, B> {
    /// Removes every key, and leaves the filter as it was made.
    pub fn clear(&mut self) {
        self.backend.clear();
        self.key_types = KeyTypes::default();
    }

    #[inline(always)]
    fn insert_slice<const ANSWERS: bool, K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), B::Error> {
        self.key_types.add_all(keys);
        let few = self.backend.short_batch();
        drive(
            (&self.digester, &mut self.backend, few),
            (keys, was_new),
            #[inline(always)]
            |backend, simd, digest| backend.insert(simd, digest),
            |backend, keys, was_new| backend.insert_many::<ANSWERS>(keys.simd(), keys, was_new),
        )
    }
}

impl<S: HashStrategy, B: Update> Insert for Filter<S, B> {
    type Error = B::Error;

    #[inline(always)]
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, B::Error> {
        self.key_types.add(key);
        let digest = self.digest(key);
        self.backend.insert(self.digester.simd, digest)
    }

    #[inline(always)]
    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), B::Error> {
        self.insert_slice::<false, K>(keys, &mut [])
    }

    #[inline(always)]
    #[track_caller]
    fn insert_many_new<K: Key>(
        &mut self,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), B::Error> {
        assert_one_answer_each(keys, was_new);
        // A backend that can fail may stop short, and the keys that it did not reach were not added.
        if B::CAN_FAIL {
            was_new.fill(false);
        }
        self.insert_slice::<true, K>(keys, was_new)
    }
}

impl<S: HashStrategy, B: Update<Error = Infallible>, K: Key> Extend<K> for Filter<S, B> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        in_blocks(keys, |block| self.insert_many(block));
    }
}

/// Hands `keys` to `batch` a [`BLOCK`] at a time. If the iterator panics, the keys that it has
/// yielded are still handed over.
pub(super) fn in_blocks<K>(keys: impl IntoIterator<Item = K>, batch: impl FnMut(&[K])) {
    struct Pending<K, F: FnMut(&[K])>(Vec<K>, F);

    impl<K, F: FnMut(&[K])> Drop for Pending<K, F> {
        fn drop(&mut self) {
            (self.1)(&self.0);
        }
    }

    let (mut keys, mut pending) = (keys.into_iter(), Pending(Vec::new(), batch));
    loop {
        pending.0.extend(keys.by_ref().take(BLOCK));
        if pending.0.len() < BLOCK {
            return;
        }
        // Taken out, so that a panic in `batch` does not lead to a second call.
        let mut block = core::mem::take(&mut pending.0);
        (pending.1)(&block);
        block.clear();
        pending.0 = block;
    }
}
