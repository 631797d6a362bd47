//! The page's chart: the time of a lookup, for each set of keys.

use bench_kit::chart::{Chart, MARGIN, TOP};
use bench_kit::figure;

use super::summary::{COMMON_KEYS, Who, outcomes};
use crate::Race;

const ROW: f64 = 18.0;
const BAR: f64 = 15.0;
const PANEL: f64 = ROW * (BARS.len() + 1) as f64;
const FIRST_ROW: f64 = TOP + 24.0;
const LONGEST_BAR: f64 = 240.0;
/// Each column's heading and left edge.
const COLUMNS: [(&str, f64); 2] = [("In batches", 230.0), ("One key at a time", 545.0)];

/// Each bar's label, its class, and its line in each column.
#[rustfmt::skip]
const BARS: [(&str, &str, [Who; 2]); 4] = [
    ("ours, Rounds",       "solid good",  [Who::Named("Rounds batch"),    Who::Named("Rounds single")]),
    ("ours, Xxh3",         "solid good",  [Who::Named("Xxh3 batch"),      Who::Named("Xxh3 single")]),
    ("Boost.Bloom",        "solid plain", [Who::Named("Boost"),           Who::BoostSingly]),
    ("sbbf-rs-safe, loop", "solid plain", [Who::Named("sbbf"),            Who::Named("sbbf")]),
];

pub(super) fn lookups(race: &Race, cpu: &str) -> String {
    let mut chart = Chart::new(
        "Nanoseconds per lookup, at a rate of 1%",
        &format!("Shorter is faster. Each set of keys has its own scale. On {cpu}."),
        FIRST_ROW + PANEL * COMMON_KEYS.len() as f64,
    );
    for (heading, x) in COLUMNS {
        chart.text((x, TOP), heading, "heading");
    }

    for (panel, keys) in COMMON_KEYS.into_iter().enumerate() {
        let top = FIRST_ROW + PANEL * panel as f64;
        let [_, lookups] = outcomes(race, "plain", keys);
        let costs = BARS.map(|(_, _, lines)| lines.map(|who| who.cost(lookups?)));
        let slowest = costs.into_iter().flatten().flatten().fold(0.0, f64::max);
        chart.text((MARGIN, top), keys, "heading");
        for (row, ((label, class, _), costs)) in BARS.into_iter().zip(costs).enumerate() {
            let y = top + ROW * row as f64;
            chart.text((COLUMNS[0].1 - 10.0, y), label, "end");
            for ((_, x), cost) in COLUMNS.into_iter().zip(costs) {
                let Some(cost) = cost else { continue };
                let length = LONGEST_BAR * cost / slowest;
                chart.rectangle((x, y - BAR / 2.0), (length, BAR), class);
                chart.text((x + length + 6.0, y), &figure(cost), "note");
            }
        }
    }
    chart.finish()
}
