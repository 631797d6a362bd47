//! Each strategy's rate and speed in our filter.

use bench_kit::{Table, escape, figure, thousands};
use indoc::formatdoc;

use super::text::{
    self, flagged, list, name, percent, rate_with_interval, round_percent, strategy_table,
};
use super::{Facts, Page, chart};
use crate::record::{Call, Figures, Layout, Rate, Timing, USUAL_RATE};
use crate::stats::{geometric_mean, is_over, keys_needed};

pub(super) fn write(page: &mut Page, facts: &Facts) {
    rates(page, facts);
    speeds(page, facts);
    lengths(page, facts);
}

fn rates(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ## False-positive rates

        Each filter is sized for {inserted} {noun} and filled with them, then asked about {held_out} others.
        The target is a ceiling, so the rate to expect of an ideal hash is a little lower. A measured rate
        can still land just over the target by chance. Its 95% confidence interval is in brackets.

        The default layout keeps a key's bits close together. The classic layout scatters them
        over the whole filter.",
        inserted = thousands(facts.keys.inserted),
        held_out = thousands(facts.keys.held_out),
        noun = facts.noun(),
    });

    let needs = unmeasurable_rates(facts);
    if !needs.is_empty() {
        page.add(format!(
            "**There are too few keys to test a rate of {needs}.**"
        ));
    }
    for layout in Layout::ALL {
        page.add(rate_table(facts, layout));
    }
}

/// The targets that there are too few keys for, as a list.
pub(super) fn unmeasurable_rates(facts: &Facts) -> String {
    let targets = in_layout(facts.ranking[0], Layout::Default).map(|rate| rate.target);
    let unmeasurable = targets.filter(|&target| facts.keys.total() < keys_needed(target));
    list(unmeasurable.map(|target| {
        let needed = thousands(keys_needed(target));
        format!("{} (which takes {needed})", round_percent(target))
    }))
}

fn in_layout(figures: &Figures, layout: Layout) -> impl Iterator<Item = &Rate> {
    figures
        .rates
        .iter()
        .filter(move |rate| rate.layout == layout)
}

fn rate_table(facts: &Facts, layout: Layout) -> Table {
    let row = |title: &str, figures, cell: &dyn Fn(&Rate) -> String| -> Vec<_> {
        let cells = in_layout(figures, layout).map(cell);
        [title.to_owned()].into_iter().chain(cells).collect()
    };
    let any = &facts.record.strategies[0];
    let target = |rate: &Rate| format!("Target {}", round_percent(rate.target));
    let bits = |rate: &Rate| figure(rate.bit_count as f64 / facts.keys.inserted as f64);
    let measured = |rate: &Rate| match rate.measured {
        Some(tally) => flagged(rate_with_interval(tally), is_over(tally, rate.target)),
        None => "refused: too few bits".into(),
    };

    let mut table = Table::new(row(text::layout(layout), any, &target));
    table.row(row("*bits per key*", any, &bits));
    table.row(row("*an ideal hash*", any, &|rate| percent(rate.model)));
    for figures in &facts.ranking {
        table.row(row(&name(figures), figures, &measured));
    }
    table
}

fn timings(figures: &Figures, layout: Layout) -> impl Iterator<Item = Timing> {
    let speeds = figures
        .speeds
        .iter()
        .filter(move |speed| speed.layout == layout);
    speeds.map(|speed| speed.timing)
}

fn speeds(page: &mut Page, facts: &Facts) {
    page.add(formatdoc! {"
        ## Speed

        Nanoseconds per key, hashing included, on {noun} in a filter sized for {usual}, on {cpu}.
        A hit asks for a key that was inserted, and a miss for one that was not. Bold is the fastest strategy that
        is good for a filter. Spread shows the noise: the row's widest interquartile range, as a share of its median.",
        noun = facts.noun_of(0),
        cpu = escape(&facts.cpu()),
        usual = round_percent(USUAL_RATE),
    });
    for layout in Layout::ALL {
        let nanos = |figures: &Figures| -> Vec<_> {
            timings(figures, layout)
                .map(|timing| timing.nanos)
                .collect()
        };
        let sound: Vec<_> = facts.verdict.sound().map(nanos).collect();
        let cell = |(column, nanos): (usize, f64)| {
            let best = sound.iter().map(|row| row[column]).reduce(f64::min);
            if best == Some(nanos) {
                format!("**{}**", figure(nanos))
            } else {
                figure(nanos)
            }
        };
        let title = text::layout(layout);
        let mut table = Table::new([
            title,
            "Insert",
            "Hit",
            "Miss",
            "Batch insert",
            "Batch hit",
            "Batch miss",
            "Spread",
        ]);
        for figures in &facts.ranking {
            let cells = nanos(figures).into_iter().enumerate().map(cell);
            let spread = timings(figures, layout)
                .map(|timing| timing.spread)
                .fold(0.0, f64::max);
            let cells = cells.chain([format!("{:.0}%", 100.0 * spread)]);
            table.row([name(figures)].into_iter().chain(cells));
        }
        page.add(table);
    }

    if let Some(choice) = facts.verdict.choice() {
        let classic = geometric_mean(timings(choice, Layout::Classic).map(|timing| timing.nanos));
        page.add(formatdoc! {"
            With {name}, batches run at {batch} times the speed of single calls, and the default layout at
            {layout} times the speed of the classic one.",
            name = name(choice),
            batch = figure(choice.nanos(Call::Single) / choice.nanos(Call::Batch)),
            layout = figure(classic / choice.overall_nanos()),
        });
    }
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
        let chosen = speeds.filter(|speed| speed.length.is_power_of_two());
        chosen
            .map(|speed| (speed.length, speed.timing.nanos))
            .collect()
    };
    let header = shown(facts.ranking[0])
        .into_iter()
        .map(|(length, _)| format!("{length} B"));
    page.add("Nanoseconds per key:");
    page.add(strategy_table(&facts.ranking, header, |figures| {
        shown(figures).into_iter().map(|(_, nanos)| figure(nanos))
    }));
}
