//! Why a hash fails.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{flagged, list, name, percent, round_percent, strategy_table, usual_rate};
use super::{Facts, Page, chart};
use crate::record::{Figures, OnKeySet, USUAL_RATE};
use crate::stats::{expected_collisions, is_excess, is_over, unevenness_tolerance};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ## Why a hash fails

        A hash can fail a filter in two ways. It can give different keys the same value, which nothing
        repairs. Or it can give them different values that are badly spread, which mixing repairs."
    });
    collisions(page, facts);
    mixing(page, facts);
    spread(page, facts);
    fill(page, facts);
}

/// Lists the strategies that pass a test after `label`, and returns the others for a table.
fn those_that_fail<'a>(
    page: &mut Page,
    facts: &Facts<'a>,
    fails: impl Fn(&OnKeySet) -> bool,
    label: &str,
) -> Vec<&'a Figures> {
    let ranking = facts.ranking.iter().copied();
    let (failed, passed): (Vec<_>, _) = ranking.partition(|figures| fails(&figures.on_key_sets[0]));
    if !passed.is_empty() {
        page.add(format!("{label}: {}.", list(passed.into_iter().map(name))));
    }
    failed
}

fn collisions(page: &mut Page, facts: &Facts) {
    let total = facts.keys.total();
    page.add(formatdoc! {"
        ### Too few values

        Among {count} {noun}, an ideal 64-bit hash has a collision with probability {chance:.0e}.",
        noun = facts.noun(),
        count = thousands(total),
        chance = expected_collisions(total, 64),
    });
    let collides = |found: &OnKeySet| found.distinct_values < total;
    let colliding = those_that_fail(page, facts, collides, "No collisions");
    if colliding.is_empty() {
        return;
    }
    page.add(formatdoc! {"
        The floor is the share of absent {noun} that have the very same value as an inserted one. No
        filter of any size can have a lower rate.",
        noun = facts.noun(),
    });
    let header = [
        "Distinct values",
        "Collisions",
        "Floor",
        "Most keys on one value",
        "Such as",
    ];
    page.add(strategy_table(&colliding, header, |figures| {
        let found = &figures.on_key_sets[0];
        let collisions = total - found.distinct_values;
        let sample = found.pile_sample.iter().flatten();
        [
            thousands(found.distinct_values),
            flagged(
                thousands(collisions),
                is_excess(collisions, expected_collisions(total, figures.hash_bits)),
            ),
            percent(found.floor.rate()),
            thousands(found.largest_pile),
            list(sample.map(|key| format!("“{}”", escape(key)))),
        ]
    }));
}

fn mixing(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ### Unmixed values

        A hand-written filter uses the hash as it comes. Ours mixes the value first, unless the strategy
        claims to be well mixed. Each cell shows the rate in a hand-written filter, then the rate in ours.

        The hand-written filter has the textbook size for {usual}. It takes position `i` as
        `(low + i × high) mod size` from the value's two 32-bit halves, so a 32-bit hash sets only one bit.",
        usual = round_percent(USUAL_RATE),
    });
    let key_sets = 0..facts.record.key_sets.len();
    let header = key_sets.map(|key_set| format!("On {}", facts.noun_of(key_set)));
    let cell =
        |found: &OnKeySet| format!("{} → {}", usual_rate(found.unmixed), usual_rate(found.ours));
    page.add(strategy_table(&facts.ranking, header, |figures| {
        figures.on_key_sets.iter().map(cell).collect::<Vec<_>>()
    }));

    let is_repaired =
        |found: &OnKeySet| is_over(found.unmixed, USUAL_RATE) && !is_over(found.ours, USUAL_RATE);
    let repairs = facts.ranking.iter().filter_map(|figures| {
        let on_key_sets = figures.on_key_sets.iter().enumerate();
        let repaired = on_key_sets.filter(|(_, found)| is_repaired(found));
        let nouns = list(repaired.map(|(key_set, _)| facts.noun_of(key_set).to_owned()));
        (!nouns.is_empty()).then(|| format!("{} on {nouns}", name(figures)))
    });
    let repairs: Vec<_> = repairs.collect();
    if !repairs.is_empty() {
        page.add(format!(
            "Mixing brings these back within the rate: {}.",
            repairs.join("; ")
        ));
    }
}

fn spread(page: &mut Page, facts: &Facts) {
    let any = facts.ranking[0];
    let buckets = any.on_key_sets[0].buckets;
    let tolerance = unevenness_tolerance(buckets);
    page.add(formatdoc! {"
        ### Uneven bits

        The {noun} go into {count} buckets by the lowest bits of their raw value, then by the highest.
        Random values fill the buckets evenly: their χ² per degree of freedom is near 1, and under {limit}.",
        noun = facts.noun(),
        count = thousands(buckets),
        limit = figure(tolerance),
    });
    let is_uneven =
        |found: &OnKeySet| found.low_bits_unevenness.max(found.top_bits_unevenness) > tolerance;
    let uneven = those_that_fail(page, facts, is_uneven, "Even at both ends");
    if uneven.is_empty() {
        return;
    }
    let header = ["χ² of the low bits", "χ² of the top bits", "Our filter"];
    page.add(strategy_table(&uneven, header, |figures| {
        let found = &figures.on_key_sets[0];
        let unevenness = |value| match value > tolerance {
            true => flagged(figure(value), true),
            false => "even".into(),
        };
        [
            unevenness(found.low_bits_unevenness),
            unevenness(found.top_bits_unevenness),
            if figures.is_well_mixed {
                "uses it as it is"
            } else {
                "mixes it"
            }
            .into(),
        ]
    }));
}

fn fill(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ### Rate against fill

        A good hash follows the ideal curve, below the capacity and past it. A hash with collisions lies above
        the curve, and most clearly on the left, where the ideal rate is low. The share of bits set gives no
        warning of this: a hash with very few values leaves the filter nearly empty."
    });
    page.chart("fill", chart::rate_by_fill(facts));
}
