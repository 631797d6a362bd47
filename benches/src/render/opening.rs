//! The verdict, and the chart and table that sum up the reasons.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{self, list, name, percent, round_count, round_percent, usual_rate};
use super::{Facts, Page, chart, flaws};
use crate::record::{Call, Figures, USUAL_RATE};
use crate::stats::keys_needed;
use crate::verdict::Standing;

pub(super) fn write(page: &mut Page, facts: &Facts) {
    page.add(
        "<!-- Written by bloom-bench from report/figures.json. Edits here are overwritten. -->",
    );
    let users: Vec<_> = users(facts).map(|one| name(one.figures)).collect();
    page.add(match users.as_slice() {
        [name] => format!("# Is {name} good for a Bloom filter?"),
        [_, ..] => "# Are your hashes good for a Bloom filter?".into(),
        [] if facts.record.setting.own_keys => {
            format!("# Which hash for the keys in {}?", escape(&facts.keys.name))
        }
        [] => "# Which hash for a Bloom filter?".into(),
    });
    page.add(verdict(facts));
    page.add(formatdoc! {"
        For a filter, one question matters: does it keep its rate with this hash, whatever the keys? Only if you
        would also use the hash's raw bits, as in a hash table, read [Outside a filter](#outside-a-filter)."
    });
    page.chart("summary", chart::summary(facts));

    let rate_title = format!("Rate on {}", facts.noun_of(0));
    let header = [
        "What it is",
        "Good for a filter?",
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
            grade_for_a_filter(&standing),
            usual_rate(figures.on_key_sets[0].ours),
            format!("{} on {}", usual_rate(worst), facts.noun_of(key_set)),
            figure(figures.nanos(Call::Single)),
            figure(figures.nanos(Call::Batch)),
        ]
    }));
    page.add(formatdoc! {"
        Each filter was sized for {usual}. Times are per key, on {noun}: the geometric mean of insert, hit and miss.
        Throughout, ✗ marks a figure that [chance cannot explain](#method).",
        usual = round_percent(USUAL_RATE),
        noun = facts.noun_of(0),
    });
}

fn grade_for_a_filter(standing: &Standing) -> String {
    match standing.figures {
        _ if standing.misses_rate() => "**no**: misses its rate",
        _ if !standing.flaws.is_empty() => "**no**: fails a stress test",
        _ if standing.is_too_narrow => "**no**: too narrow",
        figures if figures.about.weakness.is_some() => "**no**: a baseline",
        figures if figures.stress.is_empty() => "keeps its rates; not stress-tested",
        figures if figures.is_narrow() => {
            let keys = round_count(figures.keys_suited(USUAL_RATE));
            return format!("yes, up to {keys} keys");
        }
        _ => "yes",
    }
    .into()
}

/// The user's own strategies, in the order in which they were added.
fn users<'a>(facts: &Facts<'a>) -> impl Iterator<Item = Standing<'a>> {
    let strategies = facts.record.strategies.iter();
    strategies
        .filter(|figures| figures.about.is_users)
        .map(Standing::of)
}

/// The verdict on the user's strategies, then which of ours to use, which to avoid, and why.
pub(super) fn verdict(facts: &Facts) -> String {
    let judge = |standing: Standing| match standing.is_sound() {
        true => praise(facts, standing.figures),
        false => format!(
            "**Do not use your {} in a filter.** It {}.",
            name(standing.figures),
            reasons(facts, &standing).join(".\nIt "),
        ),
    };
    let mut paragraphs: Vec<_> = users(facts).map(judge).collect();
    paragraphs.push(advice(facts));
    if let (Some(choice), Some(faster)) = (facts.verdict.choice(), facts.verdict.faster_choice()) {
        paragraphs.push(speed_advice(facts, choice, faster));
    }

    let ours = || {
        facts
            .verdict
            .ranking
            .iter()
            .filter(|one| !one.figures.about.is_users)
    };
    let avoid = || ours().filter(|standing| !standing.is_sound());
    if avoid().next().is_some() {
        let names = list(avoid().map(|standing| name(standing.figures)));
        let item = |one: &Standing| {
            format!(
                "- {} {}.",
                name(one.figures),
                reasons(facts, one).join(". It ")
            )
        };
        let reasons: Vec<_> = avoid().map(item).collect();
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
        None if facts.verdict.judges_speed && !facts.verdict.sound().any(Figures::is_narrow) => {
            " No strategy that is good for a filter is clearly faster there."
        }
        _ => "",
    };
    formatdoc! {"
        **{verb} {name}.** {merit}It {passes}.
        On {total} {noun}, a filter sized for {usual} gives {rate} false positives.
        On {cpu}, it takes {single} ns a key one at a time, and {batch} ns in batches.{rivals}",
        verb = if users(facts).next().is_some() { "If in doubt, use" } else { "Use" },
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

/// What a user's sound strategy achieved.
fn praise(facts: &Facts, figures: &Figures) -> String {
    let mut lines = vec![format!(
        "**Your {} is good for a filter.** It {}.",
        name(figures),
        passes(facts, figures),
    )];
    if figures.is_narrow() {
        lines.push(format!("It {}.", width(figures)));
    }
    if facts.verdict.enough_keys && facts.verdict.judges_speed {
        lines.push(comparison(facts, figures, &facts.record.strategies[0]));
    }
    lines.join("\n")
}

/// The limit of a narrow hash, as a clause whose subject is the strategy.
fn width(figures: &Figures) -> String {
    let [usual, strict] = [USUAL_RATE, USUAL_RATE / 100.0].map(|rate| {
        let keys = round_count(figures.keys_suited(rate));
        format!("{keys} keys at a rate of {}", round_percent(rate))
    });
    format!(
        "has {} bits, which suit up to {usual}, or {strict}. For ten times as many, the library refuses the filter",
        figures.hash_bits,
    )
}

/// Why a strategy is not good for a filter, as clauses whose subject is the strategy. Causes come first.
fn reasons(facts: &Facts, standing: &Standing) -> Vec<String> {
    let figures = standing.figures;
    let flaws = standing.flaws.iter();
    let mut reasons: Vec<_> = flaws
        .map(|(seed, flaw)| flaws::describe(*seed, flaw))
        .collect();
    if standing.is_too_narrow {
        let keys = thousands(facts.keys.inserted);
        reasons.push(format!(
            "is too narrow for {keys} {}: it {}",
            facts.noun(),
            width(figures)
        ));
    }
    reasons.extend(standing.missed_rate.map(|missed| {
        format!(
            "gives {} false positives on {}, where {} was asked. It has {} distinct values for {} of them",
            percent(missed.measured.rate()),
            facts.noun_of(missed.key_set),
            round_percent(missed.target),
            thousands(figures.on_key_sets[missed.key_set].distinct_values),
            thousands(facts.record.key_sets[missed.key_set].total()),
        )
    }));
    if let (Some(weakness), true) = (&figures.about.weakness, reasons.is_empty()) {
        let weakness = escape(weakness);
        reasons.push(format!(
            "misses no rate here, but is only a baseline because {weakness}"
        ));
    }
    reasons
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
    let mut passed = users(facts).filter(Standing::is_sound);
    if let Some(stress) = passed.find_map(|standing| standing.figures.stress.first()) {
        gaps.push(format!(
            "Keys of over {} bytes were only sampled, so a narrow blind spot could hide in them.",
            thousands(stress.every_byte_up_to as u64),
        ));
    }
    if setting.quick {
        gaps.push("With `--quick`, timings are rough and small samples miss slight biases.".into());
    }
    if setting.is_debug_build {
        gaps.push("This was a debug build, so ignore its timings: build with `--release`.".into());
    }
    gaps
}
