//! Figures as words.

use bench_kit::{Table, escape, figure, thousands};

use crate::record::{Figures, Layout, Tally, USUAL_RATE};
use crate::stats::{interval, is_over};

/// A measured fraction to three digits: `98.5%`, `0.0129%`.
pub(super) fn percent(fraction: f64) -> String {
    format!("{}%", percent_digits(fraction))
}

/// A fraction to two digits, without zeros at the end: `1%`, `0.01%`, `35%`.
pub(super) fn round_percent(fraction: f64) -> String {
    let text = digits(100.0 * fraction, 2);
    format!("{}%", text.parse::<f64>().unwrap_or(fraction))
}

/// A rate and its 95% interval.
pub(super) fn rate_with_interval(tally: Tally) -> String {
    let (low, high) = interval(tally);
    let [low, high] = [low, high].map(percent_digits);
    format!("{} ({low}–{high})", percent(tally.rate()))
}

/// A search's false positives. An exact search has none, and so no interval.
pub(super) fn wrong_answers(tally: Tally) -> String {
    match tally.hits {
        0 => "none".into(),
        _ => rate_with_interval(tally),
    }
}

/// Three digits, or as many more as tell "nearly all" from "all".
fn percent_digits(fraction: f64) -> String {
    let mut texts = (3..=6).map(|count| digits(100.0 * fraction, count));
    texts
        .find(|text| !text.starts_with("100"))
        .unwrap_or("100".into())
}

fn digits(value: f64, count: usize) -> String {
    if value < 1e-9 {
        return "0".into();
    }
    // Rounding first keeps 99.99 from becoming 100.0.
    let rounded: f64 = format!("{value:.*e}", count - 1).parse().unwrap_or(value);
    let decimals = (count as f64 - 1.0 - rounded.log10().floor()).max(0.0);
    format!("{rounded:.*}", decimals as usize)
}

/// A count to two digits: `4,300,000`.
pub(super) fn round_count(count: f64) -> String {
    thousands(digits(count, 2).parse::<f64>().unwrap_or(count) as u64)
}

pub(super) fn duration(nanos: f64) -> String {
    match nanos {
        ..1e3 => format!("{} ns", figure(nanos)),
        ..1e6 => format!("{} µs", figure(nanos / 1e3)),
        _ => format!("{} ms", figure(nanos / 1e6)),
    }
}

/// Marks a figure that fails its test.
pub(super) fn flagged(text: String, fails: bool) -> String {
    if fails {
        format!("**{text}** ✗")
    } else {
        text
    }
}

/// The rate of a filter that was sized for the usual one.
pub(super) fn usual_rate(tally: Tally) -> String {
    flagged(percent(tally.rate()), is_over(tally, USUAL_RATE))
}

pub(super) fn name(figures: &Figures) -> String {
    let name = &figures.about.name;
    // These would end a code span.
    match name.contains(|c: char| c == '`' || c.is_control()) {
        true => escape(name),
        false => format!("`{name}`"),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A table with a row for each strategy.
pub(super) fn strategy_table<Cells: IntoIterator<Item = String>>(
    strategies: &[&Figures],
    header: impl IntoIterator<Item = impl ToString>,
    cells: impl Fn(&Figures) -> Cells,
) -> Table {
    let titles = header.into_iter().map(|title| title.to_string());
    let mut table = Table::new(["Strategy".to_owned()].into_iter().chain(titles));
    for figures in strategies {
        table.row([name(figures)].into_iter().chain(cells(figures)));
    }
    table
}

pub(super) fn layout(layout: Layout) -> &'static str {
    match layout {
        Layout::Default => "Default layout",
        Layout::Classic => "Classic layout",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_keep_their_digits_at_any_size() {
        let measured = [0.0, 0.000_128_6, 0.01, 0.985_2, 0.999_7, 1.0].map(percent);
        assert_eq!(
            measured,
            ["0%", "0.0129%", "1.00%", "98.5%", "99.97%", "100%"]
        );
        assert_eq!(
            [1e-4, 0.01, 1.0].map(round_percent),
            ["0.01%", "1%", "100%"]
        );
    }

    #[test]
    fn lists_read_as_english() {
        let of = |count| list(["a", "b", "c"].into_iter().take(count).map(String::from));
        assert_eq!([0, 1, 2, 3].map(of), ["", "a", "a and b", "a, b and c"]);
    }
}
