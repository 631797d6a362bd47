//! The tables of the page, which the terminal shows too.

use std::collections::BTreeSet;

use bench_kit::{Table, bytes, figure};

use super::goals::{Comparison, Verdict};
use crate::heat::{Heat, Operation};

/// Every line of a heat: median nanoseconds per key, memory and measured rate.
pub(super) fn times(heat: &Heat) -> Table {
    let timed = heat.lines.iter().flat_map(|line| line.ns_per_key.keys());
    let columns = Columns(timed.copied().collect());
    let mut table = columns.table(
        &["Filter", "Calls"],
        &["Spread", "Memory", "Bits per key", "Measured rate"],
    );
    for line in &heat.lines {
        let spreads = line.ns_per_key.values().map(|samples| samples.spread());
        table.row(columns.row(
            [line.name.clone(), line.calls.to_string()],
            |operation| line.median(operation).map(figure).unwrap_or_default(),
            [
                format!("{:.0}%", spreads.fold(0.0, f64::max) * 100.0),
                bytes(line.bytes as u64),
                figure(line.bytes as f64 * 8.0 / heat.course.count as f64),
                percent(line.measured_rate, heat.course.rate.value()),
            ],
        ));
    }
    table
}

/// A row for each verdict, with the range of its ratios.
pub(super) fn goals(verdicts: &[&Verdict]) -> Table {
    let columns = Columns::of(verdicts.iter().flat_map(|verdict| &verdict.comparisons));
    let mut table = columns.table(&["Work", "Goal", "Stretch", "Ours"], &["Against", "Met"]);
    for verdict in verdicts {
        let (goal, all) = (times_as_fast(verdict.target), &verdict.comparisons);
        let names: BTreeSet<_> = rivals(all).map(|ratio| &ratio.rival[..]).collect();
        table.row(columns.row(
            [verdict.work, &goal, verdict.stretch, verdict.ours].map(String::from),
            |operation| ratio_on(operation, all),
            [Vec::from_iter(names).join("; "), met(all, verdict.target)],
        ));
    }
    table
}

/// A row for each comparison behind the verdicts.
pub(super) fn goals_in_full(verdicts: &[&Verdict]) -> Table {
    let columns = Columns::of(verdicts.iter().flat_map(|verdict| &verdict.comparisons));
    let mut table = columns.table(&["Keys", "Ours"], &["Against", "Goal", "Met"]);
    for verdict in verdicts {
        for one in verdict.comparisons.chunks(1) {
            let mut row = columns.comparison(&one[0]);
            row.extend([times_as_fast(verdict.target), met(one, verdict.target)]);
            table.row(row);
        }
    }
    table
}

pub(super) fn losses(losses: &[&Comparison]) -> Table {
    let columns = Columns::of(losses.iter().copied());
    let mut table = columns.table(&["Keys", "Ours"], &["Against"]);
    for loss in losses {
        table.row(columns.comparison(loss));
    }
    table
}

/// One ratio, or the lowest and highest of several, rounded down so that none flatters us.
pub(crate) fn ratio(ratios: impl IntoIterator<Item = f64>) -> String {
    let mut ratios = Vec::from_iter(ratios);
    ratios.sort_by(f64::total_cmp);
    let text = |ratio: f64| format!("{:.2}", (ratio * 100.0).floor() / 100.0);
    match ratios[..] {
        [] => String::new(),
        [only] => text(only),
        [lowest, .., highest] => format!("{}–{}", text(lowest), text(highest)),
    }
}

/// The operations that a table has a column for, between its other columns.
struct Columns(BTreeSet<Operation>);

impl Columns {
    fn of<'a>(comparisons: impl Iterator<Item = &'a Comparison>) -> Self {
        Self(
            comparisons
                .flat_map(|c| c.results.keys())
                .copied()
                .collect(),
        )
    }

    fn table(&self, before: &[&str], after: &[&str]) -> Table {
        let owned = |titles: &[&str]| Vec::from_iter(titles.iter().map(|&t| t.to_owned()));
        Table::new(self.row(
            owned(before),
            |operation| operation.to_string(),
            owned(after),
        ))
    }

    fn row(
        &self,
        before: impl IntoIterator<Item = String>,
        cell: impl Fn(Operation) -> String,
        after: impl IntoIterator<Item = String>,
    ) -> Vec<String> {
        let cells = self.0.iter().copied().map(cell);
        before.into_iter().chain(cells).chain(after).collect()
    }

    fn comparison(&self, comparison: &Comparison) -> Vec<String> {
        let one = std::slice::from_ref(comparison);
        let labels = rivals(one).map(|ratio| format!("{}, {}", ratio.rival, ratio.rival_calls));
        self.row(
            [comparison.course.to_string(), comparison.ours.clone()],
            |operation| ratio_on(operation, one),
            [Vec::from_iter(BTreeSet::from_iter(labels)).join("; ")],
        )
    }
}

fn rivals(comparisons: &[Comparison]) -> impl Iterator<Item = &super::goals::Ratio> {
    comparisons.iter().flat_map(|c| c.results.values())
}

fn ratio_on(operation: Operation, comparisons: &[Comparison]) -> String {
    let results = comparisons.iter().filter_map(|c| c.results.get(&operation));
    ratio(results.map(|ratio| ratio.value))
}

fn met(comparisons: &[Comparison], target: f64) -> String {
    let ratios: Vec<_> = comparisons.iter().flat_map(Comparison::ratios).collect();
    match ratios.iter().filter(|&&ratio| ratio >= target).count() {
        0 => "no".into(),
        all if all == ratios.len() => "**yes**".into(),
        some => format!("no ({some} of {})", ratios.len()),
    }
}

fn times_as_fast(target: f64) -> String {
    format!("{}x", (target * 100.0).round() / 100.0)
}

/// A rate, to a hundredth of the one that was asked for.
fn percent(rate: f64, requested: f64) -> String {
    let decimals = -requested.log10().round() as usize;
    format!("{:.decimals$}%", rate * 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_just_short_of_a_goal_looks_short() {
        assert_eq!(ratio([1.999]), "1.99");
        assert_eq!(ratio([3.0, 0.5, 2.0]), "0.50–3.00");
    }
}
