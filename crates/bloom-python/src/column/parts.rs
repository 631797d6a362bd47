//! Columns of NumPy and pandas, from the parts that `bloomcore._batches` cuts them into.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrow::ArrowChunks;
use super::numbers::Integers;
use super::padded::Cells;
use super::values::{Column, Values};
use crate::error::OrRaise;
use crate::raw::buffer::borrow;
use crate::value::Value;

type Object<'py> = Bound<'py, PyAny>;

/// The keys of a `Part`.
pub(crate) fn read_part(part: &Object<'_>) -> PyResult<Column> {
    column(part).map(Column::into_frame_keys)
}

fn column(part: &Object<'_>) -> PyResult<Column> {
    let py = part.py();
    let (form, data, detail, nulls): (String, Object, Object, Option<Object>) = part.extract()?;
    let cells = || -> PyResult<Cells> {
        let (bytes, width) = (borrow(&data)?, data.getattr("itemsize")?);
        let width = width.extract()?;
        Ok(Cells { bytes, width })
    };
    let integers = || {
        cells().map(|Cells { bytes, width }| Integers {
            cells: bytes,
            width,
            is_signed: form != "u",
        })
    };
    let values = match form.as_str() {
        "arrow" => {
            let mut chunks = ArrowChunks::of(&data)?.next_columns(py)?;
            let nothing = || Column::new(0, None, Values::None);
            return Ok(chunks.pop().unwrap_or_else(nothing));
        }
        "objects" => return objects(&data),
        "record" => return record(&data),
        "dictionary" => Values::Dictionary(integers()?, Box::new(column(&detail)?)),
        "i" | "u" => Values::Integers(integers()?),
        "M" => Values::Times {
            ticks: integers()?,
            nanos_in_tick: detail.extract()?,
        },
        "S" => Values::Padded(cells()?),
        "U" => Values::Unicode(cells()?),
        "V" => Values::Fixed(cells()?),
        _ => return Err(PyValueError::new_err(format!("no part is a {form}"))),
    };
    let nulls = nulls.map(|mask| borrow(&mask)).transpose()?;
    let nulls = nulls.map(|mask| BooleanBuffer::collect_bool(mask.len(), |row| mask[row] == 0));
    Ok(Column::new(data.len()?, nulls.map(NullBuffer::new), values))
}

fn objects(list: &Object<'_>) -> PyResult<Column> {
    let (mut values, mut has_key) = (Vec::new(), Vec::new());
    values.try_reserve_exact(list.len()?).or_raise()?;
    for object in list.try_iter()? {
        let value = Value::or_null(&object?)?;
        has_key.push(value.is_some());
        values.push(value.unwrap_or(Value::Signed(0)));
    }
    let nulls = Some(NullBuffer::from(has_key));
    Ok(Column::new(values.len(), nulls, Values::Objects(values)))
}

fn record(parts: &Object<'_>) -> PyResult<Column> {
    let fields = parts.try_iter()?.map(|part| column(&part?));
    let fields = fields.collect::<PyResult<Vec<_>>>()?;
    let row_count = fields.first().map_or(0, Column::row_count);
    if fields.iter().any(|field| field.row_count != row_count) {
        return Err(PyValueError::new_err(
            "the frame's columns differ in length",
        ));
    }
    Ok(Column::new(row_count, None, Values::Record(fields)))
}
