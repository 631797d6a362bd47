//! The key sets, and the lists of keys that are inserted and looked up.

use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash, Hasher},
};

use bench_kit::keys::{integers, shuffle, urls, words};
use foldhash::fast::FixedState;

/// Enough to touch some 60 MB of a huge filter, and so push the last turn's lines out of cache.
pub(super) const MOST_QUERIES: usize = 1_000_000;

/// A key that every contestant takes.
pub(super) trait RaceKey: bloom_core::Key + Hash + Copy + Sync + 'static {
    /// foldhash at its cheapest: the fast variant with a constant seed.
    #[inline(always)]
    fn foldhash(&self) -> u64 {
        FixedState::default().hash_one(self)
    }
}

impl RaceKey for u64 {}

impl RaceKey for Visit {}

impl RaceKey for &'static str {
    /// Leaves out the end mark that `Hash` writes after text.
    #[inline(always)]
    fn foldhash(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(self.as_bytes());
        hasher.finish()
    }
}

#[derive(Clone, Copy, Hash, bloom_core::Key)]
pub(super) struct Visit {
    user: u64,
    page: &'static str,
    day: u16,
}

/// What a heat inserts and asks for, each in a random order of its own.
pub(super) struct Keys<K> {
    pub(super) inserted: Vec<K>,
    pub(super) queries: Vec<K>,
    /// For each query, whether it was inserted. Half of them were.
    pub(super) present: Vec<bool>,
}

impl<K: Copy> Keys<K> {
    fn new(inserted: Vec<K>, absent: &[K]) -> Self {
        let half = inserted.len().min(absent.len()) / 2;
        let hits = inserted.iter().step_by(inserted.len() / half);
        let pairs = hits.zip(&absent[..half]);
        let mut queries =
            Vec::from_iter(pairs.flat_map(|(&hit, &miss)| [(hit, true), (miss, false)]));
        shuffle(&mut queries, 2);
        let (queries, present) = queries.into_iter().unzip();
        Self {
            inserted,
            queries,
            present,
        }
    }

    fn from_halves(mut all: Vec<K>, limit: usize) -> Self {
        shuffle(&mut all, 1);
        all.truncate(limit.saturating_mul(2));
        let absent = all.split_off(all.len() / 2);
        Self::new(all, &absent)
    }
}

pub(super) fn numbers(count: usize) -> Keys<u64> {
    Keys::new(integers(count, 1), &integers(count.min(MOST_QUERIES), 2))
}

pub(super) fn english(limit: usize) -> Keys<&'static str> {
    text(distinct_words(), limit)
}

/// The English words, letter by letter in Cyrillic of the same case.
pub(super) fn cyrillic(limit: usize) -> Keys<&'static str> {
    let letter = |latin: char| match latin {
        'a'..='z' => char::from_u32(u32::from(latin) - 0x61 + 0x430),
        'A'..='Z' => char::from_u32(u32::from(latin) - 0x41 + 0x410),
        _ => Some(latin),
    };
    let respell = |word: &str| word.chars().filter_map(letter).collect::<String>();
    text(pack(distinct_words().into_iter().map(respell)), limit)
}

/// The English words, with an accent on every `e`.
pub(super) fn accented(limit: usize) -> Keys<&'static str> {
    let words = distinct_words()
        .into_iter()
        .filter(|word| word.contains('e'));
    text(pack(words.map(|word| word.replace('e', "é"))), limit)
}

pub(super) fn links(limit: usize) -> Keys<&'static str> {
    text(pack(urls(200_000, 1)), limit)
}

pub(super) fn visits(limit: usize) -> Keys<Visit> {
    let users = integers(200_000, 1).into_iter();
    let visit = |(user, page): (u64, &&'static str)| Visit {
        user,
        page,
        day: user as u16 % 366,
    };
    let pages = words()[..1_000].iter().cycle();
    Keys::from_halves(users.zip(pages).map(visit).collect(), limit)
}

fn text(all: Vec<&'static str>, limit: usize) -> Keys<&'static str> {
    let keys = Keys::from_halves(all, limit);
    Keys {
        inserted: pack(keys.inserted),
        queries: pack(keys.queries),
        ..keys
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
