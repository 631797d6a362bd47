//! The key sets, and the lists of keys that are inserted and looked up.

use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash, Hasher},
};

use bench_kit::keys::{integers, shuffle, urls, words};
use clap::ValueEnum;
use foldhash::fast::FixedState;
use serde::Serialize;
use twox_hash::XxHash3_64;

/// Enough to touch some 60 MB of a huge filter, and so push the last turn's lines out of cache.
const MOST_QUERIES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
pub(crate) enum KeySet {
    Words,
    #[value(name = "scattered")]
    ScatteredWords,
    Urls,
    #[value(name = "100k")]
    FewIntegers,
    #[value(name = "4m")]
    MoreIntegers,
    /// For filters whose peers take minutes to fill with 200 million. Being a quarter of that, it
    /// leaves a filter whose size is a power of two just as full.
    #[value(name = "50m")]
    ManyIntegers,
    #[value(name = "200m")]
    MostIntegers,
}

impl KeySet {
    /// Those on which plain filters race.
    pub(crate) const PLAIN: &[Self] = &[
        Self::Words,
        Self::ScatteredWords,
        Self::Urls,
        Self::FewIntegers,
        Self::MoreIntegers,
        Self::MostIntegers,
    ];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Words => "words",
            Self::ScatteredWords => "scattered words",
            Self::Urls => "URLs",
            _ => "`u64`",
        }
    }

    pub(crate) fn rounds(self) -> usize {
        match self {
            Self::ManyIntegers | Self::MostIntegers => 5,
            Self::MoreIntegers => 7,
            _ => 21,
        }
    }

    /// Whether the filter outgrows every cache, and takes too long to fill more than once.
    pub(crate) fn is_huge(self) -> bool {
        matches!(self, Self::ManyIntegers | Self::MostIntegers)
    }

    pub(crate) fn generate(self, quick: bool) -> AnyKeys {
        let scaled = |count: usize| if quick { count.isqrt() * 20 } else { count };
        let numbers = |count| {
            let count = scaled(count);
            let absent = integers(count.min(MOST_QUERIES), 2);
            AnyKeys::Integers(Keys::new(integers(count, 1), absent))
        };
        let halves = |mut all: Vec<&'static str>| {
            shuffle(&mut all, 1);
            all.truncate(scaled(all.len()));
            let absent = all.split_off(all.len() / 2);
            Keys::new(all, absent)
        };
        match self {
            Self::Words => AnyKeys::Text(halves(distinct_words()).packed()),
            Self::ScatteredWords => AnyKeys::Text(halves(distinct_words())),
            Self::Urls => AnyKeys::Text(halves(pack(urls(200_000, 1))).packed()),
            Self::FewIntegers => numbers(100_000),
            Self::MoreIntegers => numbers(4_000_000),
            Self::ManyIntegers => numbers(50_000_000),
            Self::MostIntegers => numbers(200_000_000),
        }
    }
}

/// ASCII words that differ in more than case, so that absent ones stay so under `ignore_case`.
fn distinct_words() -> Vec<&'static str> {
    let mut seen = HashSet::with_hasher(FixedState::default());
    let words = words().iter().copied().filter(|word| word.is_ascii());
    words
        .filter(|word| seen.insert(word.to_ascii_lowercase()))
        .collect()
}

/// Copies texts end to end, as the lines of a file lie, into memory that is never freed.
fn pack(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<&'static str> {
    let mut buffer = String::new();
    for text in texts {
        buffer.extend([text.as_ref(), "\n"]);
    }
    buffer.leak().lines().collect()
}

pub(crate) enum AnyKeys {
    Text(Keys<&'static str>),
    Integers(Keys<u64>),
}

/// What a heat inserts and asks for. Each list has a random order of its own.
pub(crate) struct Keys<K> {
    pub(crate) inserted: Vec<K>,
    pub(crate) hits: Queries<K>,
    pub(crate) misses: Queries<K>,
    pub(crate) mixed: Queries<K>,
}

impl<K: Copy> Keys<K> {
    fn new(inserted: Vec<K>, absent: Vec<K>) -> Self {
        let count = inserted.len().min(absent.len());
        let present = inserted.iter().step_by(inserted.len() / count);
        let queries = |hits, seed| {
            let present = present.clone().take(hits).map(|&key| (key, true));
            let absent = absent.iter().take(count - hits).map(|&key| (key, false));
            let mut pairs: Vec<_> = present.chain(absent).collect();
            shuffle(&mut pairs, seed);
            let (keys, present) = pairs.into_iter().unzip();
            Queries { keys, present }
        };
        Self {
            hits: queries(count, 2),
            misses: queries(0, 3),
            mixed: queries(count / 2, 4),
            inserted,
        }
    }
}

impl Keys<&'static str> {
    fn packed(mut self) -> Self {
        self.inserted = pack(&self.inserted);
        for queries in [&mut self.hits, &mut self.misses, &mut self.mixed] {
            queries.keys = pack(&queries.keys);
        }
        self
    }
}

/// Keys to look up, and for each whether it was inserted.
pub(crate) struct Queries<K> {
    pub(crate) keys: Vec<K>,
    pub(crate) present: Vec<bool>,
}

/// A key that every contestant takes.
pub(crate) trait RaceKey: bloom_core::Key + Hash + Copy + Sync + 'static {
    /// foldhash at its cheapest: the fast variant, a constant seed, and no end mark after text.
    fn foldhash(&self) -> u64;

    fn xxh3(&self) -> u64;

    /// `count` further keys that were never inserted, like the `absent` ones.
    fn strangers(absent: &[Self], count: usize) -> Vec<Self>;
}

impl RaceKey for u64 {
    #[inline(always)]
    fn foldhash(&self) -> u64 {
        FixedState::default().hash_one(self)
    }

    #[inline(always)]
    fn xxh3(&self) -> u64 {
        XxHash3_64::oneshot(&self.to_le_bytes())
    }

    fn strangers(_: &[Self], count: usize) -> Vec<Self> {
        integers(count, 3)
    }
}

impl RaceKey for &'static str {
    #[inline(always)]
    fn foldhash(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(self.as_bytes());
        hasher.finish()
    }

    #[inline(always)]
    fn xxh3(&self) -> u64 {
        XxHash3_64::oneshot(self.as_bytes())
    }

    fn strangers(absent: &[Self], count: usize) -> Vec<Self> {
        let numbered = |i| format!("{}#{}", absent[i % absent.len()], i / absent.len());
        pack((0..count).map(numbered))
    }
}
