//! The base class of the filters that take keys.

use bloom_core::Error;
use bloom_strategies::AnyFilter;
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

use crate::backend::{Add, Backend};
use crate::batch::{Action, Batch};
use crate::error::OrRaise;
use crate::filter::Filter;
use crate::kinds;

type Combine = fn(&mut AnyFilter, &AnyFilter) -> Result<(), Error>;

/// The base of the kinds of filter that take new keys.
///
/// `a | b` has the keys of either filter, and `a & b` those of both. The two need the same settings.
#[pyclass(frozen, subclass, extends = Filter, module = "bloomcore")]
pub(crate) struct MutableFilter;

impl MutableFilter {
    pub(crate) fn base<'a>(this: &'a Bound<'_, Self>) -> &'a Filter {
        this.as_super().get()
    }

    fn warn_if_full(this: &Bound<'_, Self>) -> PyResult<()> {
        let (py, backend) = (this.py(), &Self::base(this).backend);
        if !backend.briefly(py, |filter| filter.whole().map(|filter| filter.is_full()))? {
            return Ok(());
        }
        let warning = c"the filter is past its capacity, so it takes new keys for old ones more \
            often than its rate; use a larger one, or a ScalableFilter";
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), warning, 1)
    }

    fn combined<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
        combine: Combine,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = this.py();
        let mut result = Self::base(this).backend.read(py, Backend::duplicate)?;
        let theirs = &other.get().backend;
        theirs.read(py, |theirs| {
            combine(&mut result, &*theirs.whole()?).or_raise()
        })?;
        kinds::wrap(py, result)
    }

    fn combine(
        this: &Bound<'_, Self>,
        other: &Bound<'_, Filter>,
        combine: Combine,
    ) -> PyResult<()> {
        let (ours, theirs) = (&Self::base(this).backend, &other.get().backend);
        ours.write_beside(this.py(), theirs, |ours, theirs| {
            let ours = ours.owned_mut()?;
            match theirs {
                Some(theirs) => combine(ours, &*theirs.whole()?),
                None => ours.try_clone().and_then(|twin| combine(ours, &twin)),
            }
            .or_raise()
        })
    }
}

#[pymethods]
impl MutableFilter {
    /// Add `key`. Return True if it was certainly new, and False if it was probably there.
    #[pyo3(signature = (key, /))]
    fn add(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        Self::base(this).apply::<Add>(key)
    }

    /// Add every key of an iterable or a column, and skip a column's nulls.
    ///
    /// As with a set, an error or Ctrl-C leaves the keys before it added.
    #[pyo3(signature = (keys, /))]
    fn update(this: &Bound<'_, Self>, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let backend = &Self::base(this).backend;
        Batch::of(keys)?.run(backend, Action::Write(Backend::insert_many))?;
        Self::warn_if_full(this)
    }

    /// Add every key, and say of each whether it was new, in the form of `contains_many`.
    ///
    /// Of a repeated key only the first is new, and a null never is. If any value is not a key,
    /// nothing is added.
    #[pyo3(signature = (keys, /))]
    fn add_many<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let backend = &Self::base(this).backend;
        let action = Action::Write(Backend::insert_many_new);
        let was_new = Batch::checked(keys)?.ask(backend, action)?;
        Self::warn_if_full(this).map(|()| was_new)
    }

    /// Remove every key.
    fn clear(this: &Bound<'_, Self>) -> PyResult<()> {
        let backend = &Self::base(this).backend;
        backend.write(this.py(), |filter| filter.owned_mut()?.clear().or_raise())
    }

    fn __or__<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::combined(this, other, AnyFilter::merge)
    }

    fn __and__<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::combined(this, other, AnyFilter::intersect)
    }

    fn __ior__(this: &Bound<'_, Self>, other: &Bound<'_, Filter>) -> PyResult<()> {
        Self::combine(this, other, AnyFilter::merge)
    }

    fn __iand__(this: &Bound<'_, Self>, other: &Bound<'_, Filter>) -> PyResult<()> {
        Self::combine(this, other, AnyFilter::intersect)
    }
}
