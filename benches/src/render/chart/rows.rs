//! Charts with a row for each contestant, and several panels side by side.

use bench_kit::{bytes, figure, thousands};

use super::axis::{Axis, Span, number};
use super::{Chart, MARGIN, TOP, WIDTH};
use crate::record::{Call, Tutorial, USUAL_RATE};
use crate::render::Facts;
use crate::render::text::{duration, percent, round_percent};
use crate::stats::is_over;

const ROW: f64 = 34.0;
const BAR: f64 = 11.0;

struct Rows {
    top: f64,
    count: usize,
}

impl Rows {
    fn middle(&self, row: usize) -> f64 {
        self.top + (row as f64 + 0.5) * ROW
    }

    fn span(&self) -> Span {
        (self.top + self.count as f64 * ROW, self.top)
    }

    fn chart<'a>(
        &self,
        title: &str,
        subtitle: &str,
        names: impl Iterator<Item = &'a str>,
    ) -> Chart {
        let mut chart = Chart::new(title, subtitle, self.span().0 + 36.0);
        for (row, name) in names.enumerate() {
            let y = self.middle(row);
            if row % 2 == 0 {
                chart.rectangle(
                    (MARGIN - 8.0, y - ROW / 2.0),
                    (WIDTH - 2.0 * MARGIN + 16.0, ROW),
                    "band",
                );
            }
            chart.text((MARGIN, y), name, "heading");
        }
        chart
    }
}

fn bar(chart: &mut Chart, axis: &Axis, y: f64, value: f64, label: &str, class: &str) {
    let (start, end) = (axis.pixel(0.0), axis.pixel(value));
    chart.rectangle((start, y - BAR / 2.0), (end - start, BAR), class);
    chart.text((end + 6.0, y), label, "note");
}

/// For a logarithmic axis, which has no zero for a bar to start from.
fn dot(chart: &mut Chart, axis: &Axis, y: f64, value: f64, label: &str) {
    let x = axis.pixel(value);
    chart.circle((x, y), 5.0, "solid good");
    chart.text((x + 11.0, y), label, "note");
}

/// `1.00 MiB` as `1 MiB`.
fn tidy(quantity: &str) -> String {
    quantity.replace(".00 ", " ").replace(".0 ", " ")
}

/// Every strategy's rate beside its speed.
pub(in crate::render) fn summary(facts: &Facts) -> Chart {
    let rows = Rows {
        top: TOP + 44.0,
        count: facts.ranking.len(),
    };
    let subtitle = format!(
        "A filter sized for {} and filled with {} {}, then asked about {} others",
        round_percent(USUAL_RATE),
        thousands(facts.keys.inserted),
        facts.noun(),
        thousands(facts.keys.held_out),
    );
    let names = facts.ranking.iter().map(|figures| figures.name.as_str());
    let mut chart = rows.chart("False positives and speed of each hash", &subtitle, names);
    rate_panel(&mut chart, facts, &rows, (160.0, 405.0));
    speed_panel(&mut chart, facts, &rows, (530.0, 800.0));
    chart
}

fn rate_panel(chart: &mut Chart, facts: &Facts, rows: &Rows, span: Span) {
    let (left, right) = span;
    chart.text((left, TOP + 6.0), "False positives", "heading");
    chart.circle((left + 5.0, TOP + 27.0), 4.5, "solid plain");
    chart.text((left + 16.0, TOP + 27.0), "our filter", "note");
    chart.circle((left + 92.0, TOP + 27.0), 7.0, "ring plain");
    chart.text(
        (left + 105.0, TOP + 27.0),
        "hand-written, hash unmixed",
        "note",
    );

    let axis = Axis::logarithmic(10.0, [USUAL_RATE / 10.0, 1.0].into_iter(), span);
    axis.draw_across(chart, rows.span(), round_percent);
    let (target, (bottom, top)) = (axis.pixel(USUAL_RATE), rows.span());
    chart.line((target, top), (target, bottom), "limit");
    for (row, figures) in facts.ranking.iter().enumerate() {
        let (found, y) = (&figures.on_key_sets[0], rows.middle(row));
        for (tally, radius, mark) in [(found.unmixed, 7.0, "ring"), (found.ours, 4.5, "solid")] {
            let colour = if is_over(tally, USUAL_RATE) {
                "bad"
            } else {
                "good"
            };
            chart.circle(
                (axis.pixel(tally.rate()), y),
                radius,
                &format!("{mark} {colour}"),
            );
        }
        chart.text((right + 78.0, y), &percent(found.ours.rate()), "end");
    }
}

fn speed_panel(chart: &mut Chart, facts: &Facts, rows: &Rows, span: Span) {
    let left = span.0;
    chart.text((left, TOP + 6.0), "Nanoseconds per key", "heading");
    let bars = [
        (Call::Single, "pale", "one at a time", 0.0, -6.5),
        (Call::Batch, "solid", "in batches", 110.0, 6.5),
    ];
    let nanos = facts
        .ranking
        .iter()
        .flat_map(|figures| Call::ALL.map(|call| figures.nanos(call)));
    let axis = Axis::linear(nanos.fold(0.0, f64::max), span);
    axis.draw_across(chart, rows.span(), number);
    for (call, mark, label, across, down) in bars {
        chart.rectangle(
            (left + across, TOP + 27.0 - BAR / 2.0),
            (BAR, BAR),
            &format!("{mark} good"),
        );
        chart.text((left + across + 17.0, TOP + 27.0), label, "note");
        for (row, standing) in facts.verdict.ranking.iter().enumerate() {
            let colour = if standing.is_sound() { "good" } else { "plain" };
            let nanos = standing.figures.nanos(call);
            bar(
                chart,
                &axis,
                rows.middle(row) + down,
                nanos,
                &figure(nanos),
                &format!("{mark} {colour}"),
            );
        }
    }
    if facts.verdict.sound().count() < facts.ranking.len() {
        chart.rectangle(
            (left + 208.0, TOP + 27.0 - BAR / 2.0),
            (BAR, BAR),
            "solid plain",
        );
        chart.text((left + 225.0, TOP + 27.0), "not sound", "note");
    }
}

/// The tutorial's searches: time, memory, and the wrong answers that it does not count.
pub(in crate::render) fn searches(found: &Tutorial) -> Chart {
    let searches = &found.searches;
    let rows = Rows {
        top: TOP + 24.0,
        count: searches.len(),
    };
    let subtitle = format!(
        "Among {} words; time and memory are on logarithmic scales",
        thousands(found.words)
    );
    let names = searches.iter().map(|search| search.name.as_str());
    let mut chart = rows.chart("Ways to look up a word", &subtitle, names);

    let nanos = searches.iter().map(|search| search.hit_nanos);
    let time = Axis::logarithmic(100.0, nanos, (150.0, 350.0));
    let sizes = searches.iter().map(|search| search.bytes as f64);
    let memory = Axis::logarithmic(32.0, sizes, (430.0, 570.0));
    let wrong = Axis::with_ticks(vec![0.0, 0.5, 1.0], (670.0, 795.0));
    time.draw_across(&mut chart, rows.span(), |tick| tidy(&duration(tick)));
    memory.draw_across(&mut chart, rows.span(), |tick| tidy(&bytes(tick as u64)));
    wrong.draw_across(&mut chart, rows.span(), round_percent);
    for (axis, title) in [
        (&time, "Time to find a word"),
        (&memory, "Memory"),
        (&wrong, "False positives"),
    ] {
        chart.text((axis.pixel(0.0), TOP + 6.0), title, "heading");
    }

    for (row, search) in searches.iter().enumerate() {
        let y = rows.middle(row);
        dot(
            &mut chart,
            &time,
            y,
            search.hit_nanos,
            &duration(search.hit_nanos),
        );
        dot(
            &mut chart,
            &memory,
            y,
            search.bytes as f64,
            &bytes(search.bytes),
        );
        if let Some(miss) = &search.miss {
            let rate = miss.wrong.rate();
            bar(&mut chart, &wrong, y, rate, &percent(rate), "solid bad");
        }
    }
    chart
}
