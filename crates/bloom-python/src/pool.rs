//! The threads that share out a large column.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Far more than any machine has cores, and few enough to start at once.
const MOST_THREADS: usize = 4096;

/// Fewer rows take less time than waking threads and waiting for them does.
pub(crate) const LEAST_SHARED_ROWS: usize = 1 << 16;

static STATE: Mutex<State> = Mutex::new(State {
    setting: None,
    running: None,
});

struct State {
    setting: Option<usize>,
    running: Option<Arc<Pool>>,
}

/// Threads that have ended by the time that this is dropped.
pub(crate) struct Pool {
    /// Declared first, so that the threads are told to end before they are joined.
    pub(crate) rayon: ThreadPool,
    _threads: Joined,
}

struct Joined(Vec<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            let _ = thread.join();
        }
    }
}

/// Set how many threads share out a large column. With 1, a call uses only one core.
///
/// The default, None, is one for each core that the process may use. No answer depends on it.
#[pyfunction]
#[pyo3(signature = (count, /))]
pub(crate) fn set_threads(count: Option<isize>) -> PyResult<()> {
    let setting = count.map(|count| usize::try_from(count).unwrap_or(0));
    if setting.is_some_and(|count| !(1..=MOST_THREADS).contains(&count)) {
        let message = format!("the number of threads must be from 1 to {MOST_THREADS}, or None");
        return Err(PyValueError::new_err(message));
    }
    let running = None;
    // The old threads are joined once the lock is free, since one of them may be waiting for it.
    let _old = std::mem::replace(&mut *state(), State { setting, running });
    Ok(())
}

/// The pool, if so many rows are worth sharing out and there are threads to share them.
///
/// Hold it only under the GIL or in work that a fork waits for.
pub(crate) fn for_rows(count: usize) -> Option<Arc<Pool>> {
    let mut state = (count >= LEAST_SHARED_ROWS).then(state)?;
    (state.thread_count() > 1).then(|| state.pool().ok())?
}

/// Runs `work` in the pool. Outside it, the library would start rayon's global pool, which no fork
/// survives and no setting sizes.
pub(crate) fn run<R: Send>(work: impl FnOnce() -> PyResult<R> + Send) -> PyResult<R> {
    let pool = state().pool();
    let refused = |error| PyMemoryError::new_err(format!("cannot start a thread: {error}"));
    pool.map_err(refused)?.rayon.install(work)
}

impl State {
    /// The number that is set, or else what the process's affinity and CPU quota allow.
    fn thread_count(&self) -> usize {
        let running = self.running.as_ref();
        (running
            .map(|pool| pool.rayon.current_num_threads())
            .or(self.setting))
        .unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get))
    }

    fn pool(&mut self) -> Result<Arc<Pool>, ThreadPoolBuildError> {
        let pool = match self.running.clone() {
            Some(pool) => pool,
            None => Arc::new(start(self.thread_count())?),
        };
        Ok(self.running.insert(pool).clone())
    }
}

fn start(count: usize) -> Result<Pool, ThreadPoolBuildError> {
    let mut threads = Joined(Vec::new());
    let builder = ThreadPoolBuilder::new().num_threads(count);
    let builder = builder.spawn_handler(|worker| {
        let thread = thread::Builder::new().name("bloomcore".into());
        threads.0.push(thread.spawn(|| worker.run())?);
        Ok(())
    });
    Ok(Pool {
        rayon: builder.build()?,
        _threads: threads,
    })
}

/// Ends the threads. The next large column starts new ones.
#[cfg(unix)]
pub(crate) fn stop() {
    state().running = None;
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
