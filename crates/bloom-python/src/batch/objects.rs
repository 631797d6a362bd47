//! Batches of Python objects. Reading them needs the GIL, so other threads get it in turns.

use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList, PyTuple};

use super::{Action, Answers, Sink, TURN};
use crate::error::OrRaise;
use crate::key::{Keys, Value};
use crate::raw::keys::{as_text, as_word, feed_run, is_text};
use crate::shared::Shared;

/// Few enough objects to stay in the cache from being read to being hashed.
const RUN: usize = 512;

/// Fewer make a run if they are long, so that a generator of large keys still streams.
const RUN_BYTES: usize = 1 << 20;

/// An iterable of keys.
pub(super) struct Objects<'py> {
    iterable: Bound<'py, PyAny>,
    /// In a column, which comes as a list, the objects that mark a null. NaN also does.
    nulls: Option<Bound<'py, PyTuple>>,
}

impl<'py> Objects<'py> {
    pub(super) fn new(iterable: Bound<'py, PyAny>, nulls: Option<Bound<'py, PyTuple>>) -> Self {
        Self { iterable, nulls }
    }

    /// Reads and checks every key now, unless they are in a list, which can be read twice.
    pub(super) fn read_ahead(&self) -> PyResult<Option<Vec<Value>>> {
        if self.iterable.is_exact_instance_of::<PyList>() {
            return Ok(None);
        }
        let (mut values, mut turn) = (Vec::new(), Turn(Instant::now()));
        for object in self.iterable.try_iter()? {
            if values.len().is_multiple_of(RUN) {
                values.try_reserve(RUN).or_raise()?;
                turn.pass_if_over(self.iterable.py())?;
            }
            values.push(Value::of(&object?)?);
        }
        Ok(Some(values))
    }

    /// Applies `action` to every key in order. After an error, those before the bad one have had it.
    pub(super) fn feed<T: Send + Sync>(
        &self,
        target: &Shared<T>,
        action: &Action<T>,
        answers: &mut Answers,
    ) -> PyResult<()> {
        let py = self.iterable.py();
        let sink: Sink<'_> =
            &mut |keys, answers| target.briefly(py, |target| action.apply(target, keys, answers));
        let mut turn = Turn(Instant::now());
        let Ok(list) = self.iterable.cast_exact::<PyList>() else {
            let mut objects = self.iterable.try_iter()?;
            while self.feed_any(objects.by_ref().take(RUN), answers, sink)? == RUN {
                turn.pass_if_over(py)?;
            }
            return Ok(());
        };
        let mut start = 0;
        while start < list.len() {
            let apply = |target: &mut T, keys: Keys<'_>| {
                action.apply(target, keys, answers.next(keys.len())?)
            };
            start += match feed_run(list, start, RUN, target, apply)? {
                0 => self.feed_any(list.iter().skip(start).take(RUN).map(Ok), answers, sink)?,
                count => count,
            };
            turn.pass_if_over(py)?;
        }
        Ok(())
    }

    /// Gives `sink` keys of any type from any source, and counts the objects.
    fn feed_any(
        &self,
        mut objects: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
        answers: &mut Answers,
        sink: Sink<'_>,
    ) -> PyResult<usize> {
        let mut pending = Pending {
            texts: Vec::new(),
            words: Vec::new(),
            values: Vec::new(),
            bytes: 0,
            answers,
            sink,
        };
        let count = objects.try_fold(0, |count, object| {
            let object = object?;
            if is_text(&object) {
                pending.flush_if(pending.texts.is_empty())?;
                pending.bytes += as_text(&object).map_or(0, <[u8]>::len);
                pending.texts.push(object);
            } else if let Some(word) = as_word(&object) {
                pending.flush_if(pending.words.is_empty())?;
                pending.words.push(word);
            } else if self.is_null(&object) {
                pending.flush()?;
                pending.answers.next(1)?;
            } else {
                pending.flush_if(pending.values.is_empty())?;
                let value = Value::of(&object)?;
                pending.bytes += value.sum_over_texts(&<[u8]>::len);
                pending.values.push(value);
            }
            pending.flush_if(pending.bytes > RUN_BYTES)?;
            Ok(count + 1)
        });
        pending.flush().and(count)
    }

    fn is_null(&self, object: &Bound<'py, PyAny>) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| {
            let is_nan = |float: &Bound<PyFloat>| float.value().is_nan();
            nulls.iter_borrowed().any(|null| null.is(object)) || object.cast().is_ok_and(is_nan)
        })
    }
}

/// Applies `action` to keys that were [read ahead](Objects::read_ahead).
pub(super) fn feed_values<T: Send + Sync>(
    py: Python<'_>,
    values: &[Value],
    target: &Shared<T>,
    action: &Action<T>,
    answers: &mut Answers,
) -> PyResult<()> {
    let mut turn = Turn(Instant::now());
    answers.reserve(values.len())?;
    values.chunks(RUN).try_for_each(|run| {
        let answers = answers.next(run.len())?;
        target.briefly(py, |target| {
            action.apply(target, Keys::Values(run), answers)
        })?;
        turn.pass_if_over(py)
    })
}

/// When this thread last let others have the GIL.
struct Turn(Instant);

impl Turn {
    fn pass_if_over(&mut self, py: Python<'_>) -> PyResult<()> {
        if self.0.elapsed() > TURN {
            py.detach(|| ());
            self.0 = Instant::now();
        }
        py.check_signals()
    }
}

/// The keys that were read but not yet given to the sink. At most one of the runs has any.
struct Pending<'a, 'py> {
    texts: Vec<Bound<'py, PyAny>>,
    words: Vec<u64>,
    values: Vec<Value>,
    /// The length of their texts.
    bytes: usize,
    answers: &'a mut Answers,
    sink: Sink<'a>,
}

impl Pending<'_, '_> {
    #[inline(always)]
    fn flush_if(&mut self, is_due: bool) -> PyResult<()> {
        if is_due { self.flush() } else { Ok(()) }
    }

    #[inline(never)]
    fn flush(&mut self) -> PyResult<()> {
        let outcome = self.deliver();
        self.texts.clear();
        self.words.clear();
        self.values.clear();
        self.bytes = 0;
        outcome
    }

    fn deliver(&mut self) -> PyResult<()> {
        let mut give = |keys: Keys<'_>| (self.sink)(keys, self.answers.next(keys.len())?);
        if !self.texts.is_empty() {
            let mut texts = Vec::with_capacity(self.texts.len());
            texts.extend(self.texts.iter().map_while(as_text));
            give(Keys::Texts(&texts))?;
            // The general conversion says what is wrong with a text that has no bytes.
            self.texts.get(texts.len()).map(Value::of).transpose()?;
        } else if !self.words.is_empty() {
            give(Keys::Words(&self.words))?;
        } else if !self.values.is_empty() {
            give(Keys::Values(&self.values))?;
        }
        Ok(())
    }
}
