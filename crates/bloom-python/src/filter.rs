//! The base class of every filter.

use std::path::PathBuf;

use bloom_core::HashStrategy;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyTuple, PyType};

use crate::backend::Backend;
use crate::batch::{Action, Batch};
use crate::bits::{Bits, Summary};
use crate::error::OrRaise;
use crate::imports::imports;
use crate::shared::Shared;
use crate::value::Value;
use crate::{fields, files, kinds};

/// A set that may wrongly say that it has a key, but never wrongly that it has not.
///
/// This is the base of every kind. A key is a str, bytes-like object, int, whole Decimal, UUID,
/// date, datetime or a tuple of these. Threads may share a filter.
#[pyclass(frozen, subclass, weakref, module = "bloomcore")]
pub(crate) struct Filter {
    pub(crate) backend: Shared<Backend>,
}

impl Filter {
    pub(crate) fn base(bits: Bits) -> PyClassInitializer<Self> {
        let backend = Shared::new(Backend::new(bits));
        Self { backend }.into()
    }

    /// Adds or removes one key of any type.
    pub(crate) fn change(
        &self,
        key: &Bound<'_, PyAny>,
        change: fn(&mut Backend, &Value) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let (py, key) = (key.py(), Value::of(key)?);
        (self.backend).write_briefly(py, |backend| change(backend, &key))
    }

    /// The batch that `keys` is, unless it is a frame with other fields than this filter's.
    pub(crate) fn batch<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Batch<'py>> {
        let py = keys.py();
        let rules = self.look(py, |bits| bits.digester().rules());
        let batch = Batch::of(keys, rules)?;
        if let Some(frame) = &batch.frame {
            self.look(py, |bits| fields::ensure_frame_fits(bits, frame))?;
        }
        Ok(batch)
    }

    pub(crate) fn look<R: Send>(&self, py: Python<'_>, look: impl Fn(&Bits) -> R + Sync) -> R {
        self.backend.read_briefly(py, |backend| look(&backend.bits))
    }
}

#[pymethods]
impl Filter {
    /// Like the function `load`, but refuse a file that holds another class of filter.
    #[classmethod]
    fn load<'py>(class: &Bound<'py, PyType>, path: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        let filter = files::load(class.py(), path.clone())?;
        if filter.is_instance(class)? {
            return Ok(filter);
        }
        let (found, wanted) = (filter.get_type().name()?, class.name()?);
        let message = format!("{}: this is a {found}, not a {wanted}", path.display());
        Err(PyValueError::new_err(message))
    }

    /// The distinct keys that it was sized for. None if it was given an exact size.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> Option<u64> {
        self.look(py, Bits::summary).config.capacity()
    }

    /// The ceiling on false positives. None if it was given an exact size.
    #[getter]
    fn rate(&self, py: Python<'_>) -> Option<f64> {
        self.look(py, Bits::summary).config.rate()
    }

    pub(crate) fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, key) = (key.py(), Value::of(key)?);
        self.backend
            .read_briefly(py, |backend| backend.contains(&key))
    }

    /// Say of each key whether it is probably present.
    ///
    /// `keys` is an iterable, or a column or frame of NumPy, pandas, Polars, Arrow or DuckDB. A row
    /// with a null is never present. The answer is a NumPy array of bool, or a list where NumPy is
    /// not installed.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let action = Action::Ask(Backend::contains_many);
        let answers = self.batch(keys)?.answer(&self.backend, &action)?;
        answers.into_python(keys.py())
    }

    /// Measure the filter's size and state. This reads every bit.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let stats = self.backend.read(py, |backend| backend.bits.stats())?;
        let fields = PyDict::new(py);
        fields.set_item("capacity", stats.capacity)?;
        fields.set_item("rate", stats.rate)?;
        fields.set_item("item_count", stats.item_count)?;
        fields.set_item("estimated_distinct", stats.estimated_distinct)?;
        fields.set_item("estimated_rate", stats.estimated_rate)?;
        fields.set_item("is_full", stats.is_full)?;
        fields.set_item("byte_count", stats.byte_count)?;
        fields.set_item("bit_count", stats.bit_count)?;
        fields.set_item("set_bit_count", stats.set_bit_count)?;
        fields.set_item("hash_count", stats.hash_count)?;
        imports().stats.bind(py).call((), Some(&fields))
    }

    /// Replace the file at `path`, atomically and durably. Rust and the `bloom` command read it.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        files::save(py, &self.backend, &path)
    }

    /// Return the bytes that `save` puts in a file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let file = self
            .backend
            .read(py, |filter| filter.bits.whole()?.to_bytes().or_raise())?;
        // Unlike `PyBytes::new`, this reports a lack of memory.
        PyBytes::new_with(py, file.len(), |bytes| {
            bytes.copy_from_slice(&file);
            Ok(())
        })
    }

    /// Return an equal filter that shares nothing with this one.
    fn copy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        kinds::wrap(
            py,
            self.backend.read(py, |backend| backend.bits.duplicate())?,
        )
    }

    fn __copy__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.copy(py)
    }

    #[pyo3(signature = (memo, /))]
    fn __deepcopy__<'py>(&self, memo: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.copy(memo.py())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let from_bytes = py.import("bloomcore")?.getattr("from_bytes")?;
        let attributes = [("overfill", true)].into_py_dict(py)?;
        let state = self
            .look(py, Bits::may_overfill)
            .then_some((py.None(), attributes));
        (from_bytes, (self.to_bytes(py)?,), state).into_pyobject(py)
    }

    fn __eq__(&self, other: &Bound<'_, Self>) -> PyResult<bool> {
        let theirs = &other.get().backend;
        self.backend
            .read_beside(other.py(), theirs, |ours, theirs| {
                Ok(std::ptr::eq(ours, theirs) || ours.bits.whole()? == theirs.bits.whole()?)
            })
    }

    fn __bool__(&self, py: Python<'_>) -> bool {
        !self.look(py, Bits::is_empty)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let Summary {
            config,
            strategy,
            item_count,
            ..
        } = this.get().look(this.py(), Bits::summary);
        let parts = [
            Some(this.get_type().name()?.to_string()),
            config
                .capacity()
                .map(|capacity| format!("capacity={capacity}")),
            config.rate().map(|rate| format!("rate={rate:?}")),
            config
                .window_length()
                .map(|window| format!("window={window:?}")),
            Some(format!("hash='{}'", strategy.name())),
            (strategy.seed() != 0).then(|| format!("seed={}", strategy.seed())),
            config
                .rules()
                .ignore_case
                .then(|| "ignore_case=True".into()),
            config.rules().trim.then(|| "trim=True".into()),
            config.rules().integers.then(|| "integers=True".into()),
            (!config.rules().canonical).then(|| "canonical=False".into()),
            (config.source().is_known()).then(|| format!("keys='{}'", config.source())),
            Some(format!("item_count={item_count}")),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        Ok(format!("<{}>", parts.join(" ")))
    }
}
