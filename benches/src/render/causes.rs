//! Why a hash fails.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{flagged, list, name, percent, round_percent, strategy_table};
use super::{Facts, Page, chart};
use crate::record::{Call, Figures, OnKeySet, Tally, USUAL_RATE};
use crate::stats::{
    expected_collisions, is_excess, is_over, mean_bias_by_chance, unevenness_tolerance,
};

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
    lengths(page, facts);
}

fn usual_rate(tally: Tally) -> String {
    flagged(percent(tally.rate()), is_over(tally, USUAL_RATE))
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
        Avalanche is the stricter test: flipping any bit of a key should flip each bit of the hash half the
        time. Bias is 0% where it does, and 100% where the bit flips always or never. Sampling
        alone gives an ideal hash a mean bias of {noise}.",
        noise = round_percent(mean_bias_by_chance(any.heat_map.samples)),
        noun = facts.noun(),
        count = thousands(buckets),
        limit = figure(tolerance),
    });
    let header = [
        "Buckets by low bits",
        "Buckets by top bits",
        "Mean avalanche bias",
        "Our filter",
    ];
    page.add(strategy_table(&facts.ranking, header, |figures| {
        let found = &figures.on_key_sets[0];
        let unevenness = |value| flagged(figure(value), value > tolerance);
        [
            unevenness(found.low_bits_unevenness),
            unevenness(found.top_bits_unevenness),
            round_percent(figures.heat_map.mean_bias),
            if figures.is_well_mixed {
                "uses it as it is"
            } else {
                "mixes it"
            }
            .into(),
        ]
    }));
    page.chart("avalanche", chart::heat_maps(facts));
}

fn fill(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ### Rate against fill

        A sound hash follows the model, below the capacity and past it. A hash with too few values leaves
        the filter nearly empty and is wrong all the same, so the share of bits set gives no warning."
    });
    page.chart("fill", chart::rate_by_fill(facts));
}

fn lengths(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ### Speed by key length

        The hash alone, on keys of one length at a time. That hides the cost of mispredicted branches on
        the length, which the filter's timings include."
    });
    page.chart("length", chart::speed_by_length(facts));

    let shown = |figures: &Figures| -> Vec<_> {
        let speeds = figures.by_length.iter();
        let chosen =
            speeds.filter(|speed| speed.call == Call::Single && speed.length.is_power_of_two());
        chosen
            .map(|speed| (speed.length, speed.timing.nanos))
            .collect()
    };
    let header = shown(facts.ranking[0])
        .into_iter()
        .map(|(length, _)| format!("{length} B"));
    page.add("Nanoseconds per key, one key at a time:");
    page.add(strategy_table(&facts.ranking, header, |figures| {
        shown(figures).into_iter().map(|(_, nanos)| figure(nanos))
    }));
}
