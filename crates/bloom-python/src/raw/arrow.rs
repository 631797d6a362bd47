//! Taking Arrow's arrays out of their capsules.

use std::ffi::CStr;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{ArrayIterator, ArrayReader, make_array};
use arrow_schema::{ArrowError, Field};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The chunks of an object with `__arrow_c_stream__`, or the one chunk of `__arrow_c_array__`.
pub(crate) fn import(
    exporter: &Bound<'_, PyAny>,
    is_stream: bool,
) -> PyResult<Box<dyn ArrayReader + Send>> {
    if is_stream {
        let capsule = exporter.call_method0("__arrow_c_stream__")?;
        // SAFETY: A capsule of this name holds a stream, which its consumer may move out.
        let reader =
            unsafe { ArrayStreamReader::from_raw(inside(&capsule, c"arrow_array_stream")?) };
        return Ok(Box::new(reader.map_err(unreadable)?));
    }
    let (schema, array) = exporter.call_method0("__arrow_c_array__")?.extract()?;
    // SAFETY: Capsules of these names hold these structures, which their consumer may move out.
    let (schema, array) = unsafe {
        (
            FFI_ArrowSchema::from_raw(inside(&schema, c"arrow_schema")?),
            FFI_ArrowArray::from_raw(inside(&array, c"arrow_array")?),
        )
    };
    if schema.release().is_none() || array.is_released() {
        return Err(PyValueError::new_err("the Arrow data was already consumed"));
    }
    let field = Field::try_from(&schema).map_err(unreadable)?;
    // SAFETY: The array is of the type that came with it.
    let data = unsafe { from_ffi_and_data_type(array, field.data_type().clone()) };
    let chunks = [Ok(make_array(data.map_err(unreadable)?))];
    Ok(Box::new(ArrayIterator::new(chunks, Arc::new(field))))
}

fn inside<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<*mut T> {
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?;
    Ok(pointer.cast().as_ptr())
}

fn unreadable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("the Arrow data cannot be read: {error}"))
}
