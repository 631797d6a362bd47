//! The memory of Python's buffers, as slices.

use bloom_core::FilterView;
use bloom_strategies::AnyStrategy;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use crate::error::OrRaise;

/// The memory of a contiguous or one-dimensional buffer, which its owner cannot free or resize
/// while this lives. As with NumPy's own functions, callers must not write to it during a call.
pub(crate) struct Buffer(PyUntypedBuffer);

impl Buffer {
    /// Borrows bytes that lie end to end.
    pub(crate) fn contiguous(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        // A memoryview fills in the strides, which some exporters leave out.
        let buffer = PyUntypedBuffer::get(PyMemoryView::from(object)?.as_any())?;
        if !buffer.is_c_contiguous() {
            return Err(PyBufferError::new_err(
                "the buffer has gaps; copy it with bytes()",
            ));
        }
        Ok(Self(buffer))
    }

    /// Borrows a row of items with any stride.
    pub(crate) fn strided(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(object)?;
        if buffer.dimensions() != 1 || buffer.suboffsets().is_some() {
            return Err(PyBufferError::new_err("the buffer is not one row of items"));
        }
        Ok(Self(buffer))
    }

    pub(crate) fn item_count(&self) -> usize {
        self.0.shape().iter().product()
    }

    pub(crate) fn item_size(&self) -> usize {
        self.0.item_size()
    }

    /// The distance in bytes from one item to the next.
    pub(crate) fn stride(&self) -> isize {
        if self.0.is_c_contiguous() {
            self.item_size() as isize
        } else {
            self.0.strides()[0]
        }
    }

    /// Where the first item starts in [`bytes`](Self::bytes).
    pub(crate) fn first(&self) -> usize {
        if self.stride() < 0 { self.reach() } else { 0 }
    }

    /// The bytes from the lowest item to the end of the highest.
    pub(crate) fn bytes(&self) -> &[u8] {
        if self.0.len_bytes() == 0 {
            return &[];
        }
        // SAFETY: The pointer is that of the first item, all items lie in one allocation, and the
        // exporter keeps it until the buffer is released.
        unsafe {
            let lowest = self.0.buf_ptr().cast::<u8>().sub(self.first());
            std::slice::from_raw_parts(lowest, self.reach() + self.item_size())
        }
    }

    /// The distance in bytes from the lowest item to the highest.
    fn reach(&self) -> usize {
        self.item_count().saturating_sub(1) * self.stride().unsigned_abs()
    }
}

/// A filter over a buffer, with the buffer that it borrows.
pub(crate) struct BufferView {
    /// Declared first, so that it is dropped before the buffer.
    filter: FilterView<'static, AnyStrategy>,
    buffer: Buffer,
}

impl BufferView {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer = Buffer::contiguous(object)?;
        // SAFETY: The bytes stay where they are while the buffer lives, and `filter` lends them out
        // for no longer than that.
        let bytes = unsafe { &*std::ptr::from_ref(buffer.bytes()) };
        let filter = object
            .py()
            .detach(|| bloom_strategies::view(bytes))
            .or_raise()?;
        Ok(Self { filter, buffer })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.buffer.bytes()
    }

    pub(crate) fn filter(&self) -> &FilterView<'_, AnyStrategy> {
        &self.filter
    }
}
