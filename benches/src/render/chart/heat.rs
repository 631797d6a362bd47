//! The avalanche heat maps.

use bench_kit::thousands;
use svg::node::element::Path;

use super::{Chart, MARGIN, Point, TOP, WIDTH};
use crate::record::HeatMap;
use crate::render::Facts;
use crate::render::text::round_percent;

const COLUMNS: usize = 5;
const CELL: f64 = 2.25;
const SIDE: f64 = 64.0 * CELL;
const PITCH: Point = (
    (WIDTH - 2.0 * MARGIN - SIDE) / (COLUMNS - 1) as f64,
    SIDE + 56.0,
);

pub(in crate::render) fn heat_maps(facts: &Facts) -> Chart {
    let sample = &facts.ranking[0].heat_map;
    let subtitle = format!(
        "{} random {}-byte keys. Key bits run down and hash bits across, lowest first. \
         Blank is ideal; full red flips always or never.",
        thousands(sample.samples),
        sample.rows.len() / 8,
    );
    let height = TOP + facts.ranking.len().div_ceil(COLUMNS) as f64 * PITCH.1;
    let mut chart = Chart::new("Avalanche of each raw hash", &subtitle, height);
    for (place, figures) in facts.ranking.iter().enumerate() {
        let x = MARGIN + (place % COLUMNS) as f64 * PITCH.0;
        let y = TOP + (place / COLUMNS) as f64 * PITCH.1;
        let bias = round_percent(figures.heat_map.mean_bias);
        chart.text((x, y + 4.0), &figures.about.name, "heading");
        chart.text((x, y + 21.0), &format!("mean bias {bias}"), "note");
        cells(&mut chart, (x, y + 34.0), &figures.heat_map);
    }
    chart
}

/// One path for each shade, with a stroke for each run of cells: far smaller than a square per cell.
fn cells(chart: &mut Chart, (x, y): Point, map: &HeatMap) {
    let hash_bits = map.rows.first().map_or(0, String::len);
    chart.rectangle((x, y), (hash_bits as f64 * CELL, SIDE), "band grid");
    for shade in 1..=9 {
        let mut strokes = String::new();
        for (row, digits) in map.rows.iter().enumerate() {
            let mut column = 0;
            for run in digits.as_bytes().chunk_by(u8::eq) {
                if run[0] == b'0' + shade {
                    strokes += &format!("M{column} {row}.5h{}", run.len());
                }
                column += run.len();
            }
        }
        if !strokes.is_empty() {
            let path = Path::new().set("d", strokes);
            let path = path.set("transform", format!("translate({x} {y}) scale({CELL})"));
            chart.add(path, "cells bad", &[("opacity", f64::from(shade) / 9.0)]);
        }
    }
}
