//! Columns of PyArrow, Polars, DuckDB and any other library that exports Arrow's capsules.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayReader};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, TimeUnit};
use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;

use super::numbers::{Decimals, Integers};
use super::padded::Cells;
use super::values::{Column, Values};
use crate::error::OrRaise;
use crate::raw::arrow::import;

const NANOS_IN_DAY: i64 = 86_400_000_000_000;

/// A stream is read ahead until it has given this many rows or bytes: enough to keep all threads
/// busy, while a query's result need not fit in memory.
const ROWS_AHEAD: usize = 4 << 20;
const BYTES_AHEAD: usize = 64 << 20;

/// The chunks of a column or a frame.
pub(crate) struct ArrowChunks {
    reader: Box<dyn ArrayReader + Send>,
    is_stream: bool,
}

impl ArrowChunks {
    pub(crate) fn of(exporter: &Bound<'_, PyAny>) -> PyResult<Self> {
        let is_stream = !exporter.hasattr("__arrow_c_array__")?;
        let reader = import(exporter, is_stream)?;
        Ok(Self { reader, is_stream })
    }

    /// The names of the fields that make a key, if this is a frame or a column of records.
    pub(crate) fn fields(&self) -> Option<Vec<String>> {
        let (mut kind, mut names) = (self.reader.field().data_type(), None);
        loop {
            kind = match kind {
                DataType::Dictionary(_, entries) => entries,
                DataType::Struct(fields) => {
                    names = Some(fields.iter().map(|field| field.name().clone()).collect());
                    let [only] = &fields[..] else { return names };
                    only.data_type()
                }
                _ => return names,
            };
        }
    }

    /// The keys of the next few chunks, or none at the end.
    pub(crate) fn next_keys(&mut self, py: Python<'_>) -> PyResult<Vec<Column>> {
        let chunks = self.next_columns(py)?.into_iter();
        Ok(chunks.map(Column::into_frame_keys).collect())
    }

    pub(super) fn next_columns(&mut self, py: Python<'_>) -> PyResult<Vec<Column>> {
        // DuckDB runs its query as the stream is read, on threads that may need the GIL.
        match self.is_stream {
            true => py.detach(|| self.read_ahead()),
            false => self.read_ahead(),
        }
    }

    fn read_ahead(&mut self) -> PyResult<Vec<Column>> {
        let (mut columns, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < ROWS_AHEAD
            && bytes < BYTES_AHEAD
            && let Some(chunk) = self.reader.next()
        {
            let chunk = chunk
                .map_err(|error| PyOSError::new_err(format!("the Arrow stream failed: {error}")))?;
            (rows, bytes) = (rows + chunk.len(), bytes + chunk.get_array_memory_size());
            columns.try_reserve(1).or_raise()?;
            columns.push(column(&chunk, Some(self.reader.field()))?);
        }
        Ok(columns)
    }
}

fn column(array: &dyn Array, field: Option<&Field>) -> PyResult<Column> {
    let row_count = array.len();
    // A reader that meets only blanks has to guess the type, so any type will do for them.
    if array.null_count() == row_count || array.data_type().is_null() {
        let nulls = Some(NullBuffer::new_null(row_count));
        return Ok(Column::new(row_count, nulls, Values::None));
    }
    let values = match (
        field.and_then(Field::extension_type_name),
        array.data_type(),
    ) {
        (None, _) => values(array)?,
        (Some("arrow.uuid"), DataType::FixedSizeBinary(16)) => {
            Values::Uuids(array.as_fixed_size_binary().values().clone())
        }
        (Some(name), _) => return Err(not_keys(name)),
    };
    Ok(Column::new(row_count, array.nulls().cloned(), values))
}

fn values(array: &dyn Array) -> PyResult<Values> {
    use DataType as Type;

    // The first row of an array's own data is at the start of its first buffer.
    let data = array.to_data();
    let buffer = |number: usize| data.buffers()[number].clone();
    let times = |nanos_in_tick| Values::Times {
        ticks: integers(array),
        nanos_in_tick,
    };
    Ok(match array.data_type() {
        kind if kind.is_integer() => Values::Integers(integers(array)),
        kind @ &(Type::Decimal32(_, scale)
        | Type::Decimal64(_, scale)
        | Type::Decimal128(_, scale)
        | Type::Decimal256(_, scale)) => Values::Decimals(Decimals {
            cells: buffer(0),
            width: kind.primitive_width().unwrap_or_default(),
            scale,
        }),
        Type::Date32 => times(NANOS_IN_DAY),
        Type::Timestamp(TimeUnit::Second, _) => times(1_000_000_000),
        Type::Timestamp(TimeUnit::Millisecond, _) | Type::Date64 => times(1_000_000),
        Type::Timestamp(TimeUnit::Microsecond, _) => times(1_000),
        Type::Timestamp(TimeUnit::Nanosecond, _) => times(1),
        &Type::FixedSizeBinary(width) => Values::Fixed(Cells {
            bytes: buffer(0),
            width: width as usize,
        }),
        Type::Utf8 | Type::Binary => Values::Offsets(ScalarBuffer::from(buffer(0)), buffer(1)),
        Type::LargeUtf8 | Type::LargeBinary => {
            Values::LargeOffsets(ScalarBuffer::from(buffer(0)), buffer(1))
        }
        Type::Utf8View | Type::BinaryView => Values::Views(buffer(0), data.buffers()[1..].to_vec()),
        // A dictionary's entries come without the mark that tells UUIDs from other bytes.
        Type::Dictionary(_, entries) if **entries == Type::FixedSizeBinary(16) => {
            return Err(PyTypeError::new_err(
                "a dictionary of 16-byte values may hold UUIDs or bytes; decode it first",
            ));
        }
        Type::Dictionary(..) => {
            let array = array.as_any_dictionary();
            let entries = column(array.values(), None)?;
            Values::Dictionary(integers(array.keys()), Box::new(entries))
        }
        Type::Struct(fields) => {
            let fields = array.as_struct().columns().iter().zip(fields);
            let fields = fields.map(|(array, field)| column(array, Some(field)));
            Values::Record(fields.collect::<PyResult<_>>()?)
        }
        kind if kind.is_floating() => {
            return Err(PyTypeError::new_err(
                "a column of floats does not hold keys; a float rounds ids past 2**53, so read \
                 them as integers or strings",
            ));
        }
        kind => return Err(not_keys(&kind.to_string())),
    })
}

fn integers(array: &dyn Array) -> Integers {
    Integers {
        cells: array.to_data().buffers()[0].clone(),
        width: array.data_type().primitive_width().unwrap_or_default(),
        is_signed: !array.data_type().is_unsigned_integer(),
    }
}

fn not_keys(what: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "a column of {what} does not hold keys; cast it to integers or strings"
    ))
}
