//! The base class of every filter.

use std::path::PathBuf;

use bloom_core::{Digester, HashStrategy, KeyRules};
use bloom_strategies::AnyFilter;
use bloom_xxhash::Xxh3;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};

use crate::backend::{Backend, Contains, Summary, Verb};
use crate::batch::{Action, Batch};
use crate::error::OrRaise;
use crate::key::{Keys, Value};
use crate::shared::Shared;
use crate::{files, kinds};

/// A set that may wrongly say that it has a key, but never wrongly that it has not.
///
/// This is the base of every kind. A key is a str, bytes-like object, int, NumPy
/// integer, UUID or a tuple of these. Threads may share a filter.
#[pyclass(frozen, subclass, weakref, module = "bloomcore")]
pub(crate) struct Filter {
    pub(crate) backend: Shared<Backend>,
    /// The filter's digester with no virtual call in it, if it is a plain filter with the default
    /// hash and no key rules.
    #[cfg_attr(
        not(known_layout),
        expect(dead_code, reason = "only the slot for `in` reads it")
    )]
    pub(crate) direct: Option<Digester<Xxh3>>,
}

impl Filter {
    pub(crate) fn base(backend: Backend) -> PyClassInitializer<Self> {
        let (strategy, rules) = (backend.digester().strategy(), backend.digester().rules());
        let xxh3 = Xxh3::with_seed(strategy.seed());
        let is_plain = matches!(backend, Backend::Owned(AnyFilter::Plain(_)));
        let is_direct = is_plain && strategy.name() == xxh3.name() && rules == KeyRules::default();
        let direct = is_direct.then(|| Digester::new(xxh3, rules));
        let backend = Shared::new(backend);
        Self { backend, direct }.into()
    }

    /// Applies a verb to one key of any type.
    pub(crate) fn apply<V: Verb>(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, key) = (key.py(), Value::of(key)?);
        self.backend.briefly(py, |backend| {
            Keys::Values(std::slice::from_ref(&key)).ensure_room(backend.digester().rules())?;
            V::apply(backend, &key)
        })
    }

    pub(crate) fn summary(&self, py: Python<'_>) -> Summary {
        self.backend.briefly(py, |backend| backend.summary())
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
        self.summary(py).config.capacity()
    }

    /// The ceiling on false positives. None if it was given an exact size.
    #[getter]
    fn rate(&self, py: Python<'_>) -> Option<f64> {
        self.summary(py).config.rate()
    }

    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.apply::<Contains>(key)
    }

    /// Say of each key whether it is probably present.
    ///
    /// `keys` is an iterable, or a column of NumPy, pandas, Polars or Arrow, whose nulls are never
    /// present. The answer is a NumPy array of bool, or a list where NumPy is not installed.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Batch::of(keys)?.ask(&self.backend, Action::Read(Backend::contains_many))
    }

    /// Measure the filter's size and state. This reads every bit.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let stats = self.backend.read(py, Backend::stats)?;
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
        py.import("bloomcore._outputs")?
            .call_method("Stats", (), Some(&fields))
    }

    /// Replace the file at `path`, atomically and durably. Rust and the `bloom` command read it.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        files::save(py, &self.backend, &path)
    }

    /// Return the bytes that `save` puts in a file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let file = self
            .backend
            .read(py, |filter| filter.whole()?.to_bytes().or_raise())?;
        // Unlike `PyBytes::new`, this reports a lack of memory.
        PyBytes::new_with(py, file.len(), |bytes| {
            bytes.copy_from_slice(&file);
            Ok(())
        })
    }

    /// Return an equal filter that shares nothing with this one.
    fn copy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        kinds::wrap(py, self.backend.read(py, Backend::duplicate)?)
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
        (from_bytes, (self.to_bytes(py)?,)).into_pyobject(py)
    }

    fn __eq__(&self, other: &Bound<'_, Self>) -> PyResult<bool> {
        let theirs = &other.get().backend;
        self.backend
            .write_beside(other.py(), theirs, |ours, theirs| match theirs {
                Some(theirs) => Ok(ours.whole()? == theirs.whole()?),
                None => Ok(true),
            })
    }

    fn __bool__(&self, py: Python<'_>) -> bool {
        self.backend.briefly(py, |backend| match backend {
            Backend::Owned(filter) => !filter.is_empty(),
            Backend::View(view) => view.item_count() > 0,
        })
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let Summary {
            config,
            strategy,
            item_count,
        } = this.get().summary(this.py());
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
            Some(format!("item_count={item_count}")),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        Ok(format!("<{}>", parts.join(" ")))
    }
}
