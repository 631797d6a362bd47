//! What each filter costs. It is worked out by the library, not measured.

use bloom_core::Config;

use super::axis::{Axis, Span, number};
use super::{Chart, TOP};

const HEIGHT: f64 = 440.0;
const UP: Span = (HEIGHT - 54.0, TOP);
const ACROSS: Span = (50.0, 680.0);
const LEGEND: f64 = 704.0;

const KEYS: u64 = 10_000_000;
const STEPS_A_DECADE: u32 = 10;
const DECADES: u32 = 9;

type Bytes = fn(Config) -> Option<u64>;

fn bloom(config: Config) -> Option<u64> {
    Some(config.shape().ok()?.byte_count())
}

pub(in crate::render) fn bits_by_rate() -> Chart {
    let curves: [(&str, &str, Bytes); 4] = [
        ("BloomFilter", "line good", bloom),
        ("with compact()", "line plain", |c| bloom(c.compact())),
        ("StaticFilter", "line other", |c| c.static_byte_count().ok()),
        ("least possible", "line dashed plain", |c| {
            Some((KEYS as f64 * -c.rate()?.log2() / 8.0) as u64)
        }),
    ];
    // The horizontal axis counts the rate's decades.
    let decades = (3..=DECADES * STEPS_A_DECADE).map(|n| f64::from(n) / f64::from(STEPS_A_DECADE));
    let subtitle = "For ten million keys. Lower is smaller.";
    let mut chart = Chart::new("Bits a key against the rate", subtitle, HEIGHT);
    let x = Axis::with_ticks((0..=DECADES).map(f64::from).collect(), ACROSS);
    let y = Axis::linear(60.0, UP);
    x.draw_across(&mut chart, UP, |decade| match decade as u32 {
        0..=3 => format!("{}%", number(100.0 / 10f64.powf(decade))),
        _ => format!("1e-{decade}"),
    });
    y.draw_up(&mut chart, ACROSS, number);
    let below = (ACROSS.0.midpoint(ACROSS.1), UP.0 + 34.0);
    chart.text(below, "false-positive rate", "note middle");
    for (row, (name, class, bytes)) in curves.into_iter().enumerate() {
        let points = decades.clone().filter_map(|decade| {
            let bytes = bytes(Config::new(KEYS, 10f64.powf(-decade)))?;
            Some((x.pixel(decade), y.pixel(8.0 * bytes as f64 / KEYS as f64)))
        });
        chart.curve(points, class);
        let level = TOP + 8.0 + 22.0 * row as f64;
        chart.line((LEGEND, level), (LEGEND + 22.0, level), class);
        chart.text((LEGEND + 32.0, level), name, "");
    }
    chart
}
