//! The method, the machine and the versions.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{list, round_percent};
use super::{Facts, Page};
use crate::record::{KEYS_PER_SLICE, KeySetSummary, USUAL_RATE};
use crate::stats::FALSE_ALARM;
use crate::{ASSETS, FIGURES};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    let setting = &facts.record.setting;
    let versions = setting.versions.iter();
    let versions = match list(versions.map(|(name, version)| format!("`{name}` {version}"))) {
        none if none.is_empty() => none,
        versions => format!("\n\n**Versions.** {versions}."),
    };
    let tutorial = match &facts.record.tutorial {
        Some(found) if found.is_timed_by_criterion => {
            "\nThe tutorial's times are Criterion's medians; its filter calls its two hashes through `dyn`."
        }
        Some(_) => "\nThe tutorial's filter calls its two hashes through `dyn`.",
        None => "",
    };
    let has_users = facts.ranking.iter().any(|figures| figures.about.is_users);
    page.add(formatdoc! {"
        ## Method

        **Keys.** {keys}

        **Verdicts.** A test fails only on a result that an ideal hash would give less than once in {alarm}
        runs. The tolerances follow from the sample sizes: Chernoff's bound for counts, Hoeffding's for
        avalanche, Laurent and Massart's for χ². The intervals are Wilson's. A strategy is good for a
        filter if it misses no rate, fails no stress test and is not a baseline, which is a hash that we keep
        only for comparison. Passing shows that these tests found no flaw, and no more. All keys are seeded,
        so only timings change between runs.

        **Narrow hashes** declare fewer than 64 bits. They get a larger filter, and are judged on their own width.
        At 32 bits, patterned keys collide in clusters by chance, so the tolerance for those is wider.
        If the library refuses the rate of {usual}, the other figures come from a classic filter of the usual size.

        **Timings.** Each is the median of {rounds} rounds on one thread, in which the strategies take turns.
        A turn goes through all the keys in slices of {slice}, which is also the size of a batch. Its time is
        that of its median slice, and its answers are checked. Each strategy is compiled into its own loops.
        Keys lie end to end in memory and calls do not wait for each other, so these are throughputs: a lone
        lookup in a cold filter takes longer.{tutorial}

        **Machine.** {machine}. The filters ran at the {simd} level. Measuring took {seconds} s.{versions}

        **Raw figures** are in [{FIGURES}]({ASSETS}/{FIGURES}), and this page is written from that file alone.

        ```sh
        {run}                 # measure, and write the report
        {run} -- --quick      # the same in seconds, with smaller samples
        {run} -- --render     # write the page again from its figures
        {run} -- --keys FILE  # rank the strategies by your own keys, into hash-report/
        ```",
        run = if has_users { "cargo run --release" } else { "cargo run --release -p bloom-bench" },

        keys = keys(facts),
        usual = round_percent(USUAL_RATE),
        alarm = thousands(FALSE_ALARM.recip().round() as u64),
        rounds = setting.timing_rounds,
        slice = thousands(KEYS_PER_SLICE as u64),
        machine = setting.machine,
        simd = setting.simd,
        seconds = thousands(setting.seconds.ceil() as u64),
    });
}

fn keys(facts: &Facts) -> String {
    let size = |keys: &KeySetSummary| {
        let (total, length) = (thousands(keys.total()), figure(keys.mean_length));
        format!("{total} distinct keys, {length} bytes long on average")
    };
    let own_keys = facts.record.setting.own_keys;
    let own = match own_keys {
        true => format!(
            "{} has {}. They are shuffled.\n",
            escape(&facts.keys.name),
            size(facts.keys)
        ),
        false => String::new(),
    };
    formatdoc! {"
        {own}The words are from the [dwyl/english-words](https://github.com/dwyl/english-words) list, shuffled:
        {words}. Three more sets are as large. Integers count up from 0 as
        8 bytes, text ids count up from `user_0`, and URLs are generated, of 20 to 120 bytes on a thousand
        hosts. Of each set, the first half is inserted and the second held out.",
        words = size(&facts.record.key_sets[usize::from(own_keys)]),
    }
}
