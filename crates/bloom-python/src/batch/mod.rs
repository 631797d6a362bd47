//! From a batch of any form to runs of keys, and from their answers to an array.

mod arrow;
mod cells;
mod column;
mod numpy;
mod objects;
mod padded;

use std::time::{Duration, Instant};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyList, PyTuple};

use crate::error::OrRaise;
use crate::key::{Keys, Value};
use crate::shared::{Detached, Shared};
use arrow::ArrowColumn;
use column::Column;
use numpy::NumpyColumn;
use objects::{Objects, feed_values};

/// How long a batch runs before it looks for Ctrl-C and lets other threads change places with it.
/// A thread asks for the GIL only after 5 ms of undisturbed waiting, so this must be longer.
const TURN: Duration = Duration::from_millis(20);

/// What a batch does to its target with each run of keys. It gets one answer to set for each key.
pub(crate) enum Action<T> {
    Read(fn(&T, Keys<'_>, &mut [bool]) -> PyResult<()>),
    Write(fn(&mut T, Keys<'_>, &mut [bool]) -> PyResult<()>),
}

impl<T> Action<T> {
    fn apply(&self, target: &mut T, keys: Keys<'_>, answers: &mut [bool]) -> PyResult<()> {
        match self {
            Self::Read(read) => read(target, keys, answers),
            Self::Write(write) => write(target, keys, answers),
        }
    }

    fn lock_and_apply(
        &self,
        target: &Detached<'_, T>,
        keys: Keys<'_>,
        answers: &mut [bool],
    ) -> PyResult<()> {
        match self {
            Self::Read(read) => read(&target.read(), keys, answers),
            Self::Write(write) => write(&mut target.write(), keys, answers),
        }
    }
}

/// Takes a run of keys, and sets an answer for each.
type Sink<'a> = &'a mut dyn FnMut(Keys<'_>, &mut [bool]) -> PyResult<()>;

/// The keys that a caller gave.
pub(crate) struct Batch<'py> {
    py: Python<'py>,
    source: Source<'py>,
}

enum Source<'py> {
    Objects(Objects<'py>),
    Values(Vec<Value>),
    Numpy(NumpyColumn),
    Arrow(ArrowColumn),
}

impl<'py> Batch<'py> {
    pub(crate) fn of(keys: &Bound<'py, PyAny>) -> PyResult<Self> {
        static CLASSIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = keys.py();
        if keys.is_exact_instance_of::<PyList>() {
            let source = Source::Objects(Objects::new(keys.clone(), None));
            return Ok(Self { py, source });
        }
        let classify = CLASSIFY.import(py, "bloomcore._inputs", "classify")?;
        let (form, data, nulls): (String, Bound<PyAny>, Option<Bound<PyAny>>) =
            classify.call1((keys,))?.extract()?;
        let source = match form.as_str() {
            "objects" => {
                let nulls = nulls.map(Bound::cast_into::<PyTuple>).transpose()?;
                Source::Objects(Objects::new(data, nulls))
            }
            "numpy" => Source::Numpy(NumpyColumn::new(&data, nulls.as_ref())?),
            "arrow array" => Source::Arrow(ArrowColumn::of_array(&data)?),
            "arrow stream" => Source::Arrow(ArrowColumn::of_stream(&data)?),
            _ => return Err(PyValueError::new_err(format!("no batch is a {form}"))),
        };
        Ok(Self { py, source })
    }

    /// Like [`of`](Self::of), but finds any bad key now. It is for calls that cannot be repeated
    /// once they have half run: a second `add_many` would call the first one's keys old.
    pub(crate) fn checked(keys: &Bound<'py, PyAny>) -> PyResult<Self> {
        let batch = Self::of(keys)?;
        let may_hold_bad_keys = match &batch.source {
            Source::Objects(objects) => match objects.read_ahead()?.map(Source::Values) {
                Some(source) => return Ok(Self { source, ..batch }),
                None => true,
            },
            Source::Numpy(array) => array.is_unicode(),
            Source::Values(_) | Source::Arrow(_) => false,
        };
        if may_hold_bad_keys {
            // With answers, so that a column with too many rows for them is refused at once.
            let (nothing, answers) = (Action::Read(|(), _, _| Ok(())), &mut Answers::new(true));
            batch.drive(&Shared::new(()), &nothing, answers)?;
        }
        Ok(batch)
    }

    /// Applies `action` to every key.
    pub(crate) fn run<T: Send + Sync>(
        &self,
        target: &Shared<T>,
        action: Action<T>,
    ) -> PyResult<()> {
        self.drive(target, &action, &mut Answers::new(false))
    }

    /// Applies `action` to every key, and gives an answer for each row. That of a null is `False`.
    pub(crate) fn ask<T: Send + Sync>(
        &self,
        target: &Shared<T>,
        action: Action<T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut answers = Answers::new(true);
        self.drive(target, &action, &mut answers)?;
        answers.into_python(self.py)
    }

    fn drive<T: Send + Sync>(
        &self,
        target: &Shared<T>,
        action: &Action<T>,
        answers: &mut Answers,
    ) -> PyResult<()> {
        let py = self.py;
        let chunks = match &self.source {
            Source::Objects(objects) => return objects.feed(target, action, answers),
            Source::Values(values) => return feed_values(py, values, target, action, answers),
            Source::Numpy(array) => vec![array.column()],
            Source::Arrow(arrays) => arrays.columns()?,
        };
        drive_columns(py, &chunks, target, action, answers)
    }
}

fn drive_columns<T: Send + Sync>(
    py: Python<'_>,
    chunks: &[Column<'_>],
    target: &Shared<T>,
    action: &Action<T>,
    answers: &mut Answers,
) -> PyResult<()> {
    /// Fewer rows take less time than it can take to get the GIL back.
    const FEW_ROWS: usize = 1024;

    let row_count = (chunks.iter().map(|chunk| chunk.row_count)).fold(0, usize::saturating_add);
    answers.reserve(row_count)?;
    let mut runs = chunks
        .iter()
        .flat_map(|chunk| chunk.runs().map(move |rows| (chunk, rows)));
    // Says whether every run is done.
    let mut take_turn = |sink: Sink<'_>| -> PyResult<bool> {
        let start = Instant::now();
        for (chunk, rows) in &mut runs {
            chunk.feed(rows.clone(), answers.next(rows.len())?, sink)?;
            if start.elapsed() > TURN {
                return Ok(false);
            }
        }
        Ok(true)
    };
    loop {
        let take_turn = &mut take_turn;
        let is_done = if row_count <= FEW_ROWS {
            target.briefly(py, |target| {
                take_turn(&mut |keys, answers| action.apply(target, keys, answers))
            })
        } else {
            let target = target.for_detaching(py);
            py.detach(move || {
                take_turn(&mut |keys, answers| action.lock_and_apply(&target, keys, answers))
            })
        };
        if is_done? {
            return Ok(());
        }
        py.check_signals()?;
    }
}

/// The answers so far, or scratch space if the caller wants none.
struct Answers {
    values: Vec<bool>,
    are_wanted: bool,
}

impl Answers {
    fn new(are_wanted: bool) -> Self {
        let values = Vec::new();
        Self { values, are_wanted }
    }

    fn reserve(&mut self, count: usize) -> PyResult<()> {
        if self.are_wanted {
            self.values.try_reserve(count).or_raise()?;
        }
        Ok(())
    }

    /// The places of the next `count` answers, set to `false`.
    fn next(&mut self, count: usize) -> PyResult<&mut [bool]> {
        if !self.are_wanted {
            self.values.clear();
        }
        self.reserve(count)?;
        let start = self.values.len();
        self.values.resize(start + count, false);
        Ok(&mut self.values[start..])
    }

    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        static AS_BOOLS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let bytes = PyByteArray::new_with(py, self.values.len(), |bytes| {
            bytes.copy_from_slice(bytemuck::cast_slice(&self.values));
            Ok(())
        })?;
        let as_bools = AS_BOOLS.import(py, "bloomcore._outputs", "as_bools")?;
        as_bools.call1((bytes,))
    }
}
