//! Columns of PyArrow, Polars and any other library that exports Arrow's capsules.

mod ffi;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::cells::{Cells, Integers};
use super::column::{Column, Nulls, Values};
use crate::error::OrRaise;
use ffi::{Array, Schema, Stream};

/// The chunks of a column, kept until the batch ends.
pub(super) struct ArrowColumn {
    layout: Layout,
    chunks: Vec<Array>,
}

impl ArrowColumn {
    /// Takes what `__arrow_c_array__` returned.
    pub(super) fn of_array(capsules: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (schema, array): (Bound<PyAny>, Bound<PyAny>) = capsules.extract()?;
        Ok(Self {
            layout: Layout::of(&Schema::take(&schema)?)?,
            chunks: vec![Array::take(&array)?],
        })
    }

    /// Takes what `__arrow_c_stream__` returned.
    pub(super) fn of_stream(capsule: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut stream = Stream::take(capsule)?;
        let layout = Layout::of(&stream.schema()?)?;
        let mut chunks = Vec::new();
        while let Some(chunk) = stream.next_array()? {
            chunks.try_reserve(1).or_raise()?;
            chunks.push(chunk);
            capsule.py().check_signals()?;
        }
        Ok(Self { layout, chunks })
    }

    pub(super) fn columns(&self) -> PyResult<Vec<Column<'_>>> {
        let damaged = || PyValueError::new_err("the Arrow column is damaged: it lacks a buffer");
        let mut columns = Vec::new();
        columns.try_reserve_exact(self.chunks.len()).or_raise()?;
        for chunk in &self.chunks {
            columns.push(self.layout.column(chunk).ok_or_else(damaged)?);
        }
        Ok(columns)
    }
}

/// The Arrow types that hold keys.
enum Layout {
    Null,
    Integers(IntegerType),
    Fixed { width: usize },
    Uuids,
    Offsets { width: usize },
    Views,
    Dictionary(IntegerType, Box<Layout>),
}

#[derive(Clone, Copy)]
struct IntegerType {
    width: usize,
    is_signed: bool,
}

impl Layout {
    fn of(schema: &Schema) -> PyResult<Self> {
        let format = schema.format();
        match schema.extension() {
            None => {}
            Some(b"arrow.uuid") if format == "w:16" => return Ok(Self::Uuids),
            Some(name) => {
                let name = String::from_utf8_lossy(name);
                return Err(not_keys(&name));
            }
        }
        if let Some(integers) = IntegerType::of(format) {
            return Ok(match schema.dictionary() {
                Some(entries) => Self::Dictionary(integers, Box::new(Self::of(entries)?)),
                None => Self::Integers(integers),
            });
        }
        if let Some(Ok(width)) = format.strip_prefix("w:").map(str::parse) {
            return Ok(Self::Fixed { width });
        }
        match format {
            "n" => Ok(Self::Null),
            "u" | "z" => Ok(Self::Offsets { width: 4 }),
            "U" | "Z" => Ok(Self::Offsets { width: 8 }),
            "vu" | "vz" => Ok(Self::Views),
            "+s" => Err(PyTypeError::new_err(
                "a table is not a batch of keys; pass one column, or an iterable of tuples",
            )),
            _ => Err(not_keys(describe(format))),
        }
    }

    /// `None` if the array lacks a buffer that the layout needs.
    fn column<'a>(&self, array: &'a Array) -> Option<Column<'a>> {
        let row_count = array.row_count();
        if row_count == 0 || matches!(self, Self::Null) {
            let (nulls, values) = (Nulls::None, Values::None);
            return Some(Column {
                row_count,
                nulls,
                values,
            });
        }
        let first = array.offset();
        let nulls = array.validity().map(|bits| Nulls::Validity { bits, first });
        Some(Column {
            row_count,
            nulls: nulls.unwrap_or(Nulls::None),
            values: self.values(array)?,
        })
    }

    fn values<'a>(&self, array: &'a Array) -> Option<Values<'a>> {
        let rows = array.row_count();
        Some(match self {
            Self::Null => Values::None,
            Self::Integers(integers) => Values::Integers(integers.read(array)?),
            Self::Fixed { width } => Values::Fixed(cells(array, *width, rows)?),
            Self::Uuids => Values::Uuids(cells(array, 16, rows)?),
            Self::Offsets { width } => {
                let offsets = cells(array, *width, rows + 1)?;
                let end = match width {
                    4 => u32::from_ne_bytes(*offsets.array(rows)) as usize,
                    _ => u64::from_ne_bytes(*offsets.array(rows)) as usize,
                };
                let data = array.buffer(2, end)?;
                Values::Offsets { offsets, data }
            }
            Self::Views => Values::Views {
                views: cells(array, 16, rows)?,
                buffers: view_buffers(array)?,
            },
            Self::Dictionary(indices, entries) => Values::Dictionary {
                indices: indices.read(array)?,
                entries: Box::new(entries.column(array.dictionary()?)?),
            },
        })
    }
}

impl IntegerType {
    fn of(format: &str) -> Option<Self> {
        let width = match format {
            "c" | "C" => 1,
            "s" | "S" => 2,
            "i" | "I" => 4,
            "l" | "L" => 8,
            _ => return None,
        };
        let is_signed = format.starts_with(char::is_lowercase);
        Some(Self { width, is_signed })
    }

    fn read(self, array: &Array) -> Option<Integers<'_>> {
        Some(Integers {
            cells: cells(array, self.width, array.row_count())?,
            is_signed: self.is_signed,
            is_swapped: false,
        })
    }
}

/// The first `count` cells of the buffer after the validity bitmap.
fn cells(array: &Array, width: usize, count: usize) -> Option<Cells<'_>> {
    let first = array.offset() * width;
    let bytes = array.buffer(1, first + count * width)?;
    Some(Cells::packed(&bytes[first..], width))
}

/// The buffers that views point into. They follow the views, and a last buffer holds their sizes.
fn view_buffers(array: &Array) -> Option<Vec<&[u8]>> {
    let count = array.buffer_count().checked_sub(3)?;
    let (sizes, _) = array.buffer(2 + count, 8 * count)?.as_chunks();
    let sizes = sizes.iter().map(|&size| u64::from_ne_bytes(size) as usize);
    (2..)
        .zip(sizes)
        .map(|(number, size)| array.buffer(number, size))
        .collect()
}

fn describe(format: &str) -> &str {
    match format.as_bytes() {
        b"b" => "booleans",
        b"e" | b"f" | b"g" => "floats",
        [b'd', ..] => "decimals",
        [b't', ..] => "dates or times",
        b"+r" => "run-end encoded values",
        [b'+', ..] => "nested values",
        _ => format,
    }
}

fn not_keys(what: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "a column of {what} does not hold keys; cast it to integers or strings"
    ))
}
