//! Our filters as contestants.

use std::sync::LazyLock;

use bloom_core::{
    AtomicFilter, BloomFilter, CountingFilter, HashStrategy, ScalableFilter, WindowFilter,
};
use bloom_xxhash::Xxh3;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{
    heat::{Calls, Filter, Size, insert_each, look_up_each},
    keys::RaceKey,
};

/// The kinds share their methods' names, and users call those methods directly.
macro_rules! contestant {
    ($($kind:ident),*) => {$(
        impl<K: RaceKey, S: HashStrategy> Filter<K> for $kind<S> {
            fn insert_all(&mut self, calls: Calls, keys: &[K]) {
                let Some(length) = batch_length(calls) else {
                    return insert_each(self, keys, |filter, key| filter.insert(key));
                };
                for keys in keys.chunks(length) {
                    // A failure shows as a lost key.
                    let _ = self.insert_many(keys);
                }
            }

            fn look_up_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
                let Some(length) = batch_length(calls) else {
                    return look_up_each(self, keys, answers, |filter, key| filter.contains(key));
                };
                for (keys, answers) in keys.chunks(length).zip(answers.chunks_mut(length)) {
                    self.contains_many(keys, answers);
                }
            }

            fn reset(&mut self) {
                self.clear();
            }

            fn bytes(&self) -> Option<usize> {
                Some(self.stats().byte_count as usize)
            }
        }
    )*};
}

contestant!(
    BloomFilter,
    AtomicFilter,
    CountingFilter,
    ScalableFilter,
    WindowFilter
);

fn batch_length(calls: Calls) -> Option<usize> {
    match calls {
        Calls::Single => None,
        Calls::Batch => Some(usize::MAX),
        Calls::BatchesOf(length) => Some(length),
    }
}

/// A plain filter whose batches run on two threads.
pub(super) struct OnTwoThreads(pub(super) BloomFilter<Xxh3>);

/// The timing thread is one of the two, so `install` hands no work over, as in a user's own call.
static TWO_THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    // A turn is over before the scheduler would move two threads that woke on one core apart.
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    let pin = move |thread: usize| {
        if let Some(&core) = cores.get(thread) {
            core_affinity::set_for_current(core);
        }
    };
    pin(0);
    let pool = ThreadPoolBuilder::new().num_threads(2).use_current_thread();
    pool.start_handler(pin).build().expect("one more thread")
});

impl<K: RaceKey> Filter<K> for OnTwoThreads {
    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        let batches = keys.chunks(batch_length(calls).unwrap_or(1));
        TWO_THREADS.install(|| batches.for_each(|keys| self.0.par_insert_many(keys)));
    }

    fn look_up_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        let length = batch_length(calls).unwrap_or(1);
        TWO_THREADS.install(|| {
            for (keys, answers) in keys.chunks(length).zip(answers.chunks_mut(length)) {
                self.0.par_contains_many(keys, answers);
            }
        });
    }

    fn reset(&mut self) {
        self.0.clear();
    }

    fn bytes(&self) -> Option<usize> {
        Some(self.0.bits().len())
    }
}

/// A plain filter whose inserts say which keys were new.
pub(super) struct NotingNew {
    filter: BloomFilter<Xxh3>,
    is_parallel: bool,
    was_new: Vec<bool>,
}

impl NotingNew {
    pub(super) fn new(filter: BloomFilter<Xxh3>, is_parallel: bool, size: Size) -> Self {
        Self {
            filter,
            is_parallel,
            was_new: vec![true; size.count],
        }
    }
}

impl<K: RaceKey> Filter<K> for NotingNew {
    fn insert_all(&mut self, _: Calls, keys: &[K]) {
        let was_new = &mut self.was_new[..keys.len()];
        match self.is_parallel {
            true => TWO_THREADS.install(|| self.filter.par_insert_many_new(keys, was_new)),
            false => self.filter.insert_many_new(keys, was_new),
        }
    }

    fn look_up_all(&self, _: Calls, keys: &[K], answers: &mut [bool]) {
        match self.is_parallel {
            true => TWO_THREADS.install(|| self.filter.par_contains_many(keys, answers)),
            false => self.filter.contains_many(keys, answers),
        }
    }

    fn reset(&mut self) {
        self.filter.clear();
    }

    fn bytes(&self) -> Option<usize> {
        Some(self.filter.bits().len())
    }
}
