//! A column's memory, and reading keys from it.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use bloom_core::{Binary, Timestamp};
use pyo3::PyResult;

use super::numbers::{Decimals, Integers};
use super::padded::Cells;
use super::rows::Rows;
use super::texts::{between, points_outside, viewed};
use crate::keys::Keys;
use crate::value::Value;

/// Enough rows to hide the cost of a lock and of the library's start on a batch, and few enough
/// for their keys to stay in the cache.
pub(crate) const RUN_ROWS: usize = 4096;

/// Runs of wide cells are cut to about this size.
const RUN_BYTES: usize = 256 << 10;

/// A column, or one chunk of it. Reading it needs no GIL, but dropping it may.
pub(crate) struct Column {
    pub(super) row_count: usize,
    pub(super) nulls: Option<NullBuffer>,
    pub(super) values: Values,
}

/// How the keys are laid out.
pub(super) enum Values {
    /// Every row is null.
    None,
    Integers(Integers),
    Decimals(Decimals),
    Times {
        ticks: Integers,
        nanos_in_tick: i64,
    },
    Uuids(Buffer),
    /// Bytes that fill their cells.
    Fixed(Cells),
    /// Bytes padded with zeros.
    Padded(Cells),
    /// UTF-32 padded with zeros.
    Unicode(Cells),
    Offsets(ScalarBuffer<i32>, Buffer),
    LargeOffsets(ScalarBuffer<i64>, Buffer),
    Views(Buffer, Vec<Buffer>),
    /// The number of each row's key in another column.
    Dictionary(Integers, Box<Column>),
    Objects(Vec<Value>),
    Record(Vec<Column>),
}

/// The memory of keys that are not read where they lie.
#[derive(Default)]
struct Scratch {
    text: Vec<u8>,
    fields: Vec<Scratch>,
}

impl Column {
    /// A row is null if `nulls` says so, or if the entry or any field that the row stands for is.
    pub(super) fn new(row_count: usize, mut nulls: Option<NullBuffer>, values: Values) -> Self {
        let mut add = |more: Option<&NullBuffer>| nulls = NullBuffer::union(nulls.as_ref(), more);
        match &values {
            Values::Record(fields) => fields.iter().for_each(|field| add(field.nulls.as_ref())),
            Values::Dictionary(indices, entries) if entries.nulls.is_some() => {
                let indices = indices.read(&Rows::All(0..row_count));
                let has_key = |row: usize| !entries.is_null(indices[row] as usize);
                add(Some(
                    &BooleanBuffer::collect_bool(row_count, has_key).into(),
                ));
            }
            _ => {}
        }
        Self {
            row_count,
            nulls: nulls.filter(|nulls| nulls.null_count() > 0),
            values,
        }
    }

    /// The keys of a frame. One column is a key as it is, and not a record of one field.
    pub(super) fn into_frame_keys(mut self) -> Self {
        self.values = match self.values {
            Values::Record(mut fields) if fields.len() == 1 => {
                fields.remove(0).into_frame_keys().values
            }
            Values::Dictionary(indices, entries) => {
                Values::Dictionary(indices, Box::new(entries.into_frame_keys()))
            }
            values => values,
        };
        self
    }

    pub(crate) fn row_count(&self) -> usize {
        self.row_count
    }

    /// The rows, cut into runs.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let step = (RUN_BYTES / self.width().max(1)).clamp(1, RUN_ROWS);
        (0..self.row_count).step_by(step).map(move |start| Run {
            column: self,
            rows: start..self.row_count.min(start + step),
        })
    }

    fn is_null(&self, row: usize) -> bool {
        (self.nulls.as_ref()).is_some_and(|nulls| row < nulls.len() && nulls.is_null(row))
    }

    fn width(&self) -> usize {
        match &self.values {
            Values::Fixed(cells) | Values::Padded(cells) | Values::Unicode(cells) => cells.width,
            Values::Record(fields) => fields.iter().map(Self::width).sum(),
            _ => 0,
        }
    }

    /// The keys of `rows`, none of which may be null.
    fn read<'a>(&'a self, rows: &Rows<'_>, scratch: &'a mut Scratch) -> PyResult<Keys<'a>> {
        Ok(match &self.values {
            Values::None => Keys::Texts(Vec::new()),
            Values::Integers(integers) => integers.keys(rows),
            Values::Decimals(decimals) => decimals.read(rows)?,
            &Values::Times {
                ref ticks,
                nanos_in_tick,
            } => {
                let nanos = |&tick: &u64| i128::from(tick as i64) * i128::from(nanos_in_tick);
                let times = ticks.read(rows);
                Keys::Times(times.iter().map(nanos).map(Timestamp::from_nanos).collect())
            }
            Values::Uuids(cells) => Keys::Uuids(rows.pick(cells.as_chunks().0, |&id| Binary(id))),
            Values::Fixed(cells) => Keys::Texts(cells.read(rows)),
            Values::Padded(cells) => Keys::Texts(cells.read_bytes(rows)?),
            Values::Unicode(cells) => Keys::Texts(cells.read_unicode(rows, &mut scratch.text)?),
            Values::Offsets(offsets, data) => Keys::Texts(between(offsets, data, rows)?),
            Values::LargeOffsets(offsets, data) => Keys::Texts(between(offsets, data, rows)?),
            Values::Views(views, buffers) => Keys::Texts(viewed(views, buffers, rows)?),
            Values::Dictionary(indices, entries) => {
                let indices = indices.read(rows);
                if indices.iter().any(|&row| row >= entries.row_count as u64) {
                    return Err(points_outside());
                }
                let rows: Vec<_> = indices.iter().map(|&row| row as usize).collect();
                entries.read(&Rows::Only(&rows), scratch)?
            }
            Values::Objects(values) => Keys::Values(rows.pick(values, |value| value)),
            Values::Record(fields) => {
                scratch.fields.resize_with(fields.len(), Scratch::default);
                let fields = fields.iter().zip(&mut scratch.fields);
                let fields = fields.map(|(field, scratch)| field.read(rows, scratch));
                Keys::Records(fields.collect::<PyResult<_>>()?)
            }
        })
    }
}

/// Rows of a column that are read together.
pub(crate) struct Run<'a> {
    column: &'a Column,
    rows: Range<usize>,
}

impl<'a> Run<'a> {
    /// The keys from this run to the end of `last`, if all are integers of one column.
    pub(crate) fn integers_through(&self, last: &Self) -> Option<Keys<'a>> {
        let is_whole = std::ptr::eq(self.column, last.column) && self.column.nulls.is_none();
        match &self.column.values {
            Values::Integers(integers) if is_whole => {
                Some(integers.keys(&Rows::All(self.rows.start..last.rows.end)))
            }
            _ => None,
        }
    }

    pub(crate) fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// How many rows are not null.
    pub(crate) fn key_count(&self) -> usize {
        self.row_count() - self.nulls().map_or(0, |nulls| nulls.null_count())
    }

    /// Gives `take` the keys, with an answer to set for each. The answers of nulls stay as they are.
    pub(crate) fn feed(
        &self,
        answers: &mut [bool],
        take: impl FnOnce(&Keys<'_>, &mut [bool]) -> PyResult<()>,
    ) -> PyResult<()> {
        let (scratch, start) = (&mut Scratch::default(), self.rows.start);
        let Some(nulls) = self.nulls() else {
            let keys = self.column.read(&Rows::All(self.rows.clone()), scratch)?;
            return take(&keys, answers);
        };
        let mut rows = Vec::with_capacity(nulls.len() - nulls.null_count());
        rows.extend(nulls.valid_indices().map(|place| start + place));
        if !rows.is_empty() {
            let mut found = vec![false; rows.len()];
            take(&self.column.read(&Rows::Only(&rows), scratch)?, &mut found)?;
            for (row, found) in rows.into_iter().zip(found) {
                answers[row - start] = found;
            }
        }
        Ok(())
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let nulls = self.column.nulls.as_ref()?;
        Some(nulls.slice(self.rows.start, self.rows.len())).filter(|nulls| nulls.null_count() > 0)
    }
}
