//! Why a hash fails.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{flagged, list, name, percent, round_percent, strategy_table, usual_rate};
use super::{Facts, Page, chart};
use crate::record::{OnKeySet, USUAL_RATE};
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

fn collisions(page: &mut Page, facts: &Facts) {
    let total = facts.keys.total();
    page.add(formatdoc! {"
        ### Too few values

        The floor is the share of held-out {noun} that have the very same value as an inserted one. No
        filter of any size can go below it. Among {count} keys, an ideal 64-bit hash has a collision with
        probability {chance:.0e}.",
        noun = facts.noun(),
        count = thousands(total),
        chance = expected_collisions(total, 64),
    });
    let header = [
        "Distinct values",
        "Collisions",
        "Floor",
        "Most keys on one value",
        "Such as",
    ];
    page.add(strategy_table(&facts.ranking, header, |figures| {
        let found = &figures.on_key_sets[0];
        let collisions = total - found.distinct_values;
        let sample = found.pile_sample.iter().flatten();
        [
            thousands(found.distinct_values),
            flagged(
                thousands(collisions),
                is_excess(collisions, expected_collisions(total, 64)),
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

        A hand-written filter uses the hash as it comes. The one here has the textbook size for {usual},
        and takes position `i` as `(low + i × high) mod size` from the value's two 32-bit halves, so a
        32-bit hash gives it a single position. Ours first mixes the value of any strategy that does not
        claim to be well mixed. Each cell is the rate unmixed, then the rate in our filter.",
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

        The {noun} go into {count} buckets by the lowest bits of their raw value, then by the highest. The
        figure is χ² per degree of freedom, which is near 1 for random values and stays under {limit}.
        Our filter mixes the value unless the strategy claims to be well mixed.",
        noun = facts.noun(),
        count = thousands(buckets),
        limit = figure(tolerance),
    });
    let header = ["Buckets by low bits", "Buckets by top bits", "Our filter"];
    page.add(strategy_table(&facts.ranking, header, |figures| {
        let found = &figures.on_key_sets[0];
        let unevenness = |value| flagged(figure(value), value > tolerance);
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

        A good hash follows the ideal curve, below the capacity and past it. A hash with too few values leaves
        the filter nearly empty and is wrong all the same, so the share of bits set gives no warning."
    });
    page.chart("fill", chart::rate_by_fill(facts));
}
