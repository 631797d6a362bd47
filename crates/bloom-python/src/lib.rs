//! The native module of the Python package `bloomcore`.
//!
//! It turns Python's values and columns into keys, and leaves all else to `bloom-core`. The comments
//! on classes and methods become docstrings, so they speak to Python's users.

mod backend;
mod batch;
mod bits;
mod build;
mod column;
mod error;
mod fields;
mod files;
mod filter;
mod imports;
mod keys;
mod kinds;
mod memory;
mod mutable;
mod options;
mod pool;
mod raw;
mod shared;
mod value;

// `Shared` relies on the GIL, so a free-threaded interpreter must turn it on.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    use crate::raw::calls::{speed_up_add, speed_up_in};

    #[pymodule_export]
    use crate::files::{from_bytes, load, open, view};
    #[pymodule_export]
    use crate::filter::Filter;
    #[pymodule_export]
    use crate::kinds::{
        BloomFilter, CountingFilter, FilterView, ScalableFilter, StaticFilter, WindowFilter,
    };
    #[pymodule_export]
    use crate::mutable::MutableFilter;
    #[pymodule_export]
    use crate::pool::set_threads;

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(py: Python<'_>) -> PyResult<()> {
        crate::shared::ensure_gil(py)?;
        crate::imports::fetch(py)?;
        speed_up_in::<BloomFilter>(py);
        speed_up_in::<ScalableFilter>(py);
        speed_up_in::<CountingFilter>(py);
        speed_up_in::<WindowFilter>(py);
        speed_up_in::<StaticFilter>(py);
        speed_up_in::<FilterView>(py);
        speed_up_add::<BloomFilter>(py)?;
        speed_up_add::<ScalableFilter>(py)?;
        speed_up_add::<CountingFilter>(py)?;
        speed_up_add::<WindowFilter>(py)?;
        #[cfg(unix)]
        crate::shared::guard_forks()?;
        crate::raw::keys::check_layout(py)
    }
}
