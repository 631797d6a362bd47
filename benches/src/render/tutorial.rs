//! The classic tutorial experiment.

use bench_kit::{Table, bytes, figure, thousands};
use indoc::formatdoc;

use super::text::{duration, percent, round_percent, wrong_answers};
use super::{Page, chart};
use crate::record::{Tutorial, TutorialSize, USUAL_RATE};

pub(super) fn write(page: &mut Page, found: &Tutorial, cpu: &str) {
    page.add(formatdoc! {"
        ## The tutorial experiment

        Many tutorials introduce Bloom filters with home-made hash functions, and then show only that a lookup
        is fast. This section repeats such an experiment, and adds the measurement that it leaves out: how
        often the filter is wrong. It is why the baselines `additive` and `length-mod` are in this report.

        The tutorial's filter puts the first {words} words of the list into {bits} bits. Three functions, each
        taken modulo that size, give a word's positions. They crowd into the filter's first bits:",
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
    page.chart("tutorial", chart::searches(found, cpu));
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

        The tutorial never asks for a word that is absent. Of the {others} other words, its filter calls
        **{rate}** present. To find the cause, we change the size and the hashes one at a time. The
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
        Either fault alone ruins the filter. In so few bits, even good hashes give {size_alone}. With {times} times
        the room, the tutorial's hashes set only {set} bits and still give {hashes_alone}. Mending both brings the
        rate to {mended}. Reaching {usual} would take seven hashes in place of three.",
        usual = round_percent(USUAL_RATE),
        size_alone = percent(small.sound_hashes.rate()),
        hashes_alone = percent(large.tutorial_hashes.rate()),
        times = large.bit_count / small.bit_count,
        set = thousands(large.bits_set),
        mended = percent(large.sound_hashes.rate()),
    });
}
