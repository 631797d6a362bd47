//! What a batch is applied to, and how.

use pyo3::prelude::*;

use super::step::Step;
use crate::keys::Keys;
use crate::shared::Shared;

/// Something that a batch's keys can be added to.
pub(crate) trait Target: Send + Sync {
    fn take(&mut self, keys: &Keys<'_>) -> PyResult<()>;

    /// Takes the keys of many runs, on the threads of the current pool. If one of them is at fault,
    /// this changes nothing and returns `false`. The runs then go to [`take`](Self::take) in turn,
    /// so that a batch stops at the same key on any number of threads.
    fn take_step(&mut self, step: &mut Step<'_>) -> PyResult<bool>;

    /// How many keys fit even if all of them are new.
    fn sure_room(&self) -> usize {
        usize::MAX
    }
}

/// What a batch does with each run of keys.
pub(crate) enum Action<T> {
    /// Sets an answer for each key.
    Ask(fn(&T, &Keys<'_>, &mut [bool]) -> PyResult<()>),
    /// Has the target take the keys. The answer for each is `true`.
    Add,
}

impl<T: Target> Action<T> {
    pub(super) fn apply(
        &self,
        target: &mut T,
        keys: &Keys<'_>,
        answers: &mut [bool],
    ) -> PyResult<()> {
        match self {
            Self::Ask(ask) => ask(target, keys, answers),
            Self::Add => target.take(keys).map(|()| answers.fill(true)),
        }
    }

    /// Applies the action to a run so short that it is not worth releasing the GIL for.
    pub(super) fn apply_briefly(
        &self,
        py: Python<'_>,
        target: &Shared<T>,
        keys: &Keys<'_>,
        answers: &mut [bool],
    ) -> PyResult<()> {
        match self {
            Self::Ask(ask) => target.read_briefly(py, |target| ask(target, keys, answers)),
            Self::Add => target.write_briefly(py, |target| self.apply(target, keys, answers)),
        }
    }
}
