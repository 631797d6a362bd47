//! The page's chart: the time of a lookup, for each set of keys.

use bench_kit::figure;
use svg::{
    Document, Node,
    node::element::{Rectangle, Style, Text, Title},
};

use super::summary::{COMMON_KEYS, Who, outcomes};
use crate::Race;

const WIDTH: usize = 860;
const TOP: usize = 92;
const BAR_HEIGHT: usize = 18;
const PANEL_HEIGHT: usize = BAR_HEIGHT * (BARS.len() + 1);
const LONGEST_BAR: f64 = 240.0;
/// Each column's heading and left edge.
const COLUMNS: [(&str, usize); 2] = [("In batches", 230), ("One key at a time", 545)];

/// Each bar's label, its class, and its line in each column.
#[rustfmt::skip]
const BARS: [(&str, &str, [Who; 2]); 4] = [
    ("ours, Rounds",       "ours", [Who::Named("Rounds batch"),    Who::Named("Rounds single")]),
    ("ours, Xxh3",         "ours", [Who::Named("Xxh3 batch"),      Who::Named("Xxh3 single")]),
    ("Boost.Bloom",        "peer", [Who::Named("Boost"),           Who::BoostSingly]),
    ("sbbf-rs-safe, loop", "peer", [Who::Named("sbbf"),            Who::Named("sbbf")]),
];

const STYLE: &str = "
text { font: 13px -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328; }
.title { font-size: 17px; font-weight: 600; }
.heading { font-weight: 600; }
.label { text-anchor: end; }
.paper { fill: #ffffff; }
.ours { fill: #0969da; }
.peer { fill: #9198a1; }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3; } .paper { fill: #0d1117; } }
";

pub(super) fn lookups(race: &Race, cpu: &str) -> String {
    let title = "Nanoseconds per lookup, at a rate of 1%";
    let height = TOP + PANEL_HEIGHT * COMMON_KEYS.len();
    let mut chart = Document::new()
        .set("viewBox", (0, 0, WIDTH, height))
        .set("width", WIDTH)
        .set("role", "img")
        .add(Title::new(title))
        .add(Style::new(STYLE))
        .add(rectangle((0, 0), (WIDTH, height), "paper"))
        .add(text((20, 30), title, "title"));
    let note = format!("Shorter is faster. Each set of keys has its own scale. On {cpu}.");
    chart.append(text((20, 52), &note, "note"));
    for (heading, x) in COLUMNS {
        chart.append(text((x, TOP - 10), heading, "heading"));
    }

    for (top, keys) in (TOP..).step_by(PANEL_HEIGHT).zip(COMMON_KEYS) {
        let [_, lookups] = outcomes(race, "plain", keys);
        let costs = BARS.map(|(_, _, lines)| lines.map(|who| who.cost(lookups?)));
        let slowest = costs.into_iter().flatten().flatten().fold(0.0, f64::max);
        chart.append(text((20, top + 12), keys, "heading"));
        let rows = (top..).step_by(BAR_HEIGHT).zip(BARS).zip(costs);
        for ((y, (label, class, _)), costs) in rows {
            chart.append(text((COLUMNS[0].1 - 10, y + 12), label, "label"));
            for ((_, x), cost) in COLUMNS.into_iter().zip(costs) {
                let Some(cost) = cost else { continue };
                let length = (LONGEST_BAR * cost / slowest).round() as usize;
                chart.append(rectangle((x, y), (length, BAR_HEIGHT - 3), class));
                chart.append(text((x + length + 6, y + 12), &figure(cost), "value"));
            }
        }
    }
    chart.to_string()
}

fn text((x, y): (usize, usize), text: &str, class: &str) -> Text {
    Text::new(text).set("x", x).set("y", y).set("class", class)
}

fn rectangle((x, y): (usize, usize), (width, height): (usize, usize), class: &str) -> Rectangle {
    let corner = Rectangle::new().set("x", x).set("y", y).set("class", class);
    corner.set("width", width).set("height", height)
}
