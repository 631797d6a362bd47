//! The library's errors as Python's usual exceptions.

use std::collections::TryReserveError;

use bloom_core::file::{Cause, FileError};
use bloom_core::{Error, SourceMismatch};
use pyo3::PyErrArguments;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

/// Turns an error of the library into an exception. It needs no GIL.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| filter_exception(&error))
    }
}

impl<T> OrRaise<T> for Result<T, FileError> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(file_exception)
    }
}

impl<T> OrRaise<T> for Result<T, SourceMismatch> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|mismatch| PyValueError::new_err(mismatch.to_string()))
    }
}

impl<T> OrRaise<T> for Result<T, TryReserveError> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|_| PyMemoryError::new_err(NoMemory))
    }
}

/// A message with no size, so that making its exception needs none of the memory that has run out.
struct NoMemory;

impl PyErrArguments for NoMemory {
    fn arguments(self, py: Python<'_>) -> Py<PyAny> {
        "there is no memory for these keys or their answers".arguments(py)
    }
}

#[cold]
fn filter_exception(error: &Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::CannotGrow { .. } => PyOverflowError::new_err(message),
        Error::Full { .. } | Error::WouldBeFull { .. } => PyOverflowError::new_err(format!(
            "{message}; use a larger filter or a ScalableFilter, or accept more false positives \
             with overfill=True"
        )),
        Error::Unsupported { .. } => PyTypeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

#[cold]
fn file_exception(error: FileError) -> PyErr {
    match error.cause() {
        Cause::Io(cause) => match cause.raw_os_error() {
            // From these three, Python picks the subclass and sets `errno` and `filename`.
            Some(errno) if cfg!(unix) => {
                let message = cause.to_string();
                let message = message.split(" (os error").next().map(str::to_owned);
                let path = error.path().map(|path| path.as_os_str().to_owned());
                PyOSError::new_err((errno, message, path))
            }
            _ => std::io::Error::from(error).into(),
        },
        Cause::Logged => PyOSError::new_err(error.to_string()),
        Cause::Filter(cause) => filter_exception(cause),
        _ => PyValueError::new_err(error.to_string()),
    }
}
