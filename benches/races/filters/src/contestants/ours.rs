//! Our plain filter.

use std::sync::LazyLock;

use bloom_core::{BloomFilter, Config, HashStrategy, Simd};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Entry, Filter, contains_each, insert_each};
use crate::{
    heat::{Calls, Course, Side},
    keys::RaceKey,
};

pub(crate) const LANES: &str = "Lanes";
pub(crate) const XXH3: &str = "Xxh3";
pub(crate) const STRATEGIES: &[&str] = &[LANES, XXH3];

pub(super) static TWO_THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    // A turn is over before the scheduler would move two threads that woke on one core apart.
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    let pin = move |thread: usize| {
        if let Some(&core) = cores.get(thread) {
            core_affinity::set_for_current(core);
        }
    };
    let pool = ThreadPoolBuilder::new()
        .num_threads(2)
        .start_handler(pin)
        .build();
    pool.expect("two more threads")
});

/// Everything about one of our filters but its strategy.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) config: Config,
    pub(crate) simd: Simd,
    pub(crate) calls: Vec<Calls>,
}

impl Setup {
    /// What a user gets by default.
    pub(crate) fn new(course: Course, calls: &[Calls]) -> Self {
        Self {
            config: Config::new(course.count as u64, course.rate.value()),
            simd: Simd::detect(),
            calls: calls.into(),
        }
    }

    /// An entry for each of [`STRATEGIES`], named by it and `suffix`.
    pub(crate) fn entries<K: RaceKey>(&self, suffix: &str) -> [Entry<K>; 2] {
        [
            self.entry(
                format!("{LANES}{suffix}"),
                bloom_lanes::Lanes::default().with_simd(self.simd),
            ),
            self.entry(format!("{XXH3}{suffix}"), bloom_xxhash::Xxh3::default()),
        ]
    }

    pub(crate) fn entry<K: RaceKey>(
        &self,
        name: String,
        strategy: impl HashStrategy + Send + Sync + 'static,
    ) -> Entry<K> {
        let Self {
            config,
            simd,
            calls,
        } = self.clone();
        Entry::new(name, Side::Ours, &calls, move || {
            let mut filter = BloomFilter::with_config(config, strategy).expect("a filter");
            filter.set_simd(simd);
            Ours(filter)
        })
    }
}

struct Ours<S>(BloomFilter<S>);

impl<K: RaceKey, S: HashStrategy + Send + Sync> Filter<K> for Ours<S> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.0.insert(key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.0.contains(key)
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn bytes(&self) -> usize {
        self.0.bits().len()
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        match calls {
            Calls::SingleOnTwoThreads => panic!("a plain filter is not shared"),
            Calls::Single => insert_each(self, keys),
            Calls::Batch => self.0.insert_many(keys),
            Calls::TwoThreads => TWO_THREADS.install(|| self.0.par_insert_many(keys)),
            Calls::BatchesOf(length) => {
                for group in keys.chunks(length) {
                    self.0.insert_many(group);
                }
            }
            Calls::LoopsOf(length) => {
                for group in keys.chunks(length) {
                    for key in group {
                        self.0.insert(key);
                    }
                }
            }
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        match calls {
            Calls::SingleOnTwoThreads => panic!("a plain filter is not shared"),
            Calls::Single => contains_each(self, keys, answers),
            Calls::Batch => self.0.contains_many(keys, answers),
            Calls::TwoThreads => TWO_THREADS.install(|| self.0.par_contains_many(keys, answers)),
            Calls::BatchesOf(length) => {
                for (group, answers) in keys.chunks(length).zip(answers.chunks_mut(length)) {
                    self.0.contains_many(group, answers);
                }
            }
            Calls::LoopsOf(length) => {
                for (group, answers) in keys.chunks(length).zip(answers.chunks_mut(length)) {
                    for (key, answer) in group.iter().zip(answers) {
                        *answer = self.0.contains(key);
                    }
                }
            }
        }
    }
}
