//! The plain filter against its peers.

use bench_kit::{bytes, figure};
use bloom_core::{Level, Simd};
use serde_json::json;

use crate::{
    Options,
    contestants::{
        Entry, boost,
        ours::{STRATEGIES, Setup, XXH3},
        peers::{self, FASTBLOOM, FASTBLOOM_FOLDHASH, SBBF_FOLDHASH},
    },
    heat::{Calls, Course, Line, Rate, Side},
    keys::{KeySet, RaceKey},
    memory_limit::MemoryLimit,
    race::{Field, heats},
    report::{Findings, Goal},
};

struct Everyone;

impl Field for Everyone {
    fn entries<K: RaceKey>(&self, course: Course) -> Vec<Entry<K>> {
        let ours = Setup::new(course, &[Calls::Batch, Calls::Single]);
        let mut entries = Vec::from(ours.entries(""));
        let avx2 = Simd::available().find(|simd| simd.level() == Level::Avx2);
        if let Some(simd) = avx2.filter(|&avx2| avx2 != ours.simd) {
            entries.extend(Setup { simd, ..ours }.entries(" at AVX2"));
        }
        entries.extend(boost::entries(course));
        entries.extend(peers::entries(course));
        entries
    }
}

pub(super) fn run(options: &Options) -> Findings {
    let heats = heats(&Everyone, KeySet::PLAIN, &[Rate::Usual, Rate::Low], options);
    let mut findings = Findings::new("The plain filter and its peers", &heats, &goals());
    let largest = heats.iter().find(|heat| heat.course.keys.is_huge());
    if let Some(heat) = largest.filter(|_| options.wants_contestant("limit", Calls::Batch)) {
        let limit = MemoryLimit::measure(heat.lines[0].bytes, options.rounds(heat.course.keys));
        findings.details += &format!(
            "The machine's limit: reading cache lines at random from {}, and doing nothing else, \
             takes one core {} ns a line on ordinary pages and {} ns on huge ones.\n\n",
            bytes(limit.bytes as u64),
            figure(limit.ordinary_pages.median()),
            figure(limit.huge_pages.median()),
        );
        findings.figures["memory_limit_ns_per_line"] = json!(limit);
    }
    findings
}

fn goals() -> Vec<Goal> {
    use KeySet::{FewIntegers, MoreIntegers, MostIntegers, Urls, Words};

    let batch = |work, keys, target, stretch| Goal {
        work,
        target,
        stretch,
        keys,
        rate: Rate::Usual,
        ours: STRATEGIES,
        calls: &[Calls::Batch],
        rival: |_, rival| rival.side == Side::Peer,
    };
    let single = |work, target, stretch, rival| Goal {
        calls: &[Calls::Single],
        rival,
        ..batch(work, KeySet::PLAIN, target, stretch)
    };
    vec![
        batch("Batch, words", &[Words], 2.0, "2.5x"),
        batch(
            "Batch, 200 million `u64`",
            &[MostIntegers],
            2.0,
            "3x on insert",
        ),
        Goal {
            rival: |_, rival| rival.side == Side::AidedPeer,
            ..batch(
                "The same, with huge pages for Boost",
                &[MostIntegers],
                2.0,
                "",
            )
        },
        batch("Batch, URLs", &[Urls], 1.3, "2x"),
        batch(
            "Batch, `u64` in cache",
            &[FewIntegers, MoreIntegers],
            1.3,
            "2x",
        ),
        single(
            "Single calls, every key set, against `fastbloom`",
            2.0,
            "4x",
            |_, rival| rival.name == FASTBLOOM_FOLDHASH,
        ),
        single(
            "Single calls, every key set, against `sbbf-rs-safe`",
            0.9,
            "1.2x",
            |_, rival| rival.name == SBBF_FOLDHASH,
        ),
        Goal {
            ours: &[XXH3],
            ..single(
                "Single calls, every key set, defaults of both",
                3.0,
                "5x",
                |_, rival| rival.name == FASTBLOOM,
            )
        },
        Goal {
            rate: Rate::Low,
            rival: is_a_peer_of_like_size,
            ..batch(
                "Batch at 0.01%, peers at most 15% larger",
                KeySet::PLAIN,
                2.0,
                "3x",
            )
        },
    ]
}

fn is_a_peer_of_like_size(ours: &Line, rival: &Line) -> bool {
    rival.side == Side::Peer && rival.bytes as f64 <= 1.15 * ours.bytes as f64
}
