//! The base class of the filters that take keys.

use bloom_core::{Digested, Error};
use bloom_strategies::AnyFilter;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::backend::Backend;
use crate::batch::Batch;
use crate::bits::{Bits, Owned, is_blank};
use crate::error::OrRaise;
use crate::filter::Filter;
use crate::keys::Hasher;
use crate::kinds;

type Combine = fn(&mut Owned, &AnyFilter) -> Result<(), Error>;

/// Fewer keys take less time than it can take to get the GIL back.
const FEW_KEYS: usize = 1024;

/// The base of the kinds of filter that take new keys.
///
/// `a | b` has the keys of either filter, and `a & b` those of both. The two need the same settings.
#[pyclass(frozen, subclass, extends = Filter, module = "bloomcore")]
pub(crate) struct MutableFilter;

impl MutableFilter {
    pub(crate) fn base<'a>(this: &'a Bound<'_, Self>) -> &'a Filter {
        this.as_super().get()
    }

    /// Hashes all the keys, and only then has `change` answer for them in one go.
    pub(crate) fn change_all<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
        change: fn(&mut Owned, &Digested, &mut [bool]) -> PyResult<()>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, base) = (this.py(), Self::base(this));
        let (digester, held) = base.look(py, |bits| (bits.digester().clone(), bits.key_types()));
        let answers = Self::with_batch(this, keys, |batch| {
            let (keys, mut answers) = batch.digest(Hasher::new(&digester, held))?;
            let count = keys.digests.len();
            let apply = |backend: &mut Backend| {
                let owned = backend.bits.owned_mut()?;
                answers.answer_keys(count, |answers| change(owned, &keys, answers))
            };
            match count <= FEW_KEYS {
                true => base.backend.write_briefly(py, apply)?,
                false => base.backend.write(py, apply)?,
            }
            Ok(answers)
        });
        answers?.into_python(py)
    }

    /// Runs `work` on the batch that `keys` is. If the filter so gets its first keys from a frame,
    /// it records the frame's fields.
    fn with_batch<'py, R>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
        work: impl FnOnce(Batch<'py>) -> PyResult<R>,
    ) -> PyResult<R> {
        let (py, base) = (this.py(), Self::base(this));
        let batch = base.batch(keys)?;
        let is_new = |bits: &Bits| matches!(bits, Bits::Owned(owned) if is_blank(&owned.filter));
        let first_frame = batch.frame.filter(|_| base.look(py, is_new));
        let outcome = work(batch);
        if let Some(frame) = first_frame.filter(|_| !base.look(py, Bits::is_empty)) {
            let record = |owned: &mut Owned| {
                owned.filter.set_source(frame);
                Ok(())
            };
            (base.backend).write_briefly(py, |backend| backend.alter(record))?;
        }
        outcome
    }

    fn combined<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
        combine: Combine,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (ours, theirs) = (&Self::base(this).backend, &other.get().backend);
        let result = ours.read_beside(this.py(), theirs, |ours, theirs| {
            let mut result = ours.bits.duplicate()?;
            (combine(&mut result, &*theirs.bits.whole()?).or_raise()).map(|()| result)
        });
        kinds::wrap(this.py(), result?)
    }

    fn combine(
        this: &Bound<'_, Self>,
        other: &Bound<'_, Filter>,
        combine: Combine,
    ) -> PyResult<()> {
        let (ours, theirs) = (&Self::base(this).backend, &other.get().backend);
        ours.write_beside(this.py(), theirs, |ours, theirs| {
            ours.alter(|ours| {
                match theirs {
                    Some(theirs) => combine(ours, &*theirs.bits.whole()?),
                    None => (ours.filter.try_clone()).and_then(|twin| combine(ours, &twin)),
                }
                .or_raise()
            })
        })
    }
}

#[pymethods]
impl MutableFilter {
    /// Make an empty filter with all the settings of `other`, so that the two can be combined.
    #[classmethod]
    #[pyo3(signature = (other, /))]
    fn like<'py>(
        class: &Bound<'py, PyType>,
        other: &Bound<'py, Filter>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = class.py();
        let (like, may_overfill) =
            (other.get()).look(py, |bits| (bits.summary(), bits.may_overfill()));
        let filter = AnyFilter::new(like.kind, like.config, like.strategy).or_raise()?;
        let empty = kinds::wrap(
            py,
            Owned {
                filter,
                may_overfill,
            },
        )?;
        if empty.is_instance(class)? {
            return Ok(empty);
        }
        let (found, wanted) = (empty.get_type().name()?, class.name()?);
        Err(PyValueError::new_err(format!(
            "this is a {found}, not a {wanted}"
        )))
    }

    /// Whether the filter takes new keys when it is full, and so passes its rate.
    ///
    /// It can be set. Copies and pickles keep it, but files do not.
    #[getter]
    fn overfill(this: &Bound<'_, Self>) -> bool {
        Self::base(this).look(this.py(), Bits::may_overfill)
    }

    #[setter]
    fn set_overfill(this: &Bound<'_, Self>, is_allowed: bool) -> PyResult<()> {
        Self::base(this)
            .backend
            .write_briefly(this.py(), |backend| {
                backend.bits.owned_mut()?.may_overfill = is_allowed;
                Ok(())
            })
    }

    /// Add `key`. Return True if it was certainly new, and False if it was probably there.
    #[pyo3(signature = (key, /))]
    fn add(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        Self::base(this).change(key, Backend::add)
    }

    /// Add every key of an iterable, a column or a frame, and skip the rows with a null.
    ///
    /// As with a set, earlier keys may stay added after an error or Ctrl-C.
    #[pyo3(signature = (keys, /))]
    fn update<'py>(this: &Bound<'py, Self>, keys: &Bound<'py, PyAny>) -> PyResult<()> {
        Self::with_batch(this, keys, |batch| batch.add_to(&Self::base(this).backend))
    }

    /// Add every key, and say of each whether it was new, in the form of `contains_many`.
    ///
    /// Of a repeated key only the first is new, and a null never is. If any value is not a key, or
    /// the keys do not all fit, nothing is added.
    #[pyo3(signature = (keys, /))]
    fn add_many<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::change_all(this, keys, Owned::add_all)
    }

    /// Remove every key.
    fn clear(this: &Bound<'_, Self>) -> PyResult<()> {
        Self::base(this).backend.write(this.py(), |backend| {
            backend.alter(|owned| owned.filter.clear().or_raise())
        })
    }

    fn __or__<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::combined(this, other, Owned::merge)
    }

    fn __and__<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Filter>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::combined(this, other, Owned::intersect)
    }

    fn __ior__(this: &Bound<'_, Self>, other: &Bound<'_, Filter>) -> PyResult<()> {
        Self::combine(this, other, Owned::merge)
    }

    fn __iand__(this: &Bound<'_, Self>, other: &Bound<'_, Filter>) -> PyResult<()> {
        Self::combine(this, other, Owned::intersect)
    }
}
