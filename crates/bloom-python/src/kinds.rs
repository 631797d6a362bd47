//! A class for each kind of filter.

use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{Config, FileFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDateTime, PyDict};

use crate::backend::Backend;
use crate::bits::{Bits, Owned};
use crate::build::build;
use crate::error::OrRaise;
use crate::filter::Filter;
use crate::mutable::MutableFilter;
use crate::options::{Options, duration, whole_number};

/// Puts a filter in the class of its kind.
pub(crate) fn wrap(py: Python<'_>, owned: impl Into<Owned>) -> PyResult<Bound<'_, PyAny>> {
    let owned = owned.into();
    Ok(match owned.filter.kind() {
        Kind::Plain => Bound::new(py, mutable(owned).add_subclass(BloomFilter))?.into_any(),
        Kind::Scalable => Bound::new(py, mutable(owned).add_subclass(ScalableFilter))?.into_any(),
        Kind::Counting => Bound::new(py, mutable(owned).add_subclass(CountingFilter))?.into_any(),
        Kind::Window => Bound::new(py, mutable(owned).add_subclass(WindowFilter))?.into_any(),
        Kind::Static => {
            let base = Filter::base(Bits::Owned(owned));
            Bound::new(py, base.add_subclass(StaticFilter))?.into_any()
        }
        kind => {
            return Err(PyValueError::new_err(format!(
                "no class holds a {kind} filter"
            )));
        }
    })
}

fn mutable(owned: Owned) -> PyClassInitializer<MutableFilter> {
    Filter::base(Bits::Owned(owned)).add_subclass(MutableFilter)
}

fn empty(
    kind: Kind,
    config: Config,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<PyClassInitializer<MutableFilter>> {
    let options = Options::parse(config, options)?;
    Ok(mutable(Owned {
        filter: AnyFilter::new(kind, options.config, options.strategy).or_raise()?,
        may_overfill: options.may_overfill,
    }))
}

fn built<'py>(
    kind: Kind,
    keys: &Bound<'py, PyAny>,
    rate: f64,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = Options::parse(Config::new(0, rate), options)?;
    let owned = Owned {
        filter: build(kind, keys, options.config, options.strategy)?,
        may_overfill: options.may_overfill,
    };
    wrap(keys.py(), owned)
}

/// A filter for `capacity` distinct keys, with `rate` as a ceiling on false positives.
///
/// Every kind takes these options. Its files keep all but the last.
///
/// hash: the name of the hash function, "xxh3" unless given.
/// seed: the seed of the hash function, 0 unless given.
/// ignore_case: whether texts that differ only in case or Unicode composition are one key.
/// trim: whether to drop white space from both ends of a text.
/// integers: whether every text that spells an integer, such as "+007", is that integer.
/// canonical: whether an int or a UUID is the same key as its str(), True unless given.
/// fast: whether to spend up to a quarter more memory on fewer memory reads.
/// overfill: whether to take new keys when full, and so pass the rate. Otherwise that is an
///     OverflowError.
#[pyclass(frozen, extends = MutableFilter, module = "bloomcore")]
pub(crate) struct BloomFilter;

#[pymethods]
impl BloomFilter {
    #[new]
    #[pyo3(signature = (capacity, rate = 0.01, **options))]
    fn new(
        #[pyo3(from_py_with = whole_number)] capacity: u64,
        rate: f64,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        Ok(empty(Kind::Plain, Config::new(capacity, rate), options)?.add_subclass(Self))
    }

    /// Make a filter of an iterable or a column, with room for just its distinct keys.
    #[staticmethod]
    #[pyo3(signature = (keys, rate = 0.01, **options))]
    fn from_keys<'py>(
        keys: &Bound<'py, PyAny>,
        rate: f64,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        built(Kind::Plain, keys, rate, options)
    }
}

/// A filter that starts with room for `capacity` distinct keys, and grows without passing `rate`.
///
/// The options are those of BloomFilter.
#[pyclass(frozen, extends = MutableFilter, module = "bloomcore")]
pub(crate) struct ScalableFilter;

#[pymethods]
impl ScalableFilter {
    #[new]
    #[pyo3(signature = (capacity, rate = 0.01, **options))]
    fn new(
        #[pyo3(from_py_with = whole_number)] capacity: u64,
        rate: f64,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        Ok(empty(Kind::Scalable, Config::new(capacity, rate), options)?.add_subclass(Self))
    }
}

/// A filter that can remove keys, in about four times the memory.
///
/// The arguments are those of BloomFilter.
#[pyclass(frozen, extends = MutableFilter, module = "bloomcore")]
pub(crate) struct CountingFilter;

#[pymethods]
impl CountingFilter {
    #[new]
    #[pyo3(signature = (capacity, rate = 0.01, **options))]
    fn new(
        #[pyo3(from_py_with = whole_number)] capacity: u64,
        rate: f64,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        Ok(empty(Kind::Counting, Config::new(capacity, rate), options)?.add_subclass(Self))
    }

    /// Undo one add of `key`, and say whether it was probably there.
    ///
    /// Removing a key that was never added can lose others.
    #[pyo3(signature = (key, /))]
    fn remove(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        MutableFilter::base(this.as_super()).change(key, Backend::remove)
    }

    /// Remove every key, and say of each whether it was probably there.
    ///
    /// If any value is not a key, nothing is removed.
    #[pyo3(signature = (keys, /))]
    fn remove_many<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        MutableFilter::change_all(this.as_super(), keys, Owned::remove_all)
    }
}

/// A filter of the keys seen lately, for `capacity` distinct keys in any one window.
///
/// `window` is a timedelta or a number of seconds. A key is present for at least that long after its
/// last add, and gone within one and a half windows. The options are those of BloomFilter.
#[pyclass(frozen, extends = MutableFilter, module = "bloomcore")]
pub(crate) struct WindowFilter;

#[pymethods]
impl WindowFilter {
    #[new]
    #[pyo3(signature = (capacity, rate = 0.01, *, window, **options))]
    fn new(
        #[pyo3(from_py_with = whole_number)] capacity: u64,
        rate: f64,
        #[pyo3(from_py_with = duration)] window: Duration,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let config = Config::new(capacity, rate).window(window);
        Ok(empty(Kind::Window, config, options)?.add_subclass(Self))
    }

    /// The least time for which a key stays.
    #[getter]
    fn window(this: &Bound<'_, Self>) -> Option<Duration> {
        MutableFilter::base(this.as_super())
            .look(this.py(), Bits::summary)
            .config
            .window_length()
    }

    /// Move the filter's time up to a datetime or a Unix time in seconds, as when replaying events.
    ///
    /// It stays there until the next call, even after a save and a load.
    #[pyo3(signature = (time, /))]
    fn set_time(this: &Bound<'_, Self>, time: &Bound<'_, PyAny>) -> PyResult<()> {
        let since_epoch = match time.cast::<PyDateTime>() {
            Ok(time) => duration(&time.call_method0("timestamp")?)?,
            Err(_) => duration(time)?,
        };
        let backend = &MutableFilter::base(this.as_super()).backend;
        backend.write_briefly(this.py(), |backend| {
            backend
                .bits
                .owned_mut()?
                .filter
                .set_time(since_epoch)
                .or_raise()
        })
    }

    /// Go back from `set_time` to the system's clock.
    fn follow_system_clock(this: &Bound<'_, Self>) -> PyResult<()> {
        let backend = &MutableFilter::base(this.as_super()).backend;
        backend.write_briefly(this.py(), |backend| {
            backend.bits.owned_mut()?.filter.follow_system_clock();
            Ok(())
        })
    }
}

/// A filter of a fixed set of keys, in less memory than a BloomFilter. Make it with `from_keys`.
#[pyclass(frozen, extends = Filter, module = "bloomcore")]
pub(crate) struct StaticFilter;

#[pymethods]
impl StaticFilter {
    /// Make a filter of an iterable or a column. The options are those of BloomFilter.
    #[staticmethod]
    #[pyo3(signature = (keys, rate = 0.01, **options))]
    fn from_keys<'py>(
        keys: &Bound<'py, PyAny>,
        rate: f64,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        built(Kind::Static, keys, rate, options)
    }
}

/// A filter of any kind that answers from a file or a buffer, as `open` and `view` return.
///
/// It cannot be changed. To copy, save, pickle, compare or merge it reads the whole filter into
/// memory, and a copy is of the class that `load` would give.
#[pyclass(frozen, extends = Filter, module = "bloomcore")]
pub(crate) struct FilterView;

impl FilterView {
    pub(crate) fn wrap(py: Python<'_>, view: FileFilter<AnyStrategy>) -> PyResult<Bound<'_, Self>> {
        Bound::new(
            py,
            Filter::base(Bits::View(Box::new(view))).add_subclass(Self),
        )
    }
}
