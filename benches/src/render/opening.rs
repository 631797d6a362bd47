//! The verdict, and the chart and table that sum up the reasons.

use bench_kit::{escape, figure, thousands};
use indoc::formatdoc;

use super::text::{self, flagged, list, name, percent, round_percent};
use super::{Facts, Page, chart};
use crate::record::{Call, Figures, USUAL_RATE};
use crate::stats::{is_over, keys_needed};
use crate::verdict::{MissedRate, Standing};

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

    let usual = round_percent(USUAL_RATE);
    let rate_title = format!("Rate, sized for {usual}");
    let header = [
        "What it is",
        "Verdict",
        &rate_title,
        "ns, one key",
        "ns, batch",
    ];
    page.add(text::strategy_table(&facts.ranking, header, |figures| {
        let ours = figures.on_key_sets[0].ours;
        [
            escape(&figures.description),
            grade(facts, figures).into(),
            flagged(percent(ours.rate()), is_over(ours, USUAL_RATE)),
            figure(figures.nanos(Call::Single)),
            figure(figures.nanos(Call::Batch)),
        ]
    }));
    page.add(formatdoc! {"
        Times are per key: the geometric mean of insert, hit and miss. Throughout, ✗ marks a figure that
        chance cannot explain; [the method](#method) says how that is decided."
    });
}

fn grade(facts: &Facts, figures: &Figures) -> &'static str {
    let is = |other: &Figures| other.name == figures.name;
    let verdict = &facts.verdict;
    match verdict.ranking.iter().find(|standing| is(standing.figures)) {
        Some(standing) if standing.misses_rate() => "avoid",
        _ if figures.weakness.is_some() => "baseline only",
        Some(standing) if !standing.is_sound() => "fails a stress test",
        _ if !verdict.enough_keys => "too few keys",
        _ if verdict.choice().is_some_and(is) => "**use**",
        _ if verdict.faster_choice().is_some_and(is) => "**use for speed**",
        _ => "sound",
    }
}

/// Which to use, which to avoid, and why.
pub(super) fn verdict(facts: &Facts) -> String {
    let mut paragraphs = vec![advice(facts)];
    if let (Some(choice), Some(faster)) = (facts.verdict.choice(), facts.verdict.faster_choice()) {
        paragraphs.push(speed_advice(choice, faster));
    }

    let unsound = facts
        .verdict
        .ranking
        .iter()
        .filter(|standing| !standing.is_sound());
    let (avoid, doubtful): (Vec<_>, Vec<_>) =
        unsound.partition(|standing| standing.misses_rate() || standing.figures.weakness.is_some());
    for (lead, standings) in [("Avoid", avoid), ("Be wary of", doubtful)] {
        if !standings.is_empty() {
            let names = list(standings.iter().map(|standing| name(standing.figures)));
            let reasons: Vec<_> = standings
                .iter()
                .map(|standing| reason(facts, standing))
                .collect();
            paragraphs.push(format!("**{lead} {names}.**\n\n{}", reasons.join("\n")));
        }
    }
    if facts.record.setting.quick {
        paragraphs.push("This was a quick run, so its timings are rough.".into());
    }
    paragraphs.join("\n\n")
}

fn advice(facts: &Facts) -> String {
    let (total, noun) = (thousands(facts.keys.total()), facts.noun());
    let usual = round_percent(USUAL_RATE);
    if !facts.verdict.enough_keys {
        return formatdoc! {"
            **Too few keys for a sound rate.** There are {total} distinct keys, and measuring a rate of {usual}
            takes at least {}. The rates and times below are mostly noise, so no strategy is chosen.",
            thousands(keys_needed(USUAL_RATE)),
        };
    }
    let Some(choice) = facts.verdict.choice() else {
        return "**No strategy passed every test.**".into();
    };
    let [single, batch] = Call::ALL.map(|call| figure(choice.nanos(call)));
    let tests = if choice.stress.is_empty() {
        ""
    } else {
        " and passes every stress test"
    };
    let merit = match facts.verdict.faster_choice() {
        Some(_) => "It is the default.",
        None => "No sound strategy is clearly faster.",
    };
    formatdoc! {"
        **Use {name}.** {merit} It keeps every rate that was asked of it{tests}.
        On {total} {noun}, a filter sized for {usual} gives {rate} false positives. It takes {single} ns a key
        one at a time, and {batch} ns in batches.",
        name = name(choice),
        rate = percent(choice.on_key_sets[0].ours.rate()),
    }
}

fn speed_advice(choice: &Figures, faster: &Figures) -> String {
    let [single, batch] = Call::ALL.map(|call| choice.nanos(call) / faster.nanos(call));
    let when = match (single > 1.0, batch > 1.0) {
        (false, _) => " in batches",
        (_, false) => " one key at a time",
        _ => "",
    };
    formatdoc! {"
        **For the most speed{when}, use {faster}.** It passes the same tests. Its filter has {batch} times
        the speed of {choice} in batches, and {single} times one key at a time.",
        faster = name(faster),
        choice = name(choice),
        batch = figure(batch),
        single = figure(single),
    }
}

fn reason(facts: &Facts, standing: &Standing) -> String {
    let figures = standing.figures;
    let reason = match (standing.missed_rate, &standing.flaw) {
        (
            Some(MissedRate {
                key_set,
                target,
                measured,
            }),
            _,
        ) => format!(
            "gives {} false positives where {} was asked. It has {} distinct values for {} {}",
            percent(measured.rate()),
            round_percent(target),
            thousands(figures.on_key_sets[key_set].distinct_values),
            thousands(facts.record.key_sets[key_set].total()),
            facts.noun_of(key_set),
        ),
        (None, Some(flaw)) => format!(
            "keeps its rates here, but {}",
            super::stress::describe(flaw)
        ),
        (None, None) => format!(
            "misses no rate here, but is only a baseline because {}",
            escape(figures.weakness.as_deref().unwrap_or_default()),
        ),
    };
    format!("- {} {reason}.", name(figures))
}
