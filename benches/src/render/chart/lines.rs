//! Charts with a line for each strategy.

use super::axis::{Axis, Span, number};
use super::{Chart, Point, TOP};
use crate::record::{Call, Figures, USUAL_RATE};
use crate::render::Facts;
use crate::render::text::{self, round_percent};

const HEIGHT: f64 = 420.0;
const UP: Span = (HEIGHT - 54.0, TOP + 22.0);
const ACROSS: Span = (70.0, 680.0);
const LEGEND: f64 = 704.0;
/// As many as the style sheet has.
const COLOURS: usize = 10;

struct Plot {
    x: Axis,
    y: Axis,
}

impl Plot {
    fn curve(&self, chart: &mut Chart, points: impl Iterator<Item = Point>, class: &str) {
        let shown = points.filter(|&(_, y)| self.y.covers(y));
        chart.curve(
            shown.map(|(x, y)| (self.x.pixel(x), self.y.pixel(y))),
            class,
        );
    }

    fn limit(&self, chart: &mut Chart, value: f64, label: &str) {
        let y = self.y.pixel(value);
        chart.line((ACROSS.0, y), (ACROSS.1, y), "limit");
        chart.text((ACROSS.0 + 8.0, y - 11.0), label, "note");
    }
}

fn titles(chart: &mut Chart, (left, right): Span, above: &str, below: &str) {
    chart.text((left, TOP + 4.0), above, "heading");
    chart.text(((left + right) / 2.0, UP.0 + 34.0), below, "note middle");
}

/// Baselines are dashed.
fn pen(facts: &Facts, figures: &Figures) -> String {
    let dashes = if figures.weakness.is_some() {
        " dashed"
    } else {
        ""
    };
    format!("line c{}{dashes}", facts.colour_of(figures) % COLOURS)
}

fn legend(chart: &mut Chart, facts: &Facts, strategies: &[&Figures]) {
    for (row, figures) in strategies.iter().enumerate() {
        legend_row(chart, row, &figures.name, &pen(facts, figures));
    }
}

fn legend_row(chart: &mut Chart, row: usize, name: &str, class: &str) {
    let y = UP.1 + 8.0 + 22.0 * row as f64;
    chart.line((LEGEND, y), (LEGEND + 22.0, y), class);
    chart.text((LEGEND + 32.0, y), name, "");
}

pub(in crate::render) fn rate_by_fill(facts: &Facts) -> Chart {
    const MODEL: &str = "line wide plain";
    let usual = round_percent(USUAL_RATE);
    let subtitle =
        format!("One filter for each strategy, sized for {usual} and filled to twice its capacity");
    let mut chart = Chart::new("False positives as a filter fills", &subtitle, HEIGHT);
    let plot = Plot {
        x: Axis::with_ticks(vec![0.0, 0.5, 1.0, 1.5, 2.0], ACROSS),
        y: Axis::logarithmic(10.0, [USUAL_RATE / 1_000.0, 1.0].into_iter(), UP),
    };
    plot.x.draw_across(&mut chart, UP, round_percent);
    plot.y.draw_up(&mut chart, ACROSS, round_percent);
    titles(
        &mut chart,
        ACROSS,
        "False positives",
        "keys inserted, as a share of the capacity",
    );
    plot.limit(&mut chart, USUAL_RATE, "target");

    let model = facts.ranking[0]
        .fill
        .iter()
        .map(|step| (step.load, step.model));
    plot.curve(&mut chart, model, MODEL);
    for figures in facts.ranking.iter().rev() {
        let measured = figures
            .fill
            .iter()
            .map(|step| (step.load, step.measured.rate()));
        plot.curve(&mut chart, measured, &pen(facts, figures));
    }
    legend(&mut chart, facts, &facts.ranking);
    legend_row(&mut chart, facts.ranking.len(), "model", MODEL);
    chart
}

pub(in crate::render) fn speed_by_length(facts: &Facts) -> Chart {
    let subtitle = "Nanoseconds per key; both scales are logarithmic, and lower is faster";
    let mut chart = Chart::new("Time to hash a key, by its length", subtitle, HEIGHT);
    let all = || facts.ranking.iter().flat_map(|figures| &figures.by_length);
    for (call, across) in [
        (Call::Single, (70.0, 338.0)),
        (Call::Batch, (412.0, ACROSS.1)),
    ] {
        let plot = Plot {
            x: Axis::logarithmic(4.0, all().map(|speed| speed.length as f64), across),
            y: Axis::logarithmic(10.0, all().map(|speed| speed.timing.nanos), UP),
        };
        plot.x.draw_across(&mut chart, UP, number);
        plot.y.draw_up(&mut chart, across, number);
        titles(&mut chart, across, text::call(call), "key length in bytes");
        for figures in facts.ranking.iter().rev() {
            let speeds = figures.by_length.iter().filter(|speed| speed.call == call);
            let points = speeds.map(|speed| (speed.length as f64, speed.timing.nanos));
            plot.curve(&mut chart, points, &pen(facts, figures));
        }
    }
    legend(&mut chart, facts, &facts.ranking);
    chart
}

pub(in crate::render) fn bias_by_length(facts: &Facts, tested: &[&Figures]) -> Chart {
    let subtitle = "The most biased pair of a key bit and a digest bit, under the worst seed";
    let mut chart = Chart::new("Avalanche bias at every key length", subtitle, HEIGHT);
    let worst = |figures: &Figures| -> Vec<Point> {
        let lengths = figures.stress[0].avalanche.iter().enumerate();
        let points = lengths.map(|(place, found)| {
            let seeds = figures
                .stress
                .iter()
                .map(|stress| stress.avalanche[place].share_of_tolerance());
            (found.length as f64, seeds.fold(0.0, f64::max))
        });
        points.collect()
    };
    let curves: Vec<_> = tested.iter().map(|figures| worst(figures)).collect();
    let highest = curves
        .iter()
        .flatten()
        .map(|point| point.1)
        .fold(1.1, f64::max);
    let lengths = (0..=curves[0].len()).step_by(16);
    let plot = Plot {
        x: Axis::with_ticks(lengths.map(|length| length as f64).collect(), ACROSS),
        y: Axis::linear(highest, UP),
    };
    plot.x.draw_across(&mut chart, UP, number);
    plot.y.draw_up(&mut chart, ACROSS, number);
    titles(
        &mut chart,
        ACROSS,
        "Bias, as a multiple of the tolerance",
        "key length in bytes",
    );
    plot.limit(&mut chart, 1.0, "fails above this line");
    for (figures, curve) in tested.iter().zip(curves).rev() {
        plot.curve(&mut chart, curve.into_iter(), &pen(facts, figures));
    }
    legend(&mut chart, facts, tested);
    chart
}
