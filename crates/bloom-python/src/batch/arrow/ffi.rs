//! The structures of Arrow's C data interface, with safe ways to read them.
//!
//! The interface gives pointers without sizes, so a producer is trusted to follow it:
//! <https://arrow.apache.org/docs/format/CDataInterface.html>.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{mem, ptr, slice};

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The type of a column.
#[repr(C)]
pub(super) struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const u8,
    flags: i64,
    n_children: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private_data: *mut c_void,
}

/// One chunk of a column.
#[repr(C)]
pub(super) struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut *mut Array,
    dictionary: *mut Array,
    release: Option<unsafe extern "C" fn(*mut Array)>,
    private_data: *mut c_void,
}

/// A source of chunks.
#[repr(C)]
pub(super) struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut Array) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

/// Gives a structure the interface's rules of ownership, and names the capsule that it comes in.
macro_rules! released_by_callback {
    ($($structure:ident in $name:literal),*) => {$(
        impl $structure {
            /// Moves the structure out of `capsule`, and leaves a released one there.
            pub(super) fn take(capsule: &Bound<'_, PyAny>) -> PyResult<Self> {
                let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some($name))?;
                // SAFETY: A capsule of this name holds this structure, which consumers may move.
                let taken = unsafe { ptr::replace(pointer.cast().as_ptr(), Self::released()) };
                match taken.release {
                    Some(_) => Ok(taken),
                    None => Err(PyValueError::new_err("the Arrow data was already consumed")),
                }
            }

            fn released() -> Self {
                // SAFETY: Zero is a valid integer, raw pointer and optional function.
                unsafe { mem::zeroed() }
            }
        }

        impl Drop for $structure {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: This owns the structure, which has not been released.
                    unsafe { release(self) }
                }
            }
        }
    )*};
}

released_by_callback!(Schema in c"arrow_schema", Array in c"arrow_array", Stream in c"arrow_array_stream");

impl Schema {
    pub(super) fn format(&self) -> &str {
        // SAFETY: Every schema has a format, as a C string.
        let format = unsafe { CStr::from_ptr(self.format) };
        format.to_str().unwrap_or_default()
    }

    pub(super) fn dictionary(&self) -> Option<&Self> {
        // SAFETY: The pointer is null, or that of a schema which this one owns.
        unsafe { self.dictionary.as_ref() }
    }

    /// The name of the extension type, if the column has one.
    pub(super) fn extension(&self) -> Option<&[u8]> {
        let mut next = ptr::NonNull::new(self.metadata.cast_mut())?.as_ptr();
        let mut take = |length: usize| {
            // SAFETY: Metadata is a count of pairs, and then each key and value after its length.
            // The calls below follow that order.
            let bytes = unsafe { slice::from_raw_parts(next, length) };
            next = next.wrapping_add(length);
            bytes
        };
        let number = |bytes| bytemuck::pod_read_unaligned::<u32>(bytes) as usize;
        (0..number(take(4))).find_map(|_| {
            let [key, value] = [(); 2].map(|()| {
                let length = number(take(4));
                take(length)
            });
            (key == b"ARROW:extension:name").then_some(value)
        })
    }
}

impl Array {
    pub(super) fn row_count(&self) -> usize {
        self.length as usize
    }

    /// How many rows of the buffers come before this array's.
    pub(super) fn offset(&self) -> usize {
        self.offset as usize
    }

    pub(super) fn buffer_count(&self) -> usize {
        self.n_buffers as usize
    }

    pub(super) fn dictionary(&self) -> Option<&Self> {
        // SAFETY: The pointer is null, or that of an array which this one owns.
        unsafe { self.dictionary.as_ref() }
    }

    /// The validity bitmap, unless no row is null.
    pub(super) fn validity(&self) -> Option<&[u8]> {
        let length = (self.offset() + self.row_count()).div_ceil(8);
        (self.null_count != 0).then(|| self.buffer(0, length))?
    }

    /// The buffer of this number, whose `length` must be that which the column's layout gives it.
    pub(super) fn buffer(&self, number: usize, length: usize) -> Option<&[u8]> {
        if length == 0 {
            return Some(&[]);
        }
        // SAFETY: The array has this many pointers to buffers.
        let start = (number < self.buffer_count()).then(|| unsafe { *self.buffers.add(number) })?;
        // SAFETY: The producer made the buffer as long as the layout needs, and keeps it unchanged
        // until the array is released.
        (!start.is_null() && isize::try_from(length).is_ok())
            .then(|| unsafe { slice::from_raw_parts(start, length) })
    }
}

impl Stream {
    pub(super) fn schema(&mut self) -> PyResult<Schema> {
        self.fill(self.get_schema, Schema::released())
    }

    pub(super) fn next_array(&mut self) -> PyResult<Option<Array>> {
        let array = self.fill(self.get_next, Array::released())?;
        Ok(array.release.is_some().then_some(array))
    }

    fn fill<T>(
        &mut self,
        callback: Option<unsafe extern "C" fn(*mut Self, *mut T) -> c_int>,
        mut released: T,
    ) -> PyResult<T> {
        // SAFETY: The stream is live, and the callback writes one `T`.
        if callback.map(|callback| unsafe { callback(self, &mut released) }) == Some(0) {
            return Ok(released);
        }
        // SAFETY: After a failure this gives null, or a C string that lasts until the next call.
        let reason = self.get_last_error.and_then(|last_error| unsafe {
            let reason = last_error(self);
            (!reason.is_null()).then(|| CStr::from_ptr(reason).to_string_lossy())
        });
        let reason = reason.unwrap_or("it gave no reason".into());
        Err(PyOSError::new_err(format!(
            "the Arrow stream failed: {reason}"
        )))
    }
}
