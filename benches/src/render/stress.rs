//! The tests that look for weaknesses which ordinary keys do not reach.

use bench_kit::{Table, figure, thousands};
use indoc::formatdoc;

use super::text::{flagged, name, round_percent, strategy_table};
use super::{Facts, Page, chart};
use crate::record::{Avalanche, Figures};
use crate::verdict::{CollisionCount, Flaw};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let mut tested = facts.ranking.clone();
    tested.retain(|figures| !figures.stress.is_empty());
    if tested.is_empty() {
        return;
    }
    page.add(formatdoc! {"
        ## Stress tests

        A rate measured on words would miss a flaw that only some keys reach. These tests look for one in
        the 64-bit digest that the filter uses, after any mixing. They cover every strategy but the
        baselines, under several seeds if it takes one. None of these hashes is meant to withstand someone
        who chooses keys in order to collide."
    });
    avalanche(page, facts, &tested);
    collisions(page, &tested);
}

fn avalanche(page: &mut Page, facts: &Facts, tested: &[&Figures]) {
    page.add(formatdoc! {"
        ### Avalanche at every length

        At each length, every bit of a sample of random keys is flipped, and the most biased pair of a key
        bit and a digest bit is held against the tolerance for that sample. Short keys get larger samples,
        as do the strategies that the filter does not mix."
    });
    page.chart("avalanche-by-length", chart::bias_by_length(facts, tested));
    let header = [
        "Seeds",
        "Bits flipped",
        "Closest to failing",
        "Bias there",
        "Tolerance there",
    ];
    page.add(strategy_table(tested, header, |figures| {
        let all = || figures.stress.iter().flat_map(|stress| &stress.avalanche);
        let flips: u64 = all()
            .map(|found| found.samples * 8 * found.length as u64)
            .sum();
        let worst = all().max_by(|a, b| a.share_of_tolerance().total_cmp(&b.share_of_tolerance()));
        let cell = |text: fn(&Avalanche) -> String| worst.map(text).unwrap_or_default();
        [
            figures.stress.len().to_string(),
            format!("{} million", thousands(flips / 1_000_000)),
            cell(|worst| format!("{}-byte keys", worst.length)),
            cell(|worst| flagged(round_percent(worst.worst_bias), worst.fails())),
            cell(|worst| round_percent(worst.tolerance())),
        ]
    }));
}

fn collisions(page: &mut Page, tested: &[&Figures]) {
    let families = &tested[0].stress[0].collisions;
    let [whole, half, _] = families[0].counts();
    page.add(formatdoc! {"
        ### Collisions on patterned keys

        Each family has {keys} distinct keys:

        - **sparse**: ten lengths from 4 to 128 bytes, with as few bits set as possible;
        - **sequential**: a counter as 4 bytes, as 8 in either byte order, and as text;
        - **repeated-block**: one block over and over, or four blocks in every order;
        - **zero-padded**: three bytes with up to 125 zeros before or after them;
        - **shared-prefix**: up to 120 bytes of one URL, then a counter.

        An ideal hash has {whole:.0e} collisions in all 64 bits on average, and {half} in either half. Each
        cell gives the count in 64 bits, then the counts in the top and bottom 32 as multiples of that
        average. Too few collisions do a filter no harm, so only an excess fails.",
        keys = thousands(families[0].keys),
        whole = whole.expected,
        half = figure(half.expected),
    });
    let titles = families.iter().map(|found| found.family.as_str());
    let mut table = Table::new(["Strategy", "Seed"].into_iter().chain(titles));
    for figures in tested {
        for stress in &figures.stress {
            let cells = stress.collisions.iter().map(|found| {
                let [whole, top, bottom] = found.counts();
                let ratio = |half: CollisionCount| {
                    flagged(figure(half.observed as f64 / half.expected), half.fails())
                };
                let whole = flagged(thousands(whole.observed), whole.fails());
                format!("{whole} · {} · {}", ratio(top), ratio(bottom))
            });
            table.row([name(figures), seed(stress.seed)].into_iter().chain(cells));
        }
    }
    page.add(table);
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
