//! Charts with a row for each contestant, and several panels side by side.

use bench_kit::{bytes, figure, thousands};

use super::axis::{Axis, Span, number};
use super::{Chart, MARGIN, TOP, WIDTH};
use crate::record::{Call, Tally, Tutorial, USUAL_RATE};
use crate::render::Facts;
use crate::render::text::{duration, percent, round_percent, wrong_answers};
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
        "Filters sized for {}. Red marks a rate that is too high to be chance. Times are for {}, on {}.",
        round_percent(USUAL_RATE),
        facts.noun_of(0),
        facts.cpu(),
    );
    let names = facts
        .ranking
        .iter()
        .map(|figures| figures.about.name.as_str());
    let mut chart = rows.chart("False positives and speed of each hash", &subtitle, names);
    rate_panel(&mut chart, facts, &rows, (150.0, 380.0));
    speed_panel(&mut chart, facts, &rows, (530.0, 800.0));
    chart
}

/// Two dots for each strategy: its rate on the main keys, and below it the worst on any others.
fn rate_panel(chart: &mut Chart, facts: &Facts, rows: &Rows, span: Span) {
    let left = span.0;
    chart.text((left, TOP + 6.0), "False positives", "heading");
    let main = format!("on {}", facts.noun_of(0));
    for (across, mark, label) in [
        (0.0, "solid", &*main),
        (105.0, "ring", "worst on other keys"),
    ] {
        chart.circle(
            (left + across + 5.0, TOP + 27.0),
            4.0,
            &format!("{mark} plain"),
        );
        chart.text((left + across + 15.0, TOP + 27.0), label, "note");
    }

    let axis = Axis::logarithmic(10.0, [USUAL_RATE / 10.0, 1.0].into_iter(), span);
    axis.draw_across(chart, rows.span(), round_percent);
    let (target, (bottom, top)) = (axis.pixel(USUAL_RATE), rows.span());
    chart.line((target, top), (target, bottom), "limit");
    for (row, standing) in facts.verdict.ranking.iter().enumerate() {
        let figures = standing.figures;
        let (main, (key_set, worst)) = (figures.on_key_sets[0].ours, figures.worst_on_other_keys());
        let other = format!(" on {}", facts.noun_of(key_set));
        for (tally, down, mark, keys) in [(main, -7.0, "solid", ""), (worst, 7.0, "ring", &other)] {
            let (x, y) = (axis.pixel(tally.rate()), rows.middle(row) + down);
            chart.circle((x, y), 4.0, &format!("{mark} {}", colour(tally)));
            let label = percent(tally.rate()) + keys;
            chart.text((x.max(target) + 10.0, y), &label, "note");
        }
        // Good rates must not look like approval. A missed rate has its own red mark here.
        if !standing.flaws.is_empty() && !standing.misses_rate() {
            chart.text(
                (span.1 + 6.0, rows.middle(row)),
                "fails a stress test",
                "solid bad",
            );
        }
    }
}

/// Red is for a rate that is too far above the usual one to be chance.
fn colour(tally: Tally) -> &'static str {
    if is_over(tally, USUAL_RATE) {
        "bad"
    } else {
        "good"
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
        chart.text((left + 225.0, TOP + 27.0), "to avoid", "note");
    }
}

/// The tutorial's searches: time, memory, and the wrong answers that it does not count.
pub(in crate::render) fn searches(found: &Tutorial, cpu: &str) -> Chart {
    const WRONG_ANSWERS: f64 = 655.0;
    let searches = &found.searches;
    let rows = Rows {
        top: TOP + 24.0,
        count: searches.len(),
    };
    let subtitle = format!(
        "Among {} words, on {cpu}. Time and memory are on logarithmic scales.",
        thousands(found.words)
    );
    let names = searches.iter().map(|search| search.name.as_str());
    let mut chart = rows.chart("Ways to look up a word", &subtitle, names);

    let nanos = searches.iter().map(|search| search.hit_nanos);
    let time = Axis::logarithmic(100.0, nanos, (150.0, 350.0));
    let sizes = searches.iter().map(|search| search.bytes as f64);
    let memory = Axis::logarithmic(32.0, sizes, (430.0, 570.0));
    time.draw_across(&mut chart, rows.span(), |tick| tidy(&duration(tick)));
    memory.draw_across(&mut chart, rows.span(), |tick| tidy(&bytes(tick as u64)));
    chart.text(
        (WRONG_ANSWERS, TOP + 6.0),
        "False positives (95% interval)",
        "heading",
    );
    for (axis, title) in [(&time, "Time to find a word"), (&memory, "Memory")] {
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
            let class = format!("solid {}", colour(miss.wrong));
            chart.circle((WRONG_ANSWERS + 5.0, y), 5.0, &class);
            chart.text(
                (WRONG_ANSWERS + 16.0, y),
                &wrong_answers(miss.wrong),
                "note",
            );
        }
    }
    chart
}
