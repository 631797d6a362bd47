//! Who races whom. Only the plain filter races with every strategy, which keeps the build short.

use std::{hint::black_box, time::Duration};

use bloom_core::{
    AtomicFilter, BloomFilter, Config, CountingFilter, HashStrategy, Layout, ScalableFilter,
    WindowFilter,
};
use bloom_rapidhash::Rapidhash;
use bloom_rounds::Rounds;
use bloom_strategies::AnyStrategy;
use bloom_xxhash::Xxh3;

use super::{
    boost,
    heat::{Calls, Entry, Size},
    keys::{RaceKey, Visit},
    ours::{NotingNew, OnTwoThreads},
    peers,
};

/// Starts the name of a filter that was made with `Config::fast`.
pub(super) const FAST: &str = "fast()";

const BOTH: &[Calls] = &[Calls::Batch, Calls::Single];
const BATCH: &[Calls] = &[Calls::Batch];
const DAY: Duration = Duration::from_secs(86_400);

/// The contestants of a heat, with the rate that they are sized for.
pub(super) struct Field<K> {
    pub(super) name: &'static str,
    pub(super) rate: f64,
    pub(super) entries: fn(Size) -> Vec<Entry<K>>,
}

impl<K> Field<K> {
    fn new(name: &'static str, entries: fn(Size) -> Vec<Entry<K>>) -> Self {
        Self {
            name,
            rate: 0.01,
            entries,
        }
    }
}

/// The fields that race on every common set of keys.
pub(super) fn headline<K: RaceKey>() -> Vec<Field<K>> {
    vec![
        Field::new("plain", plain),
        Field {
            rate: 1e-4,
            ..Field::new("1e-4", low_rate)
        },
        Field::new("atomic", atomic),
        Field::new("threads", threads),
        Field::new("lines", lines),
    ]
}

/// Those, and the ones that would take minutes on a huge filter.
pub(super) fn all<K: RaceKey>() -> Vec<Field<K>> {
    let mut fields = headline();
    fields.extend([
        Field::new("classic", classic),
        Field::new("scalable", scalable),
        Field::new("counting", counting),
        Field::new("window", window),
        Field::new("by-name", by_name),
        Field::new("short", short_batches),
    ]);
    fields
}

pub(super) fn ignoring_case() -> Field<&'static str> {
    Field::new("ignore-case", |size| {
        let ignoring = config(size).ignore_case();
        vec![
            xxh3("Xxh3 ignoring case", BOTH, ignoring),
            xxh3("Xxh3", BOTH, config(size)),
        ]
    })
}

pub(super) fn structs() -> Field<Visit> {
    Field::new("derived", |size| {
        vec![
            xxh3("Xxh3", BOTH, config(size)),
            peers::sbbf(size),
            peers::fastbloom(size),
        ]
    })
}

fn plain<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let mut entries = every_strategy(BOTH, config(size));
    entries.extend(boost::entries(size));
    entries.extend([peers::sbbf(size), peers::fastbloom(size)]);
    entries
}

fn low_rate<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let mut entries = every_strategy(BOTH, config(size));
    let fast = config(size).fast();
    entries.extend([
        xxh3(&format!("{FAST} Xxh3"), BATCH, fast),
        with_strategy(&format!("{FAST} Rounds"), BATCH, fast, Rounds::default()),
    ]);
    entries.extend(boost::entries(size));
    entries.extend([peers::sbbf(size), peers::fastbloom_with_foldhash(size)]);
    entries
}

fn atomic<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let build = move || AtomicFilter::with_config(config(size), Xxh3::default());
    vec![
        Entry::ours("Xxh3", BOTH, build),
        peers::atomic_fastbloom(size),
    ]
}

fn threads<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let noting_new = |name, is_parallel| {
        let build = move || BloomFilter::with_config(config(size), Xxh3::default());
        Entry::ours(name, BATCH, move || {
            Ok(NotingNew::new(build()?, is_parallel, size))
        })
    };
    vec![
        on_two_threads(BATCH, size),
        xxh3("Xxh3", BATCH, config(size)),
        noting_new("Noting new keys on two threads", true),
        noting_new("Noting new keys on one thread", false),
    ]
}

fn on_two_threads<K: RaceKey>(calls: &'static [Calls], size: Size) -> Entry<K> {
    let build = move || BloomFilter::with_config(config(size), Xxh3::default()).map(OnTwoThreads);
    Entry::ours("Xxh3 on two threads", calls, build)
}

/// The layout of the first release, which its files keep.
fn lines<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let config = config(size).layout(Layout::Lines);
    vec![xxh3("Xxh3", BOTH, config), peers::sbbf(size)]
}

fn classic<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let config = Config::classic(size.count as u64, size.rate);
    vec![
        xxh3("Xxh3", BOTH, config),
        peers::fastbloom_with_foldhash(size),
    ]
}

/// Each starts with room for a hundredth of the keys, and inserts pay for its growth.
fn scalable<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let first = Size {
        count: size.count / 100,
        ..size
    };
    let build = move || ScalableFilter::with_config(config(first), Xxh3::default());
    vec![Entry::ours("Xxh3", BOTH, build), peers::growable(first)]
}

fn counting<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let build = move || CountingFilter::with_config(config(size), Xxh3::default());
    vec![Entry::ours("Xxh3", BOTH, build), peers::quotient(size)]
}

/// It has no peer, so our plain filter stands beside it. Its single calls read the clock.
fn window<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let build = move || WindowFilter::with_config(config(size), DAY, Xxh3::default());
    vec![
        Entry::ours("Xxh3 window", BOTH, build),
        xxh3("Xxh3", BOTH, config(size)),
    ]
}

fn by_name<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let strategy = AnyStrategy::new(black_box("xxh3"), 0).expect("a listed strategy");
    let named = with_strategy("Xxh3 by name", BOTH, config(size), strategy);
    vec![named, xxh3("Xxh3", BOTH, config(size))]
}

fn short_batches<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    use Calls::{BatchesOf, Single};
    let calls = &[
        BatchesOf(2_000),
        BatchesOf(64),
        BatchesOf(23),
        BatchesOf(16),
        BatchesOf(4),
        BatchesOf(1),
        Single,
    ];
    vec![
        xxh3("Xxh3", calls, config(size)),
        on_two_threads(&[BatchesOf(2_000)], size),
    ]
}

fn every_strategy<K: RaceKey>(calls: &'static [Calls], config: Config) -> Vec<Entry<K>> {
    vec![
        xxh3("Xxh3", calls, config),
        with_strategy("Rounds", calls, config, Rounds::default()),
        with_strategy("Rapidhash", calls, config, Rapidhash::default()),
    ]
}

fn xxh3<K: RaceKey>(name: &str, calls: &'static [Calls], config: Config) -> Entry<K> {
    with_strategy(name, calls, config, Xxh3::default())
}

fn with_strategy<K: RaceKey>(
    name: &str,
    calls: &'static [Calls],
    config: Config,
    strategy: impl HashStrategy + 'static,
) -> Entry<K> {
    Entry::ours(name, calls, move || {
        BloomFilter::with_config(config, strategy)
    })
}

fn config(size: Size) -> Config {
    Config::new(size.count as u64, size.rate)
}
