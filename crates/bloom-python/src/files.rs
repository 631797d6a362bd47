//! Filters in files and bytes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bloom_core::file::Lock;
use bloom_strategies::AnyFilter;
use pyo3::prelude::*;

use crate::backend::Backend;
use crate::error::OrRaise;
use crate::kinds::{self, FilterView};
use crate::raw::buffer::borrow;
use crate::shared::Shared;

/// How often a save asks again for a file's lock. Waiting in the system would miss Ctrl-C.
const LOCK_POLL: Duration = Duration::from_millis(10);

/// Read a filter of any kind into memory, and check every byte.
#[pyfunction]
pub(crate) fn load(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    kinds::wrap(py, py.detach(|| AnyFilter::load(path)).or_raise()?)
}

/// Copy a filter of any kind from what `to_bytes` returned, or from a file's bytes.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub(crate) fn from_bytes<'py>(data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (py, buffer) = (data.py(), borrow(data)?);
    kinds::wrap(
        py,
        py.detach(|| AnyFilter::read_from(&buffer[..])).or_raise()?,
    )
}

/// Open a filter of any kind for lookups, at once whatever its size.
///
/// Parts of the file are read and checked as lookups need them. With `mmap`, processes share the
/// file's memory. Replace a mapped file only by `save` or a rename: writing into it, as `cp` does,
/// can end the process.
#[pyfunction]
#[pyo3(signature = (path, *, mmap = false))]
pub(crate) fn open(py: Python<'_>, path: PathBuf, mmap: bool) -> PyResult<Bound<'_, FilterView>> {
    let opened = py.detach(|| match mmap {
        // SAFETY: Callers who ask for a map promise, as the docstring says, not to write into it.
        #[allow(unsafe_code)]
        true => unsafe { bloom_strategies::map(&path) }.map(Into::into),
        false => bloom_strategies::open(&path),
    });
    FilterView::wrap(py, opened.or_raise()?)
}

/// Check a filter's bytes, and answer lookups from them without a copy. They must not change.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub(crate) fn view<'py>(data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, FilterView>> {
    let (py, buffer) = (data.py(), borrow(data)?);
    let shared = py.detach(|| bloom_strategies::share(buffer));
    FilterView::wrap(py, shared.or_raise()?)
}

pub(crate) fn save(py: Python<'_>, backend: &Shared<Backend>, path: &Path) -> PyResult<()> {
    let try_saving = |filter: &Backend| -> PyResult<bool> {
        match Lock::try_acquire(path).or_raise()? {
            Some(lock) => lock.save(&*filter.bits.whole()?).or_raise().map(|()| true),
            None => Ok(false),
        }
    };
    while !backend.read(py, try_saving)? {
        py.detach(|| std::thread::sleep(LOCK_POLL));
        py.check_signals()?;
    }
    Ok(())
}
