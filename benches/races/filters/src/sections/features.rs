//! What our own features gain or cost, each against our filter without it.

use std::hint::black_box;

use bench_kit::Table;
use bloom_strategies::AnyStrategy;

use crate::{
    Options,
    contestants::{
        Entry,
        ours::{STRATEGIES, Setup},
    },
    heat::{Calls, Course, Heat, Line, Rate},
    keys::{KeySet, RaceKey},
    race::{Field, heats},
    report::{Comparison, Findings, Goal, ratio},
};

pub(super) fn threads(options: &Options) -> Findings {
    struct Threads;

    impl Field for Threads {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            Setup::new(course, &[Calls::TwoThreads, Calls::Batch])
                .entries("")
                .into()
        }
    }

    let goal = Goal {
        work: "Two threads against one, 200 million `u64`",
        target: 1.7,
        stretch: "",
        keys: &[KeySet::MostIntegers],
        rate: Rate::Usual,
        ours: STRATEGIES,
        calls: &[Calls::TwoThreads],
        rival: |ours, rival| rival.is(&ours.name, Calls::Batch),
    };
    Findings::new("Threads", &race_for(&goal, &Threads, options), &[goal])
}

pub(super) fn ignore_case(options: &Options) -> Findings {
    struct IgnoringCase;

    impl Field for IgnoringCase {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let exact = Setup::new(course, &[Calls::Batch, Calls::Single]);
            let mut folding = exact.clone();
            folding.config = folding.config.ignore_case();
            let entries = [exact.entries(""), folding.entries(" ignoring case")];
            entries.into_iter().flatten().collect()
        }
    }

    let goal = Goal {
        work: "`ignore_case` against exact, ASCII words",
        target: 0.5,
        stretch: "",
        keys: &[KeySet::Words],
        rate: Rate::Usual,
        ours: &["Lanes ignoring case", "Xxh3 ignoring case"],
        calls: &[Calls::Batch, Calls::Single],
        rival: is_the_same_without_the_feature,
    };
    Findings::new(
        "Ignoring case",
        &race_for(&goal, &IgnoringCase, options),
        &[goal],
    )
}

pub(super) fn run_time_strategy(options: &Options) -> Findings {
    struct ByName;

    impl Field for ByName {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let setup = Setup::new(course, &[Calls::Batch]);
            let by_name = STRATEGIES.iter().map(|name| {
                let strategy = AnyStrategy::new(black_box(name), 0).expect("a listed strategy");
                setup.entry(format!("{name} by name"), strategy)
            });
            setup.entries("").into_iter().chain(by_name).collect()
        }
    }

    let goal = Goal {
        work: "Batch, strategy chosen at run time against static",
        target: 1.0 / 1.15,
        stretch: "",
        keys: &[KeySet::Words, KeySet::Urls, KeySet::FewIntegers],
        rate: Rate::Usual,
        ours: &["Lanes by name", "Xxh3 by name"],
        calls: &[Calls::Batch],
        rival: is_the_same_without_the_feature,
    };
    Findings::new(
        "A strategy chosen at run time",
        &race_for(&goal, &ByName, options),
        &[goal],
    )
}

const SMALL_BATCHES: [Calls; 16] = {
    let mut all = [Calls::Batch; 16];
    let mut index = 0;
    while index < all.len() {
        all[index] = Calls::BatchesOf(index + 1);
        index += 1;
    }
    all
};

pub(super) fn small_batches(options: &Options) -> Findings {
    struct Groups;

    impl Field for Groups {
        fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
            let pairs = (1..)
                .zip(SMALL_BATCHES)
                .map(|(n, batch)| [batch, Calls::LoopsOf(n)]);
            Setup::new(course, pairs.collect::<Vec<_>>().as_flattened())
                .entries("")
                .into()
        }
    }

    let goal = Goal {
        work: "Batches of 1 to 16 keys against loops",
        target: 1.0,
        stretch: "",
        keys: &[KeySet::Words, KeySet::FewIntegers],
        rate: Rate::Usual,
        ours: STRATEGIES,
        calls: &SMALL_BATCHES,
        rival: is_the_loop_over_the_same_groups,
    };
    let heats = race_for(&goal, &Groups, options);
    let mut findings = Findings::new("Small batches", &heats, &[goal]);
    if !options.is_partial() {
        findings.details = format!(
            "## Small batches\n\nHow many times faster one batch call is than a loop over the same \
             keys, from the worst operation to the best.\n\n{}\n",
            by_length(&heats)
        );
    }
    findings
}

/// A row for each batch length, where whole tables would run to a hundred lines.
fn by_length(heats: &[Heat]) -> Table {
    let columns = || {
        heats
            .iter()
            .flat_map(|heat| STRATEGIES.iter().map(move |name| (heat, name)))
    };
    let titles = columns().map(|(heat, name)| format!("{name}, {}", heat.course.keys.noun()));
    let mut table = Table::new(["Keys per call".to_owned()].into_iter().chain(titles));
    for (length, calls) in (1..).zip(SMALL_BATCHES) {
        let cells = columns().map(|(heat, name)| {
            let compare = |ours| Comparison::new(heat, ours, is_the_loop_over_the_same_groups);
            let comparison = heat.line(name, calls).and_then(compare);
            ratio(comparison.iter().flat_map(Comparison::ratios))
        });
        table.row([format!("{length}")].into_iter().chain(cells));
    }
    table
}

fn race_for(goal: &Goal, field: &impl Field, options: &Options) -> Vec<Heat> {
    heats(field, goal.keys, &[goal.rate], options)
}

fn is_the_same_without_the_feature(ours: &Line, rival: &Line) -> bool {
    let strategy = ours.name.split(' ').next();
    strategy.is_some_and(|strategy| rival.is(strategy, ours.calls))
}

fn is_the_loop_over_the_same_groups(ours: &Line, rival: &Line) -> bool {
    matches!(ours.calls, Calls::BatchesOf(length) if rival.is(&ours.name, Calls::LoopsOf(length)))
}
