//! The tests of a general hash, which a filter does not need.

use bench_kit::thousands;
use indoc::formatdoc;

use super::text::{flagged, list, round_percent, strategy_table};
use super::{Facts, Page, chart};
use crate::record::{BitBias, Figures};
use crate::verdict::Standing;

/// SMHasher3 is a separate C++ program, so its results are quoted and not measured.
const SMHASHER3: [(&str, &str); 4] = [
    ("rounds", "fails 4 of 186"),
    ("lanes", "fails 8 of 186"),
    ("rapidhash", "passes all 250"),
    ("xxh3", "fails 27 of 250"),
];

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let any = &facts.ranking[0].independence;
    page.add(formatdoc! {"
        ## Outside a filter

        **Skip this section if the hash is for a filter.** Other uses, such as taking a few bits for a table or a
        shard, ask more: every bit of the raw value must be good.

        Two tests flip each bit of {samples} random keys of {lengths} bytes. In **avalanche**, each
        bit of the hash should then flip half the time. In **bit independence**, whether one bit of the hash
        flips should say nothing about another. Bias is 0% where that holds, and 100% where the outcome is
        certain. The table shows the worst case, and chance explains up to {tolerance}.",
        samples = thousands(any.samples),
        lengths = list(any.lengths.iter().map(usize::to_string)),
        tolerance = round_percent(any.tolerance()),
    });
    let header = [
        "Avalanche bias",
        "Independence bias",
        "Good for other uses?",
        "In SMHasher3",
    ];
    page.add(strategy_table(&facts.ranking, header, |figures| {
        let found = &figures.independence;
        let bias = |worst: &BitBias| flagged(round_percent(worst.bias), found.fails(worst));
        let quoted = SMHASHER3
            .iter()
            .find(|(name, _)| *name == figures.about.name);
        [
            bias(&found.worst_bit),
            bias(&found.worst_pair),
            grade(figures),
            quoted.map_or("", |(_, result)| result).into(),
        ]
    }));
    page.add(formatdoc! {"
        SMHasher3 is a much larger suite, and is not part of this run. The results out of 250 are its published ones,
        and our own runs left out its speed and hash-map tests.
        `rounds` fails three differential tests on sparse keys, and has 2.9% too many collisions in its top 32 bits
        on one family of texts. `lanes` fails bit independence and differentials."
    });
    page.chart("avalanche", chart::heat_maps(facts));
}

fn grade(figures: &Figures) -> String {
    let found = &figures.independence;
    let BitBias {
        length,
        hash_bits: [a, b],
        ..
    } = found.worst_pair;
    if found.fails(&found.worst_bit) {
        "no: poor avalanche".into()
    } else if found.fails(&found.worst_pair) {
        format!("no: bits {a} and {b} are linked on {length}-byte keys")
    } else if Standing::of(figures).is_sound() {
        "passes both tests".into()
    } else {
        "no: unfit even for a filter".into()
    }
}
