//! Batches of Python objects. Reading them needs the GIL, so other threads get it in turns.

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::answers::Answers;
use super::target::{Action, Target};
use super::turn::Turn;
use crate::keys::Keys;
use crate::raw::keys::{as_text, as_word, feed_run, is_text};
use crate::shared::Shared;
use crate::value::Value;

/// Few enough objects to stay in the cache from being read to being hashed.
const RUN: usize = 512;

/// Fewer make a run if they are long, so that a generator of large keys still streams.
const RUN_BYTES: usize = 1 << 20;

/// Takes a run of keys, and sets an answer for each.
type Sink<'a> = &'a mut dyn FnMut(&Keys<'_>, &mut [bool]) -> PyResult<()>;

/// An iterable of keys.
pub(super) struct Objects<'py> {
    pub(super) iterable: Bound<'py, PyAny>,
    /// Whether nulls are skipped, as in a column, and not refused.
    pub(super) has_nulls: bool,
}

impl<'py> Objects<'py> {
    /// Applies `action` to every key in order. After an error, those before the bad one have had it.
    pub(super) fn feed<T: Target>(
        &self,
        target: &Shared<T>,
        action: &Action<T>,
        answers: &mut Answers,
    ) -> PyResult<()> {
        let py = self.iterable.py();
        let sink: Sink<'_> = &mut |keys, answers| action.apply_briefly(py, target, keys, answers);
        let mut turn = Turn::start();
        let Ok(list) = self.iterable.cast_exact::<PyList>() else {
            let mut objects = self.iterable.try_iter()?;
            while self.feed_any(objects.by_ref().take(RUN), answers, sink)? == RUN {
                turn.pass_if_over(py)?;
            }
            return Ok(());
        };
        let mut start = 0;
        while start < list.len() {
            let apply = |target: &mut T, keys: &Keys<'_>| {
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
            } else if let Some(value) = self.value_of(&object)? {
                pending.flush_if(pending.values.is_empty())?;
                pending.bytes += value.sum_over_texts(&<[u8]>::len);
                pending.values.push(value);
            } else {
                pending.flush()?;
                pending.answers.next(1)?;
            }
            pending.flush_if(pending.bytes > RUN_BYTES)?;
            Ok(count + 1)
        });
        pending.flush().and(count)
    }

    fn value_of(&self, object: &Bound<'py, PyAny>) -> PyResult<Option<Value>> {
        match self.has_nulls {
            true => Value::or_null(object),
            false => Value::of(object).map(Some),
        }
    }
}

/// The keys that were read but not yet given to the sink. At most one of the runs has any.
struct Pending<'a, 'py> {
    texts: Vec<Bound<'py, PyAny>>,
    words: Vec<i128>,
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
        let mut give = |keys: Keys<'_>| (self.sink)(&keys, self.answers.next(keys.len())?);
        if !self.texts.is_empty() {
            let mut texts = Vec::with_capacity(self.texts.len());
            texts.extend(self.texts.iter().map_while(as_text));
            let count = texts.len();
            give(Keys::Texts(texts))?;
            // The general conversion says what is wrong with a text that has no bytes.
            self.texts.get(count).map(Value::of).transpose()?;
        } else if !self.words.is_empty() {
            give(Keys::integers(&self.words))?;
        } else if !self.values.is_empty() {
            give(Keys::Values(self.values.iter().collect()))?;
        }
        Ok(())
    }
}
