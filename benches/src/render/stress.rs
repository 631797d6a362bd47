//! The tests that look for weaknesses which ordinary keys do not reach.

use bench_kit::thousands;
use indoc::formatdoc;

use super::text::{flagged, round_percent, strategy_table};
use super::{Facts, Page};
use crate::record::Figures;
use crate::verdict::{CollisionCount, Flaw};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let mut tested = facts.ranking.clone();
    tested.retain(|figures| !figures.stress.is_empty());
    let Some(any) = tested.first().map(|figures| &figures.stress[0]) else {
        return;
    };
    page.add(formatdoc! {"
        ## Stress tests

        A rate measured on ordinary keys would miss a flaw that only some keys reach. Two tests look for one in
        the 64-bit digest that the filter uses, after any mixing. They leave out the baselines. None of
        these hashes is meant to withstand someone who chooses keys in order to collide.

        **Avalanche** flips every bit of random keys, at each length from 1 to 128 bytes. Each bit of the digest
        should then flip half the time.

        **Collisions** are counted in five families of {keys} patterned keys each:

        - sparse: ten lengths from 4 to 128 bytes, with as few bits set as possible;
        - sequential: a counter as 4 bytes, as 8 in either byte order, and as text;
        - repeated-block: one block over and over, or four blocks in every order;
        - zero-padded: three bytes with up to 125 zeros before or after them;
        - shared-prefix: up to 120 bytes of one URL, then a counter.

        An ideal hash almost never repeats a whole digest. In the top or the bottom 32 bits, it has about
        {half} collisions in each family. The table shows the worst family, half and seed.",
        keys = thousands(any.collisions[0].keys),
        half = thousands(any.collisions[0].counts()[1].expected.round() as u64),
    });
    let header = [
        "Seeds tried",
        "Avalanche",
        "Whole digests repeated",
        "Collisions in 32 bits",
    ];
    page.add(strategy_table(&tested, header, |figures| {
        let [whole, halves] = collisions(figures);
        [
            figures.stress.len().to_string(),
            avalanche(figures),
            whole,
            halves,
        ]
    }));
}

fn avalanche(figures: &Figures) -> String {
    let mut results = figures.stress.iter().map(|stress| &stress.avalanche);
    match results.find(|found| found.fails()) {
        Some(found) => {
            let bias = round_percent(found.worst_bias);
            flagged(
                format!("a bias of {bias} on {}-byte keys", found.length),
                true,
            )
        }
        None => "no bias found".into(),
    }
}

/// In whole digests, and in their halves.
fn collisions(figures: &Figures) -> [String; 2] {
    let families = figures.stress.iter().flat_map(|stress| &stress.collisions);
    let counts: Vec<_> = families.map(|found| found.counts()).collect();
    let worst = |counts: &mut dyn Iterator<Item = CollisionCount>| {
        counts
            .max_by_key(|count| count.observed)
            .expect("a family was tried")
    };
    let whole = worst(&mut counts.iter().map(|&[whole, ..]| whole));
    let half = worst(&mut counts.iter().flat_map(|&[_, top, bottom]| [top, bottom]));
    let judgement = if half.fails() {
        "too many"
    } else {
        "within chance"
    };
    [
        flagged(thousands(whole.observed), whole.fails()),
        flagged(
            format!("{}, {judgement}", thousands(half.observed)),
            half.fails(),
        ),
    ]
}

fn seed(seed: u64) -> String {
    match seed {
        ..10 => seed.to_string(),
        _ => format!("{seed:#x}"),
    }
}

/// A failed stress test, as a clause whose subject is the strategy.
pub(super) fn describe(flaw: &Flaw) -> String {
    match *flaw {
        Flaw::Collisions {
            seed: number,
            family,
            count,
        } => format!(
            "has {} collisions in {} on {family} keys under seed {}, where chance gives {}",
            thousands(count.observed),
            count.part,
            seed(number),
            thousands(count.expected.round() as u64),
        ),
        Flaw::Avalanche {
            seed: number,
            found,
        } => format!(
            "has an avalanche bias of {} on {}-byte keys under seed {}, where chance allows {}",
            round_percent(found.worst_bias),
            found.length,
            seed(number),
            round_percent(found.tolerance()),
        ),
    }
}
