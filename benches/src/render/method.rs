//! The method, the machine and the versions.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::list;
use super::{Facts, Page};
use crate::record::KEYS_PER_SLICE;
use crate::stats::FALSE_ALARM;
use crate::{ASSETS, FIGURES};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let setting = &facts.record.setting;
    let versions = setting.versions.iter();
    let tutorial = match facts.record.tutorial {
        Some(_) => {
            "\nThe tutorial's times are Criterion's medians; its filter calls its two hashes through `dyn`."
        }
        None => "",
    };
    page.add(formatdoc! {"
        ## Method

        **Keys.** {keys}

        **Verdicts.** A test fails only on a result that an ideal hash would give less than once in {alarm}
        runs. The tolerances follow from the sample sizes: Chernoff's bound for counts, Hoeffding's for
        avalanche, Laurent and Massart's for χ². A strategy is sound if it is not a baseline, misses no rate
        in our filter and fails no stress test that was run. Passing shows that these tests found no flaw,
        and no more. The intervals are Wilson's. All keys are seeded, so only timings change between runs.

        **Timings.** Each is the median of {rounds} rounds on one thread, in which the strategies take turns.
        A turn goes through all the keys in slices of {slice}, which is also the size of a batch; it
        reports its median slice, and has its answers checked. Each strategy is compiled into its own loops.
        Keys lie end to end in memory and calls do not wait for each other, so these are throughputs: a lone
        lookup in a cold filter takes longer.{tutorial}

        **Machine.** {machine}. The filters ran on the `{simd}` path. Measuring took {seconds} s.

        **Versions.** {versions}.

        **Raw figures** are in [{FIGURES}]({ASSETS}/{FIGURES}), and this page is written from that file alone.

        ```sh
        cargo bench                # measure, and write docs/report.md
        cargo bench -- --quick     # the same in seconds, with smaller samples
        cargo bench -- --render    # write the page again from its figures
        cargo run --release -p bloom-bench -- --keys FILE --out DIR    # your own keys, one per line
        ```",
        keys = keys(facts),
        alarm = thousands(FALSE_ALARM.recip().round() as u64),
        rounds = setting.timing_rounds,
        slice = thousands(KEYS_PER_SLICE as u64),
        machine = setting.machine,
        simd = setting.simd,
        seconds = thousands(setting.seconds.ceil() as u64),
        versions = list(versions.map(|(name, version)| format!("`{name}` {version}"))),
    });
}

fn keys(facts: &Facts) -> String {
    let (total, length) = (
        thousands(facts.keys.total()),
        figure(facts.keys.mean_length),
    );
    if facts.record.setting.own_keys {
        return formatdoc! {"
            The {total} distinct lines of {file}, {length} bytes long on average, without blank lines
            or white space at their ends. They are shuffled; the first half is inserted and the second held out.
            The stress tests do not depend on these keys, so only `cargo bench` runs them.",
            file = escape(&facts.keys.name),
        };
    }
    formatdoc! {"
        The {total} words of the [dwyl/english-words](https://github.com/dwyl/english-words) list,
        {length} bytes long on average and shuffled. The other sets are as large: integers count up from 0 as
        8 bytes, text ids count up from `user_0`, and URLs are generated, of 20 to 120 bytes on a thousand
        hosts. Of each set, the first half is inserted and the second held out."
    }
}
