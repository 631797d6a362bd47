//! Letting other threads and Ctrl-C in during a long batch.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How long a batch runs before it looks for Ctrl-C and lets other threads change places with it.
/// A thread asks for the GIL only after 5 ms of undisturbed waiting, so this must be longer.
pub(super) const TURN: Duration = Duration::from_millis(20);

/// When this thread last let others have the GIL.
pub(super) struct Turn(Instant);

impl Turn {
    pub(super) fn start() -> Self {
        Self(Instant::now())
    }

    pub(super) fn pass_if_over(&mut self, py: Python<'_>) -> PyResult<()> {
        if self.0.elapsed() > TURN {
            py.detach(|| ());
            self.0 = Instant::now();
        }
        py.check_signals()
    }
}
