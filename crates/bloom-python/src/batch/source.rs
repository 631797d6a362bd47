//! The keys that a caller gave.

use bloom_core::{Digested, KeyRules, KeySource, Picked};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::answers::Answers;
use super::columns;
use super::gather::Gathered;
use super::objects::Objects;
use super::target::{Action, Target};
use crate::column::{ArrowChunks, read_part};
use crate::imports::imports;
use crate::keys::Hasher;
use crate::shared::Shared;

/// The keys that a caller gave. They can be read once.
pub(crate) struct Batch<'py> {
    py: Python<'py>,
    source: Source<'py>,
    /// How many rows there are, or 0 if that is not known.
    row_count: usize,
    /// The columns, if the keys are the rows of a frame.
    pub(crate) frame: Option<KeySource>,
}

enum Source<'py> {
    Objects(Objects<'py>),
    Arrow(ArrowChunks),
    Parts(Bound<'py, PyAny>),
}

impl<'py> Batch<'py> {
    /// The batch that `keys` is, for a filter with these rules.
    pub(crate) fn of(keys: &Bound<'py, PyAny>, rules: KeyRules) -> PyResult<Self> {
        let py = keys.py();
        let (form, data, row_count, mut fields): (String, _, _, Option<Vec<String>>) =
            match keys.is_exact_instance_of::<PyList>() {
                true => ("objects".into(), keys.clone(), 0, None),
                false => imports().classify.bind(py).call1((keys,))?.extract()?,
            };
        let source = match form.as_str() {
            "lines" if !rules.trim => {
                return Err(PyValueError::new_err(
                    "each line of a file ends in a newline, which would be part of its key; make \
                     the filter with trim=True, or pass (line.rstrip() for line in file)",
                ));
            }
            "objects" | "lines" | "object column" => Source::Objects(Objects {
                iterable: data,
                has_nulls: form == "object column",
            }),
            "arrow" => {
                let chunks = ArrowChunks::of(&data)?;
                fields = chunks.fields();
                Source::Arrow(chunks)
            }
            "parts" => Source::Parts(data),
            _ => return Err(PyValueError::new_err(format!("no batch is a {form}"))),
        };
        if fields.as_ref().is_some_and(Vec::is_empty) {
            return Err(PyValueError::new_err("a frame with no columns has no keys"));
        }
        Ok(Self {
            py,
            source,
            row_count,
            frame: fields.map(|names| KeySource::fields(Picked::Column, names)),
        })
    }

    /// Adds every key to `target`.
    pub(crate) fn add_to<T: Target>(self, target: &Shared<T>) -> PyResult<()> {
        self.feed(target, &Action::Add, &mut Answers::new(false))
    }

    /// Applies `action` to every key, and gives an answer for each row. That of a null is `false`.
    pub(crate) fn answer<T: Target>(
        self,
        target: &Shared<T>,
        action: &Action<T>,
    ) -> PyResult<Answers> {
        let mut answers = Answers::new(true);
        self.feed(target, action, &mut answers)?;
        Ok(answers)
    }

    /// The digests of all the keys, and which rows have one.
    ///
    /// This finds any bad key before a filter is changed. It is for calls that cannot be repeated
    /// once they have half run: a second `add_many` would call the first one's keys old.
    pub(crate) fn digest(self, hasher: Hasher<'_>) -> PyResult<(Digested, Answers)> {
        let gathered = Shared::new(Gathered::new(hasher));
        let has_key = self.answer(&gathered, &Action::Add)?;
        Ok((gathered.into_inner().all, has_key))
    }

    fn feed<T: Target>(
        self,
        target: &Shared<T>,
        action: &Action<T>,
        answers: &mut Answers,
    ) -> PyResult<()> {
        let py = self.py;
        answers.reserve(self.row_count)?;
        match self.source {
            Source::Objects(objects) => objects.feed(target, action, answers),
            Source::Parts(parts) => parts.try_iter()?.try_for_each(|part| {
                columns::feed(py, &[read_part(&part?)?], target, action, answers)
            }),
            Source::Arrow(mut stream) => loop {
                let chunks = stream.next_keys(py)?;
                if chunks.is_empty() {
                    return Ok(());
                }
                columns::feed(py, &chunks, target, action, answers)?;
                py.check_signals()?;
            },
        }
    }
}
