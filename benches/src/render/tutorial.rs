//! The classic tutorial experiment.

use bench_kit::{Table, bytes, figure, thousands};
use indoc::formatdoc;

use super::text::{duration, percent, round_percent, wrong_answers};
use super::{Page, chart};
use crate::record::{Tutorial, TutorialSize, USUAL_RATE};

pub(super) fn write(page: &mut Page, found: &Tutorial) {
    page.add(formatdoc! {"
        ## The tutorial experiment

        Many tutorials introduce Bloom filters with home-made hash functions, and then show only that a lookup
        is fast. This section repeats such an experiment, and adds the measurement that it leaves out: how
        often the filter is wrong. It is why the baselines `additive` and `length-mod` are in this report.

        The tutorial's filter puts the first {words} words of the list into {bits} bits. Three functions, each
        taken modulo that size, give a word's positions:",
        words = thousands(found.words),
        bits = thousands(found.small.bit_count),
    });
    let mut table = Table::new([
        "Word",
        "`additive`",
        "`length-mod`",
        "3 × (`length-mod` + 7)",
    ]);
    for (word, positions) in &found.positions {
        table.row(
            [word.clone()]
                .into_iter()
                .chain(positions.map(|position| position.to_string())),
        );
    }
    page.add(table);

    page.add(formatdoc! {"
        The tutorial then times a lookup against other ways to search. Bogo search picks at random until it finds the
        word, so it is asked only for words that are there. Memory includes the words' own bytes wherever
        the search needs them. Our filter is sized for {usual}, and the brackets hold the 95% confidence interval.",
        usual = round_percent(USUAL_RATE),
    });
    page.chart("tutorial", chart::searches(found));
    page.add(search_table(found));
    what_it_hides(page, found);
}

fn search_table(found: &Tutorial) -> Table {
    let mut table = Table::new([
        "Search",
        "Word present",
        "Word absent",
        "Memory",
        "Absent words called present",
    ]);
    for search in &found.searches {
        let miss = search.miss.as_ref();
        table.row([
            search.name.clone(),
            duration(search.hit_nanos),
            miss.map_or("–".into(), |miss| duration(miss.nanos)),
            bytes(search.bytes),
            miss.map_or("–".into(), |miss| wrong_answers(miss.wrong)),
        ]);
    }
    table
}

fn what_it_hides(page: &mut Page, found: &Tutorial) {
    let Tutorial { small, large, .. } = found;
    page.add(formatdoc! {"
        ### What the experiment hides

        It never asks for a word that is absent. Of the {others} other words, the tutorial filter calls
        **{rate}** present. Changing the size and the hashes one at a time shows where that comes from; the
        larger size is the textbook one for {usual}.",
        others = thousands(small.tutorial_hashes.asked),
        rate = percent(small.tutorial_hashes.rate()),
        usual = round_percent(USUAL_RATE),
    });
    let mut table = Table::new([
        "Bits",
        "Bits per word",
        "Tutorial hashes",
        "Three good hashes",
    ]);
    for size in [small, large] {
        let TutorialSize {
            bit_count,
            tutorial_hashes,
            sound_hashes,
            ..
        } = *size;
        table.row([
            thousands(bit_count),
            figure(bit_count as f64 / found.words as f64),
            percent(tutorial_hashes.rate()),
            percent(sound_hashes.rate()),
        ]);
    }
    page.add(table);
    page.add(formatdoc! {"
        The size alone accounts for {size_alone}: that is what good hashes give in so few bits. The hashes
        alone account for {hashes_alone}: given {times} times the room, they set only {set} of its bits. The
        two faults do not add up, as either hides the other. Mending both brings the rate to {mended}.",
        size_alone = percent(small.sound_hashes.rate()),
        hashes_alone = percent(large.tutorial_hashes.rate()),
        times = large.bit_count / small.bit_count,
        set = thousands(large.bits_set),
        mended = percent(large.sound_hashes.rate()),
    });
}
