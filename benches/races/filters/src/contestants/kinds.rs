//! Our atomic, scalable, counting and window filters, and their peers.

use bloom_core::{AtomicFilter, CountingFilter, HashStrategy, ScalableFilter, WindowFilter};
use growable_bloom_filter::GrowableBloom;

use super::{Filter, contains_each, insert_each, ours::TWO_THREADS};
use crate::{heat::Calls, keys::RaceKey};

/// Gives each of two threads half of the keys.
fn insert_halves<K: Sync>(keys: &[K], insert: impl Fn(&[K]) + Sync) {
    let (front, back) = keys.split_at(keys.len() / 2);
    TWO_THREADS.join(|| insert(front), || insert(back));
}

fn look_up_halves<K: Sync>(
    keys: &[K],
    answers: &mut [bool],
    find: impl Fn(&[K], &mut [bool]) + Sync,
) {
    let (front, back) = keys.split_at(keys.len() / 2);
    let (first, last) = answers.split_at_mut(front.len());
    TWO_THREADS.join(|| find(front, first), || find(back, last));
}

#[inline(never)]
fn each<K, R>(keys: &[K], mut call: impl FnMut(&K) -> R) {
    for key in keys {
        call(key);
    }
}

#[inline(never)]
fn answer_each<K>(keys: &[K], answers: &mut [bool], mut call: impl FnMut(&K) -> bool) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = call(key);
    }
}

impl<K: RaceKey, S: HashStrategy + Sync> Filter<K> for AtomicFilter<S> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        Self::insert(self, key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains(key)
    }

    fn clear(&mut self) {
        Self::clear(self);
    }

    fn bytes(&self) -> usize {
        self.shape().byte_count() as usize
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::Batch => self.insert_many(keys),
            Calls::BatchesOf(length) => keys.chunks(length).for_each(|keys| self.insert_many(keys)),
            Calls::TwoThreads => insert_halves(keys, |half| self.insert_many(half)),
            Calls::SingleOnTwoThreads => {
                insert_halves(keys, |half| each(half, |key| Self::insert(self, key)));
            }
            _ => insert_each(self, keys),
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::Batch => self.contains_many(keys, answers),
            Calls::BatchesOf(length) => {
                for (keys, answers) in keys.chunks(length).zip(answers.chunks_mut(length)) {
                    self.contains_many(keys, answers);
                }
            }
            Calls::TwoThreads => look_up_halves(keys, answers, |k, a| self.contains_many(k, a)),
            Calls::SingleOnTwoThreads => {
                look_up_halves(keys, answers, |k, a| contains_each(self, k, a));
            }
            _ => contains_each(self, keys, answers),
        }
    }
}

/// With foldhash.
impl<K: RaceKey> Filter<K> for fastbloom::AtomicBloomFilter {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert_hash(key.foldhash());
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains_hash(key.foldhash())
    }

    fn clear(&mut self) {
        Self::clear(self);
    }

    fn bytes(&self) -> usize {
        self.num_bits() / 8
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::SingleOnTwoThreads => {
                insert_halves(keys, |half| {
                    each(half, |key| self.insert_hash(key.foldhash()));
                });
            }
            _ => insert_each(self, keys),
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::SingleOnTwoThreads => {
                look_up_halves(keys, answers, |k, a| contains_each(self, k, a));
            }
            _ => contains_each(self, keys, answers),
        }
    }
}

impl<K: RaceKey, S: HashStrategy> Filter<K> for ScalableFilter<S> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert(key).expect("room to grow");
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains(key)
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn bytes(&self) -> usize {
        self.stats().byte_count as usize
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::Batch => self.insert_many(keys).expect("room to grow"),
            _ => insert_each(self, keys),
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::Batch => self.contains_many(keys, answers),
            _ => contains_each(self, keys, answers),
        }
    }
}

/// With XXH3, its only hash.
impl<K: RaceKey> Filter<K> for GrowableBloom {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert(key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains(key)
    }

    fn clear(&mut self) {
        self.clear();
    }

    /// It shows its bytes only to a serialiser.
    fn bytes(&self) -> usize {
        postcard::experimental::serialized_size(self).expect("a size")
    }
}

impl<K: RaceKey, S: HashStrategy> Filter<K> for CountingFilter<S> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert(key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains(key)
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn bytes(&self) -> usize {
        self.stats().byte_count as usize
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::Batch => self.insert_many(keys),
            _ => insert_each(self, keys),
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::Batch => self.contains_many(keys, answers),
            _ => contains_each(self, keys, answers),
        }
    }

    fn remove_all(&mut self, calls: Calls, keys: &[K], was_there: &mut [bool]) {
        match calls {
            Calls::Batch => self.remove_many(keys, was_there),
            _ => answer_each(keys, was_there, |key| self.remove(key)),
        }
    }
}

/// With foldhash. It must keep repeated fingerprints, or removing one key could lose another.
impl<K: RaceKey> Filter<K> for qfilter::Filter {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert_fingerprint(true, key.foldhash()).expect("room");
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains_fingerprint(key.foldhash())
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn bytes(&self) -> usize {
        self.memory_usage()
    }

    fn remove_all(&mut self, _: Calls, keys: &[K], was_there: &mut [bool]) {
        answer_each(keys, was_there, |key| {
            self.remove_fingerprint(key.foldhash())
        });
    }
}

impl<K: RaceKey, S: HashStrategy> Filter<K> for WindowFilter<S> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.insert(key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.contains(key)
    }

    fn clear(&mut self) {
        self.clear();
    }

    fn bytes(&self) -> usize {
        self.stats().byte_count as usize
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::Batch => self.insert_many(keys),
            _ => insert_each(self, keys),
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::Batch => self.contains_many(keys, answers),
            _ => contains_each(self, keys, answers),
        }
    }
}
