//! The verdict, and the chart and table that sum up the reasons.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{self, list, name, percent, round_percent, usual_rate};
use super::{Facts, Page, chart};
use crate::record::{Call, Figures, USUAL_RATE};
use crate::stats::keys_needed;
use crate::verdict::Standing;

pub(super) fn write(page: &mut Page, facts: &Facts) {
    page.add(
        "<!-- Written by bloom-bench from report/figures.json. Edits here are overwritten. -->",
    );
    page.add(match facts.record.setting.own_keys {
        true => format!("# Which hash for the keys in {}?", escape(&facts.keys.name)),
        false => "# Which hash for a Bloom filter?".into(),
    });
    page.add(verdict(facts));
    page.chart("summary", chart::summary(facts));

    let rate_title = format!("Rate on {}", facts.noun_of(0));
    let header = [
        "What it is",
        "Good for a filter?",
        "A good general hash?",
        &rate_title,
        "Worst rate on other keys",
        "ns, one key",
        "ns, batch",
    ];
    page.add(text::strategy_table(&facts.ranking, header, |figures| {
        let standing = Standing::of(figures);
        let (key_set, worst) = figures.worst_on_other_keys();
        [
            escape(&figures.about.description),
            grade_for_a_filter(&standing).into(),
            general_grade(&standing).into(),
            usual_rate(figures.on_key_sets[0].ours),
            format!("{} on {}", usual_rate(worst), facts.noun_of(key_set)),
            figure(figures.nanos(Call::Single)),
            figure(figures.nanos(Call::Batch)),
        ]
    }));
    page.add(formatdoc! {"
        Each filter was sized for {usual}. Times are per key, on {noun}: the geometric mean of insert, hit and miss.
        Throughout, ✗ marks a figure that [chance cannot explain](#method). A filter does not need
        [a good general hash](#is-it-a-good-general-hash).",
        usual = round_percent(USUAL_RATE),
        noun = facts.noun_of(0),
    });
}

fn grade_for_a_filter(standing: &Standing) -> &'static str {
    match standing.figures {
        _ if standing.misses_rate() => "**no**: misses its rate",
        _ if standing.flaw.is_some() => "**no**: fails a stress test",
        figures if figures.about.weakness.is_some() => "**no**: a baseline",
        figures if figures.stress.is_empty() => "keeps its rates; not stress-tested",
        _ => "yes",
    }
}

fn general_grade(standing: &Standing) -> &'static str {
    let found = &standing.figures.independence;
    match () {
        () if found.fails(&found.worst_bit) => "no: poor avalanche",
        () if found.fails(&found.worst_pair) => "no: bits are not independent",
        () if !standing.is_sound() => "no",
        () => "passes both tests",
    }
}

/// Which to use, which to avoid, and why.
pub(super) fn verdict(facts: &Facts) -> String {
    let mut paragraphs = vec![advice(facts)];
    if let (Some(choice), Some(faster)) = (facts.verdict.choice(), facts.verdict.faster_choice()) {
        paragraphs.push(speed_advice(facts, choice, faster));
    }

    let standings = || facts.verdict.ranking.iter();
    let sound_users = standings().filter(|one| one.is_sound() && one.figures.about.is_users);
    paragraphs.extend(sound_users.map(|standing| praise(facts, standing.figures)));

    let avoid = || standings().filter(|standing| !standing.is_sound());
    if avoid().next().is_some() {
        let names = list(avoid().map(|standing| name(standing.figures)));
        let reasons: Vec<_> = avoid().map(|standing| reason(facts, standing)).collect();
        paragraphs.push(format!("**Avoid {names}.**\n\n{}", reasons.join("\n")));
    }
    let gaps = gaps(facts);
    if !gaps.is_empty() {
        paragraphs.push(format!(
            "**What this run leaves open.** {}",
            gaps.join("\n")
        ));
    }
    paragraphs.join("\n\n")
}

fn advice(facts: &Facts) -> String {
    let (total, noun) = (thousands(facts.keys.total()), facts.noun());
    let usual = round_percent(USUAL_RATE);
    if !facts.verdict.enough_keys {
        return formatdoc! {"
            **Too few keys to measure a rate.** There are {total} distinct keys, and measuring a rate of {usual}
            takes at least {}. The rates and times on them are mostly noise, so no strategy is chosen.",
            thousands(keys_needed(USUAL_RATE)),
        };
    }
    let Some(choice) = facts.verdict.choice() else {
        return "**No strategy passed every test.**".into();
    };
    let [single, batch] = Call::ALL.map(|call| figure(choice.nanos(call)));
    let rivals = match facts.verdict.faster_choice() {
        None if facts.verdict.judges_speed => {
            " No strategy that is good for a filter is clearly faster there."
        }
        _ => "",
    };
    formatdoc! {"
        **Use {name}.** {merit}It {passes}.
        On {total} {noun}, a filter sized for {usual} gives {rate} false positives.
        On {cpu}, it takes {single} ns a key one at a time, and {batch} ns in batches.{rivals}",
        name = name(choice),
        merit = if choice.about.is_default { "It is the default. " } else { "" },
        passes = passes(facts, choice),
        rate = percent(choice.on_key_sets[0].ours.rate()),
        cpu = escape(&facts.cpu()),
    }
}

/// The tests that a sound strategy took, as a clause whose subject is the strategy.
fn passes(facts: &Facts, figures: &Figures) -> String {
    let key_sets = (0..figures.on_key_sets.len()).map(|key_set| facts.noun_of(key_set).into());
    let stress = match (figures.stress.is_empty(), facts.record.setting.quick) {
        (true, _) => "",
        (false, true) => ", and passes the short stress tests",
        (false, false) => ", and passes the stress tests",
    };
    format!("keeps its rate on {}{stress}", list(key_sets))
}

fn speed_advice(facts: &Facts, choice: &Figures, faster: &Figures) -> String {
    let [single, batch] = Call::ALL.map(|call| choice.nanos(call) / faster.nanos(call));
    let when = match (single > 1.0, batch > 1.0) {
        (false, _) => " in batches",
        (_, false) => " one key at a time",
        _ => "",
    };
    formatdoc! {"
        **For the most speed{when} on {cpu}, use {name}.** {comparison}
        It {passes}.
        Another CPU can rank the strategies differently, so run the report on yours.",
        cpu = escape(&facts.cpu()),
        name = name(faster),
        comparison = comparison(facts, faster, choice),
        passes = passes(facts, faster),
    }
}

fn comparison(facts: &Facts, figures: &Figures, other: &Figures) -> String {
    let [single, batch] = Call::ALL.map(|call| figure(other.nanos(call) / figures.nanos(call)));
    format!(
        "On {}, its filter has {batch} times the speed of {} in batches, and {single} times one key at a time.",
        facts.noun_of(0),
        name(other),
    )
}

/// What a user's own strategy achieved.
fn praise(facts: &Facts, figures: &Figures) -> String {
    formatdoc! {"
        **Your {name} {passes}.**
        {comparison} That holds for {cpu}.",
        name = name(figures),
        passes = passes(facts, figures),
        comparison = comparison(facts, figures, &facts.record.strategies[0]),
        cpu = escape(&facts.cpu()),
    }
}

fn reason(facts: &Facts, standing: &Standing) -> String {
    let figures = standing.figures;
    let reason = match (standing.missed_rate, &standing.flaw) {
        (Some(missed), _) => format!(
            "gives {} false positives on {}, where {} was asked. It has {} distinct values for {} of them",
            percent(missed.measured.rate()),
            facts.noun_of(missed.key_set),
            round_percent(missed.target),
            thousands(figures.on_key_sets[missed.key_set].distinct_values),
            thousands(facts.record.key_sets[missed.key_set].total()),
        ),
        (None, Some(flaw)) => format!(
            "keeps its rates here, but {}",
            super::stress::describe(flaw)
        ),
        (None, None) => format!(
            "misses no rate here, but is only a baseline because {}",
            escape(figures.about.weakness.as_deref().unwrap_or_default()),
        ),
    };
    format!("- {} {reason}.", name(figures))
}

/// The tests that did not run, or not in full.
fn gaps(facts: &Facts) -> Vec<String> {
    let (setting, mut gaps) = (&facts.record.setting, Vec::new());
    let untested = facts
        .verdict
        .sound()
        .filter(|figures| figures.stress.is_empty());
    let untested = list(untested.map(name));
    if !untested.is_empty() {
        gaps.push(format!(
            "The stress tests did not run on {untested}. Leave out `--keys` to run them."
        ));
    }
    let unmeasured = super::results::unmeasurable_rates(facts);
    if !unmeasured.is_empty() {
        gaps.push(format!(
            "There are too few keys to test a rate of {unmeasured}."
        ));
    }
    if setting.quick {
        gaps.push(
            "With `--quick`, timings are rough and small samples find only gross flaws.".into(),
        );
    }
    if setting.is_debug_build {
        gaps.push("This was a debug build, so ignore its timings: build with `--release`.".into());
    }
    gaps
}
