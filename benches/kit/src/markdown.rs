//! Tables and numbers that read well both in a terminal and rendered.

use std::fmt;

/// A Markdown table with padded columns. Columns of numbers align to the right.
///
/// Cells are Markdown, and none can break out of its place. Pass text that is not your own
/// through [`escape`] first.
#[derive(Clone, Debug)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these column titles.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            header: cells(header),
            rows: Vec::new(),
        }
    }

    /// Adds a row.
    ///
    /// # Panics
    /// Unless there is one cell for each column.
    pub fn row(&mut self, row: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        let row = cells(row);
        assert_eq!(row.len(), self.header.len(), "cells in {row:?}");
        self.rows.push(row);
        self
    }

    /// Whether the table has no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn column(&self, index: usize) -> Column {
        let body = || self.rows.iter().map(|row| &row[index]);
        let widths = body().chain([&self.header[index]]);
        Column {
            width: widths.map(|cell| cell.chars().count()).fold(3, usize::max),
            numeric: body().all(|cell| {
                let start = cell.chars().find(|c| c.is_alphanumeric());
                start.is_none_or(|c| c.is_ascii_digit())
            }),
        }
    }
}

struct Column {
    width: usize,
    numeric: bool,
}

impl Column {
    fn rule(&self) -> String {
        "-".repeat(self.width - 1) + if self.numeric { ":" } else { "-" }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<_> = (0..self.header.len()).map(|i| self.column(i)).collect();
        let rule = columns.iter().map(Column::rule).collect();
        for row in [&self.header, &rule].into_iter().chain(&self.rows) {
            for (cell, &Column { width, numeric }) in row.iter().zip(&columns) {
                if numeric {
                    write!(f, "| {cell:>width$} ")?;
                } else {
                    write!(f, "| {cell:<width$} ")?;
                }
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

fn cells(row: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let confine = |cell: String| cell.replace('|', "\\|").replace(['\r', '\n'], " ");
    let row = row.into_iter();
    row.map(|cell| confine(cell.to_string())).collect()
}

/// Makes `text` render as itself within one line of Markdown or in a [`Table`]'s cell.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>&~$#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

/// A measurement to about three digits: `0.52`, `1.25`, `12.5`, `1,250`.
pub fn figure(value: f64) -> String {
    match value {
        99.95.. => thousands(value.round() as u64),
        9.995.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// A count with commas: `466,550`.
pub fn thousands(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1_000), count % 1_000),
    }
}

/// A size in binary units: `512 B`, `1.50 MiB`.
pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog(1_024) as usize).min(4);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
    match power {
        0 => format!("{count} {unit}"),
        _ => format!(
            "{} {unit}",
            figure(count as f64 / 1_024f64.powi(power as i32))
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_in_place_and_numbers_align_right() {
        let mut table = Table::new(["Key", "ns"]);
        table.row([&escape("a|<b>\n"), "1.5"]).row(["c", "**20**"]);
        let expected = [
            r"| Key       |     ns |",
            r"| --------- | -----: |",
            r"| a\|\<b\>  |    1.5 |",
            r"| c         | **20** |",
        ];
        assert_eq!(table.to_string().lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn numbers_are_rounded_and_grouped() {
        let figures = [0.516, 9.999, 12.54, 1_250.4].map(figure);
        assert_eq!(figures, ["0.52", "10.0", "12.5", "1,250"]);
        assert_eq!(thousands(4_000_050), "4,000,050");
        assert_eq!([0, 3 << 19].map(bytes), ["0 B", "1.50 MiB"]);
    }
}
