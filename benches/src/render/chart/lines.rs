//! Charts with a small panel for each strategy, so that no strategy's line hides another's.

use super::axis::{Axis, Span, number};
use super::{Chart, MARGIN, Point, TOP, WIDTH};
use crate::record::{Figures, Fill, USUAL_RATE};
use crate::render::Facts;
use crate::render::text::round_percent;
use crate::stats::is_over;

const COLUMNS: usize = 4;
const PLOT: Point = (154.0, 116.0);
/// The left edge of the first panel, after the labels of the vertical axis.
const LEFT: f64 = 70.0;
const PITCH: Point = (
    (WIDTH - MARGIN - 10.0 - LEFT - PLOT.0) / (COLUMNS - 1) as f64,
    PLOT.1 + 58.0,
);
const REFERENCE: &str = "line wide plain";

struct Panel {
    across: Span,
    up: Span,
    is_leftmost: bool,
}

struct Plot {
    x: Axis,
    y: Axis,
}

impl Panel {
    fn plot(&self, chart: &mut Chart, plot: Plot, label: fn(f64) -> String) -> Plot {
        plot.x.draw_across(chart, self.up, label);
        let on_the_left = |tick| {
            if self.is_leftmost {
                label(tick)
            } else {
                String::new()
            }
        };
        plot.y.draw_up(chart, self.across, on_the_left);
        plot
    }
}

impl Plot {
    fn curve(&self, chart: &mut Chart, points: impl Iterator<Item = Point>, class: &str) {
        let shown = points.filter(|&(_, y)| self.y.covers(y));
        chart.curve(
            shown.map(|(x, y)| (self.x.pixel(x), self.y.pixel(y))),
            class,
        );
    }
}

/// `legend` has the label and class of each line.
fn panels(
    facts: &Facts,
    [title, subtitle]: [&str; 2],
    legend: &[(&str, &str)],
    draw: impl Fn(&mut Chart, &Panel, &Figures),
) -> Chart {
    let first_top = TOP + 44.0;
    let rows = facts.ranking.len().div_ceil(COLUMNS) as f64;
    let mut chart = Chart::new(title, subtitle, first_top + rows * PITCH.1 - 20.0);
    for (place, &(label, class)) in legend.iter().enumerate() {
        let x = LEFT + place as f64 * PITCH.0;
        chart.line((x, TOP), (x + 22.0, TOP), class);
        chart.text((x + 32.0, TOP), label, "note");
    }
    for (place, figures) in facts.ranking.iter().enumerate() {
        let left = LEFT + (place % COLUMNS) as f64 * PITCH.0;
        let top = first_top + (place / COLUMNS) as f64 * PITCH.1;
        chart.text((left, top - 13.0), &figures.about.name, "heading");
        let panel = Panel {
            across: (left, left + PLOT.0),
            up: (top + PLOT.1, top),
            is_leftmost: place % COLUMNS == 0,
        };
        draw(&mut chart, &panel, figures);
    }
    chart
}

pub(in crate::render) fn rate_by_fill(facts: &Facts) -> Chart {
    let usual = round_percent(USUAL_RATE);
    let subtitle = format!(
        "False positives (up) against the share of the capacity in use (across), on {}, in a filter sized for {usual}",
        facts.noun_of(0),
    );
    let legend = [
        ("an ideal hash", REFERENCE),
        ("measured, as expected", "line good"),
        ("measured, too high", "line bad"),
        ("the rate asked for", "limit"),
    ];
    let titles = ["False positives as a filter fills", &subtitle];
    panels(facts, titles, &legend, |chart, panel, figures| {
        let plot = Plot {
            x: Axis::with_ticks(vec![0.0, 1.0, 2.0], panel.across),
            y: Axis::logarithmic(10.0, [USUAL_RATE / 1_000.0, 1.0].into_iter(), panel.up),
        };
        let plot = panel.plot(chart, plot, round_percent);
        let target = plot.y.pixel(USUAL_RATE);
        chart.line((panel.across.0, target), (panel.across.1, target), "limit");
        let steps = || figures.fill.iter();
        plot.curve(
            chart,
            steps().map(|step| (step.load, step.model)),
            REFERENCE,
        );
        // One filter's own rate strays a little from the model, which is the mean over all filters.
        let strays = |step: &Fill| is_over(step.measured, 1.25 * step.model);
        let class = if steps().any(strays) {
            "line bad"
        } else {
            "line good"
        };
        plot.curve(
            chart,
            steps().map(|step| (step.load, step.measured.rate())),
            class,
        );
    })
}

pub(in crate::render) fn speed_by_length(facts: &Facts) -> Chart {
    let reference = &facts.record.strategies[0];
    let subtitle = format!(
        "Nanoseconds per key (up) against its length in bytes (across), on {}. Lower is faster.",
        facts.cpu(),
    );
    let label = format!("{}, for comparison", reference.about.name);
    let legend = [("measured", "line good"), (&label, REFERENCE)];
    let all = || facts.ranking.iter().flat_map(|figures| &figures.by_length);
    let titles = ["Time to hash a key, by its length", &subtitle];
    panels(facts, titles, &legend, |chart, panel, figures| {
        let plot = Plot {
            x: Axis::logarithmic(4.0, all().map(|speed| speed.length as f64), panel.across),
            y: Axis::logarithmic(10.0, all().map(|speed| speed.timing.nanos), panel.up),
        };
        let plot = panel.plot(chart, plot, number);
        for (figures, class) in [(reference, REFERENCE), (figures, legend[0].1)] {
            let speeds = figures.by_length.iter();
            let points = speeds.map(|speed| (speed.length as f64, speed.timing.nanos));
            plot.curve(chart, points, class);
        }
    })
}
