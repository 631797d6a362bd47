//! The arguments that every kind of filter is made from.

use std::ffi::CString;
use std::time::Duration;

use bloom_core::{Config, HashStrategy};
use bloom_strategies::AnyStrategy;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDelta, PyDict, PyFloat};

/// A count or a seed. A number that is out of range is a `ValueError`, as a bad rate is.
pub(crate) fn whole_number(number: &Bound<'_, PyAny>) -> PyResult<u64> {
    number.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(number.py()) {
            PyValueError::new_err("a capacity or a seed must be from 0 to 2**64 - 1")
        } else {
            error
        }
    })
}

/// A `timedelta` or a number of seconds.
pub(crate) fn duration(length: &Bound<'_, PyAny>) -> PyResult<Duration> {
    if length.is_instance_of::<PyDelta>() {
        return length.extract();
    }
    // Not through `float()`, which would take NumPy's nanoseconds for seconds.
    let seconds = match length.cast::<PyFloat>() {
        Ok(seconds) => seconds.value(),
        Err(_) => length.extract::<i64>().map_err(|_| {
            PyTypeError::new_err("a time is a number of seconds, or comes from the module datetime")
        })? as f64,
    };
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| PyValueError::new_err(format!("{seconds:e} seconds is out of range")))
}

/// The keyword arguments that every kind takes.
pub(crate) struct Options {
    pub(crate) strategy: AnyStrategy,
    pub(crate) config: Config,
    pub(crate) may_overfill: bool,
}

impl Options {
    pub(crate) fn parse(config: Config, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let (mut name, mut seed) = (bloom_strategies::DEFAULT.to_owned(), 0);
        let (mut rules, mut is_fast, mut may_overfill) = (config.canonical().rules(), false, false);
        for (keyword, value) in keywords.into_iter().flatten() {
            match keyword.extract()? {
                "hash" => name = value.extract()?,
                "seed" => seed = whole_number(&value)?,
                "ignore_case" => rules.ignore_case = value.extract()?,
                "integers" => rules.integers = value.extract()?,
                "trim" => rules.trim = value.extract()?,
                "canonical" => rules.canonical = value.extract()?,
                "fast" => is_fast = value.extract()?,
                "overfill" => may_overfill = value.extract()?,
                unknown => {
                    return Err(PyTypeError::new_err(format!(
                        "unknown option {unknown:?}; the options are hash, seed, ignore_case, \
                         trim, integers, canonical, fast and overfill"
                    )));
                }
            }
        }
        let strategy = AnyStrategy::new(&name, seed)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        if let (Some(weakness), Some(keywords)) = (strategy.weakness(), keywords) {
            let py = keywords.py();
            let name = strategy.name();
            let warning =
                format!("a filter with the hash {name} misses its rate, because {weakness}");
            PyErr::warn(
                py,
                &py.get_type::<PyUserWarning>(),
                &CString::new(warning)?,
                1,
            )?;
        }
        let config = if is_fast { config.fast() } else { config };
        Ok(Self {
            strategy,
            config: config.with_rules(rules),
            may_overfill,
        })
    }
}
