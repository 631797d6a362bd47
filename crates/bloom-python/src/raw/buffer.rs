//! The memory of Python's buffers, as slices.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::Buffer;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

/// The bytes of a contiguous buffer, which its owner cannot free or resize while the result lives.
/// As with NumPy's own functions, callers must not write to them meanwhile.
pub(crate) fn borrow(object: &Bound<'_, PyAny>) -> PyResult<Buffer> {
    // A memoryview fills in the strides, which some exporters leave out.
    let buffer = PyUntypedBuffer::get(PyMemoryView::from(object)?.as_any())?;
    if !buffer.is_c_contiguous() {
        return Err(PyBufferError::new_err(
            "the buffer has gaps; copy it with bytes()",
        ));
    }
    let (Some(start), length) = (NonNull::new(buffer.buf_ptr().cast()), buffer.len_bytes()) else {
        return Ok(Buffer::default());
    };
    // SAFETY: The exporter keeps these bytes until the buffer is released, which the result's last
    // copy does.
    Ok(
        unsafe {
            Buffer::from_custom_allocation(start, length, Arc::new(AssertUnwindSafe(buffer)))
        },
    )
}
