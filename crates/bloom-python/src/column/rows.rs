//! Which rows of a column to read.

use std::ops::Range;

/// Rows to read, in order.
#[derive(Clone)]
pub(crate) enum Rows<'a> {
    All(Range<usize>),
    Only(&'a [usize]),
}

impl Rows<'_> {
    /// What `read` gives for each row's number.
    #[inline(always)]
    pub(super) fn map<T>(&self, mut read: impl FnMut(usize) -> T) -> Vec<T> {
        match self {
            Self::All(rows) => rows.clone().map(read).collect(),
            Self::Only(rows) => rows.iter().map(|&row| read(row)).collect(),
        }
    }

    /// What `read` gives for each row's cell. Unlike [`map`](Self::map), this loop is vectorised.
    #[inline(always)]
    pub(super) fn pick<'a, C, T>(
        &self,
        cells: &'a [C],
        mut read: impl FnMut(&'a C) -> T,
    ) -> Vec<T> {
        match self {
            Self::All(rows) => cells[rows.clone()].iter().map(read).collect(),
            Self::Only(rows) => rows.iter().map(|&row| read(&cells[row])).collect(),
        }
    }
}
