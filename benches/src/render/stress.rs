//! The tests that look for flaws which ordinary keys do not reach.

use bench_kit::{bytes, thousands};
use indoc::formatdoc;

use super::text::{flagged, round_percent, strategy_table};
use super::{Facts, Page};
use crate::flaw::CollisionCount;
use crate::record::{Figures, LONGEST_KEY};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let mut tested = facts.ranking.clone();
    tested.retain(|figures| !figures.stress.is_empty());
    let Some(any) = tested.first().map(|figures| &figures.stress[0]) else {
        return;
    };
    page.add(formatdoc! {"
        ## Stress tests

        Ordinary keys miss a flaw that only some keys reach, so these tests look for one. They leave out the
        baselines. None of these hashes is meant to withstand keys that an attacker chose.

        - **Twins** are two keys that differ by one simple change and get the same value. We change each byte in keys of
          up to {every} bytes, and sampled bytes up to {longest}. We also add bytes, swap blocks, and change two blocks alike.
        - **Seeds** that differ in one bit must give different values.
        - **Avalanche** flips every bit of random keys of 1 to 128 bytes. Each bit of the filter's digest should then
          flip half the time.
        - **Collisions** are counted in families of up to {keys} keys: sparse, sequential, repeated-block,
          zero-padded, shared-prefix and random. A hash that the filter mixes has its halves judged only on random keys.

        Seeds after the first get smaller samples. The table shows the worst family and seed.
        In brackets is what chance gives a hash of that width.",
        every = thousands(any.every_byte_up_to as u64),
        longest = bytes(LONGEST_KEY as u64).replace(".00", ""),
        keys = thousands(any.collisions[0].keys),
    });
    let header = [
        "Bits",
        "Seeds",
        "Twins",
        "Avalanche bias",
        "Collisions",
        "In one half",
    ];
    page.add(strategy_table(&tested, header, |figures| {
        let families = || figures.stress.iter().flat_map(|stress| &stress.collisions);
        let halves = families().flat_map(|found| figures.half_collisions(found));
        let halves = halves.map(|(_, count)| count);
        [
            figures.hash_bits.to_string(),
            match figures.dead_seed {
                Some(_) => flagged("dead".into(), true),
                None => figures.stress.len().to_string(),
            },
            twins(figures),
            avalanche(figures),
            worst(families().map(|found| figures.whole_collisions(found))),
            // A hash of 32 bits has no second half to judge.
            worst(halves.filter(|count| count.expected < count.found.keys as f64 / 2.0)),
        ]
    }));
}

fn twins(figures: &Figures) -> String {
    let mut results = figures.stress.iter();
    match results.any(|stress| stress.blind_spot.is_some() || !stress.twins.is_empty()) {
        true => flagged("found".into(), true),
        false => "none".into(),
    }
}

fn avalanche(figures: &Figures) -> String {
    let mut results = figures.stress.iter().map(|stress| &stress.avalanche);
    match results.find(|found| found.flaw().is_some()) {
        Some(found) => flagged(round_percent(found.worst_bias()), true),
        None => "none".into(),
    }
}

fn worst<'a>(counts: impl Iterator<Item = CollisionCount<'a>>) -> String {
    let Some(count) = counts.max_by_key(|count| (count.fails(), count.observed)) else {
        return "–".into();
    };
    let [observed, expected] = [count.observed, count.expected.round() as u64].map(thousands);
    flagged(format!("{observed} ({expected})"), count.fails())
}
