//! Batches that are columns. They are read with the GIL released, and large ones on all cores.

use std::time::Instant;

use pyo3::prelude::*;

use super::answers::Answers;
use super::step::Step;
use super::target::{Action, Target};
use super::turn::TURN;
use crate::column::{Column, RUN_ROWS, Run};
use crate::keys::Keys;
use crate::pool::{self, LEAST_SHARED_ROWS, Pool};
use crate::shared::{Detached, Shared};

/// Fewer rows take less time than it can take to get the GIL back.
const FEW_ROWS: usize = 1024;

/// The most runs that threads share in one step. To insert, each thread may fill a table of its own,
/// and only millions of keys repay merging those. Their digests stay under 32 MiB, from which size
/// glibc maps fresh pages for every step.
const MOST_RUNS: usize = 1000;

/// Applies `action` to every row of `chunks`.
pub(super) fn feed<T: Target>(
    py: Python<'_>,
    chunks: &[Column],
    target: &Shared<T>,
    action: &Action<T>,
    answers: &mut Answers,
) -> PyResult<()> {
    let row_count = chunks.iter().map(Column::row_count).sum();
    answers.reserve(row_count)?;
    let mut runs = chunks.iter().flat_map(Column::runs);
    if row_count <= FEW_ROWS {
        let mut step = Step::new(runs.collect(), answers)?;
        return step.feed(|keys, answers| action.apply_briefly(py, target, keys, answers));
    }
    loop {
        let (target, runs, answers) = (target.for_detaching(py), &mut runs, &mut *answers);
        if py.detach(move || take_turn(runs, row_count, &target, action, answers))? {
            return Ok(());
        }
        py.check_signals()?;
    }
}

/// Applies `action` to runs for one turn, and says whether all are done.
fn take_turn<'a, T: Target>(
    runs: &mut impl Iterator<Item = Run<'a>>,
    row_count: usize,
    target: &Detached<'_, T>,
    action: &Action<T>,
    answers: &mut Answers,
) -> PyResult<bool> {
    let (start, pool) = (Instant::now(), pool::for_rows(row_count));
    while start.elapsed() < TURN {
        // Threads share only keys that surely fit, since counting the new ones among others would
        // cost more than the threads save.
        let room = match action {
            Action::Ask(_) => usize::MAX,
            Action::Add => target.read().sure_room(),
        };
        let pool = pool.as_deref().filter(|_| room >= LEAST_SHARED_ROWS);
        let step_runs = pool.map_or(1, |_| MOST_RUNS.min(room / RUN_ROWS));
        let runs: Vec<_> = runs.take(step_runs).collect();
        let is_last = runs.len() < step_runs;
        let mut step = Step::new(runs, answers)?;
        take_step(&mut step, pool, target, action)?;
        if is_last {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The lock is taken outside the pool. A thread of the pool that waits takes up other callers' work,
/// and could then wait for a lock that it holds.
fn take_step<T: Target>(
    step: &mut Step<'_>,
    pool: Option<&Pool>,
    target: &Detached<'_, T>,
    action: &Action<T>,
) -> PyResult<()> {
    if let Action::Ask(ask) = action {
        let target = &*target.read();
        let ask = |keys: &Keys<'_>, answers: &mut [bool]| ask(target, keys, answers);
        return match pool {
            Some(pool) => pool.rayon.install(|| step.par_feed(ask)),
            None => step.feed(ask),
        };
    }
    let target = &mut *target.write();
    if let Some(pool) = pool
        && pool.rayon.install(|| target.take_step(step))?
    {
        return Ok(());
    }
    step.feed(|keys, answers| action.apply(target, keys, answers))
}
