//! A batch's answers, one for each row.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::error::OrRaise;
use crate::imports::imports;

/// The answers so far, or scratch space if the caller wants none.
pub(crate) struct Answers {
    values: Vec<bool>,
    are_wanted: bool,
}

impl Answers {
    pub(super) fn new(are_wanted: bool) -> Self {
        let values = Vec::new();
        Self { values, are_wanted }
    }

    pub(super) fn reserve(&mut self, count: usize) -> PyResult<()> {
        if self.are_wanted {
            self.values.try_reserve(count).or_raise()?;
        }
        Ok(())
    }

    /// The places of the next `count` answers, set to `false`.
    pub(super) fn next(&mut self, count: usize) -> PyResult<&mut [bool]> {
        if !self.are_wanted {
            self.values.clear();
        }
        self.reserve(count)?;
        let start = self.values.len();
        self.values.resize(start + count, false);
        Ok(&mut self.values[start..])
    }

    /// Where the answers so far say which rows hold a key, has `answer` give one for each of those
    /// `key_count` keys.
    pub(crate) fn answer_keys(
        &mut self,
        key_count: usize,
        answer: impl FnOnce(&mut [bool]) -> PyResult<()>,
    ) -> PyResult<()> {
        if key_count == self.values.len() {
            return answer(&mut self.values);
        }
        // One more, for the nulls after the last key to read.
        let mut of_keys = Vec::new();
        of_keys.try_reserve_exact(key_count + 1).or_raise()?;
        of_keys.resize(key_count + 1, false);
        answer(&mut of_keys[..key_count])?;
        let mut next = 0;
        for row in &mut self.values {
            let has_key = *row;
            *row &= of_keys[next];
            next += usize::from(has_key);
        }
        Ok(())
    }

    pub(crate) fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let bytes = PyByteArray::new_with(py, self.values.len(), |bytes| {
            bytes.copy_from_slice(bytemuck::cast_slice(&self.values));
            Ok(())
        })?;
        imports().as_bools.bind(py).call1((bytes,))
    }
}
