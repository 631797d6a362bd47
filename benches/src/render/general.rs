//! The tests of a general hash, which a filter does not need.

use bench_kit::thousands;
use indoc::formatdoc;

use super::text::{flagged, list, round_percent, strategy_table};
use super::{Facts, Page, chart};
use crate::record::{BitBias, Independence};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let any = &facts.ranking[0].independence;
    page.add(formatdoc! {"
        ## Is it a good general hash?

        A filter asks little of a hash: few collisions, and an even spread after mixing. Other uses, such as
        taking a few bits for a table or a shard, need every bit of the raw value to be good. A strategy can
        fail here and still keep every rate.

        Two tests flip each bit of {samples} random keys of {lengths} bytes. In **avalanche**, each
        bit of the hash should then flip half the time. In **bit independence**, whether one bit of the hash
        flips should say nothing about whether another does. Bias is 0% where that holds, and 100% where the outcome is
        certain. The table shows the worst case, and chance explains up to {tolerance}.",
        samples = thousands(any.samples),
        lengths = list(any.lengths.iter().map(usize::to_string)),
        tolerance = round_percent(any.tolerance()),
    });
    let header = [
        "Avalanche bias",
        "Independence bias",
        "Where independence fails most",
    ];
    page.add(strategy_table(&facts.ranking, header, |figures| {
        let found = &figures.independence;
        let bias = |worst: &BitBias| flagged(round_percent(worst.bias), found.fails(worst));
        [
            bias(&found.worst_bit),
            bias(&found.worst_pair),
            place(found),
        ]
    }));
    page.chart("avalanche", chart::heat_maps(facts));
    page.add(formatdoc! {"
        Passing two tests does not prove a hash good. SMHasher3 is a much larger suite, and it finds flaws that
        these miss. There `lanes` fails 8 of 186 tests, all on bit independence and differentials."
    });
}

fn place(found: &Independence) -> String {
    let BitBias {
        length,
        key_bit,
        hash_bits: [a, b],
        ..
    } = found.worst_pair;
    match found.fails(&found.worst_pair) {
        true => {
            format!("hash bits {a} and {b}, when bit {key_bit} flips in a key of {length} bytes")
        }
        false => String::new(),
    }
}
