//! The atomic, scalable and counting filters against their peers, and the window filter against
//! our plain one.

use std::time::Duration;

use bloom_core::{
    AtomicFilter, Config, CountingFilter, Error, HashStrategy, ScalableFilter, WindowFilter,
};
use bloom_lanes::Lanes;
use bloom_xxhash::Xxh3;
use growable_bloom_filter::GrowableBloom;

use crate::{
    Options,
    contestants::{
        Entry, Filter,
        ours::{LANES, Setup, XXH3},
    },
    heat::{Calls, Course, Line, Rate, Side},
    keys::{KeySet, RaceKey},
    race::{Field, heats},
    report::{Findings, Goal},
};

const KEYS: &[KeySet] = &[
    KeySet::Words,
    KeySet::FewIntegers,
    KeySet::MoreIntegers,
    KeySet::ManyIntegers,
];
const ONE_THREAD: &[Calls] = &[Calls::Batch, Calls::Single];

pub(super) fn atomic(options: &Options) -> Findings {
    struct Atomic;

    impl Field for Atomic {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let calls = [
                Calls::Batch,
                Calls::Single,
                Calls::TwoThreads,
                Calls::SingleOnTwoThreads,
                SMALL_BATCHES,
            ];
            let peer = move || {
                let builder = fastbloom::AtomicBloomFilter::with_false_pos(course.rate.value());
                builder.seed(&1).expected_items(course.count)
            };
            let config = config(course, 1);
            vec![
                ours(OURS[0], &calls, move || {
                    AtomicFilter::with_config(config, Lanes::default())
                }),
                ours(OURS[1], &calls, move || {
                    AtomicFilter::with_config(config, Xxh3::default())
                }),
                Entry::new(
                    "fastbloom atomic + foldhash",
                    Side::Peer,
                    &[calls[1], calls[3]],
                    peer,
                ),
            ]
        }
    }

    const SMALL_BATCHES: Calls = Calls::BatchesOf(1000);
    const OURS: &[&str] = &["Lanes atomic", "Xxh3 atomic"];
    let goals = [
        batches("Atomic filter, batch", OURS),
        Goal {
            calls: &[SMALL_BATCHES],
            ..batches("Atomic filter, batches of 1,000", OURS)
        },
        singles("Atomic filter, one key", OURS),
        Goal {
            calls: &[Calls::TwoThreads],
            ..batches("Atomic filter, batch, two threads", OURS)
        },
        Goal {
            calls: &[Calls::SingleOnTwoThreads],
            ..singles("Atomic filter, one key, two threads", OURS)
        },
    ];
    race(
        "The atomic filter",
        "Two threads each take half of the keys, and a figure is the time of both over all the \
         keys. Locked instructions bound every insert, except that a batch of a sixth of the \
         capacity or more is gathered in private and merged. They also keep the cache misses of \
         single inserts from overlapping.",
        &Atomic,
        &goals,
        options,
    )
}

pub(super) fn scalable(options: &Options) -> Findings {
    struct Scalable;

    impl Field for Scalable {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let config = config(course, 100);
            let peer = move || GrowableBloom::new(course.rate.value() / 3.0, course.count / 100);
            vec![
                ours(OURS[0], ONE_THREAD, move || {
                    ScalableFilter::with_config(config, Lanes::default())
                }),
                ours(OURS[1], ONE_THREAD, move || {
                    ScalableFilter::with_config(config, Xxh3::default())
                }),
                Entry::new("growable-bloom-filter", Side::Peer, &[Calls::Single], peer),
            ]
        }
    }

    const OURS: &[&str] = &["Lanes scalable", "Xxh3 scalable"];
    let goals = [
        batches("Scalable filter, batch", OURS),
        singles("Scalable filter, one key", OURS),
    ];
    race(
        "The scalable filter",
        "Each filter starts with room for a hundredth of the keys, and inserts pay for its \
         growth, page faults included. The peer hashes with XXH3 and takes no other hash. Its \
         rate is that of its first stage, not of the whole, so it is asked for a third of ours.",
        &Scalable,
        &goals,
        options,
    )
}

pub(super) fn counting(options: &Options) -> Findings {
    struct Counting;

    impl Field for Counting {
        const REMOVES: bool = true;

        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let config = config(course, 1);
            let peer = move || {
                qfilter::Filter::new(course.count as u64, course.rate.value()).expect("a filter")
            };
            vec![
                ours(OURS[0], ONE_THREAD, move || {
                    CountingFilter::with_config(config, Lanes::default())
                }),
                ours(OURS[1], ONE_THREAD, move || {
                    CountingFilter::with_config(config, Xxh3::default())
                }),
                Entry::new("qfilter + foldhash", Side::Peer, &[Calls::Single], peer),
            ]
        }
    }

    const OURS: &[&str] = &["Lanes counting", "Xxh3 counting"];
    let goals = [
        batches("Counting filter, batch", OURS),
        singles("Counting filter, one key", OURS),
    ];
    race(
        "The counting filter",
        "`qfilter` is a quotient filter, and needs far less memory than counters do. Its size \
         is a power of two, and it is faster the emptier that leaves it.",
        &Counting,
        &goals,
        options,
    )
}

pub(super) fn window(options: &Options) -> Findings {
    struct Window;

    impl Field for Window {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let config = config(course, 1);
            let on_the_clock = move || WindowFilter::with_config(config, DAY, Lanes::default());
            let mut entries = vec![
                ours(OURS[0], ONE_THREAD, move || {
                    at_a_given_time(config, Lanes::default())
                }),
                ours(OURS[1], ONE_THREAD, move || {
                    at_a_given_time(config, Xxh3::default())
                }),
                ours("Lanes window, system clock", &[Calls::Single], on_the_clock),
            ];
            entries.extend(Setup::new(course, ONE_THREAD).entries(""));
            entries
        }
    }

    fn at_a_given_time<S: HashStrategy>(
        config: Config,
        strategy: S,
    ) -> Result<WindowFilter<S>, Error> {
        let mut filter = WindowFilter::with_config(config, DAY, strategy)?;
        filter.set_time(DAY)?;
        Ok(filter)
    }

    const DAY: Duration = Duration::from_secs(86_400);
    const OURS: &[&str] = &["Lanes window", "Xxh3 window"];
    let goal = Goal {
        target: 0.25,
        rival: |ours, rival| {
            [LANES, XXH3]
                .iter()
                .any(|&plain| ours.name.starts_with(plain) && rival.is(plain, ours.calls))
        },
        ..batches("Window filter against our plain one, batch", OURS)
    };
    race(
        "The window filter",
        "It has no peer, so our plain filter stands beside it. The caller supplies the time, \
         except in the line that reads the system clock for each key.",
        &Window,
        &[goal],
        options,
    )
}

fn race(
    title: &str,
    note: &str,
    field: &impl Field,
    goals: &[Goal],
    options: &Options,
) -> Findings {
    let mut findings = Findings::new(title, &heats(field, KEYS, &[Rate::Usual], options), goals);
    if let Some((heading, tables)) = findings.details.split_once("\n\n") {
        findings.details = format!("{heading}\n\n{note}\n{tables}");
    }
    findings
}

/// For one in `share` of the course's keys.
fn config(course: Course, share: usize) -> Config {
    Config::new((course.count / share) as u64, course.rate.value())
}

fn ours<K, F: Filter<K> + 'static>(
    name: &str,
    calls: &[Calls],
    build: impl FnOnce() -> Result<F, Error> + 'static,
) -> Entry<K> {
    Entry::new(name, Side::Ours, calls, || build().expect("a filter"))
}

fn batches(work: &'static str, ours: &'static [&'static str]) -> Goal {
    Goal {
        work,
        target: 2.0,
        stretch: "",
        keys: KEYS,
        rate: Rate::Usual,
        ours,
        calls: &[Calls::Batch],
        rival: is_a_peer_on_as_many_threads,
    }
}

fn singles(work: &'static str, ours: &'static [&'static str]) -> Goal {
    Goal {
        target: 1.0,
        calls: &[Calls::Single],
        ..batches(work, ours)
    }
}

fn is_a_peer_on_as_many_threads(ours: &Line, rival: &Line) -> bool {
    let is_shared =
        |line: &Line| matches!(line.calls, Calls::TwoThreads | Calls::SingleOnTwoThreads);
    rival.side == Side::Peer && is_shared(ours) == is_shared(rival)
}
