//! The Python objects that the module uses.
//!
//! All are fetched when the module loads. Fetching one at its first use would fail in a `__del__`
//! that runs while the interpreter exits.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::PyString;

static IMPORTS: OnceLock<Imports> = OnceLock::new();

pub(crate) struct Imports {
    pub(crate) as_bools: Py<PyAny>,
    pub(crate) classify: Py<PyAny>,
    pub(crate) index: Py<PyAny>,
    pub(crate) instant: Py<PyAny>,
    /// The name of a UUID's number.
    pub(crate) int: Py<PyString>,
    pub(crate) stand_in: Py<PyAny>,
    pub(crate) stats: Py<PyAny>,
    pub(crate) uuid: Py<PyAny>,
}

pub(crate) fn fetch(py: Python<'_>) -> PyResult<()> {
    let from = |module, name| py.import(module)?.getattr(name).map(Bound::unbind);
    let imports = Imports {
        as_bools: from("bloomcore._outputs", "as_bools")?,
        classify: from("bloomcore._batches", "classify")?,
        index: from("operator", "index")?,
        instant: from("bloomcore._keys", "Instant")?,
        int: PyString::intern(py, "int").unbind(),
        stand_in: from("bloomcore._keys", "stand_in")?,
        stats: from("bloomcore._outputs", "Stats")?,
        uuid: from("uuid", "UUID")?,
    };
    IMPORTS.get_or_init(|| imports);
    Ok(())
}

pub(crate) fn imports() -> &'static Imports {
    IMPORTS.get().expect("the module fetched them as it loaded")
}
