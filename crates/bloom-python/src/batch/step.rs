//! Runs of a column that threads share out.

use bloom_core::{Digest, Digested};
use pyo3::PyResult;
use rayon::prelude::*;

use super::answers::Answers;
use crate::column::Run;
use crate::error::OrRaise;
use crate::keys::{Hasher, Keys};

/// The runs that are done under one lock, each with the places of its answers.
pub(crate) struct Step<'a>(Vec<(Run<'a>, &'a mut [bool])>);

impl<'a> Step<'a> {
    pub(super) fn new(runs: Vec<Run<'a>>, answers: &'a mut Answers) -> PyResult<Self> {
        let mut rest = answers.next(runs.iter().map(Run::row_count).sum())?;
        let with_answers = runs.into_iter().map(|run| {
            let answers = front(&mut rest, run.row_count());
            (run, answers)
        });
        Ok(Self(with_answers.collect()))
    }

    /// All the keys as one run, if they are integers that lie end to end.
    pub(crate) fn integers(&self) -> Option<Keys<'a>> {
        let ((first, _), (last, _)) = (self.0.first()?, self.0.last()?);
        first.integers_through(last)
    }

    /// Gives `take` each run in turn.
    pub(super) fn feed(
        &mut self,
        mut take: impl FnMut(&Keys<'_>, &mut [bool]) -> PyResult<()>,
    ) -> PyResult<()> {
        (self.0.iter_mut()).try_for_each(|(run, answers)| run.feed(answers, &mut take))
    }

    /// Gives `take` each run, on the threads of the current pool. The error is the first run's.
    pub(super) fn par_feed(
        &mut self,
        take: impl Fn(&Keys<'_>, &mut [bool]) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        let runs = self.0.par_iter_mut().with_max_len(1);
        let error = runs.find_map_first(|(run, answers)| run.feed(answers, &take).err());
        error.map_or(Ok(()), Err)
    }

    /// Appends the digests of all the keys to `all`, on the threads of the current pool, and sets
    /// the answer of each key. After an error, `all` is as it was.
    pub(crate) fn par_digest(&mut self, hasher: Hasher<'_>, all: &mut Digested) -> PyResult<()> {
        let counts: Vec<_> = self.0.iter().map(|(run, _)| run.key_count()).collect();
        let (first, total) = (all.digests.len(), counts.iter().sum());
        all.digests.try_reserve(total).or_raise()?;
        // The first write to fresh memory takes longer than hashing an integer does.
        (all.digests).par_extend(rayon::iter::repeat_n(Digest::default(), total));

        let mut rest = &mut all.digests[first..];
        let places: Vec<_> = counts
            .iter()
            .map(|&count| front(&mut rest, count))
            .collect();
        let runs = self.0.par_iter_mut().zip(places).with_max_len(1);
        let remainders = runs.map(|((run, answers), place)| {
            let mut remainder = Digested::default();
            run.feed(answers, |keys, answers| {
                hasher.check(keys)?;
                remainder = hasher.digest(keys);
                place.copy_from_slice(&std::mem::take(&mut remainder.digests));
                answers.fill(true);
                Ok(())
            })?;
            Ok(remainder)
        });
        let remainders = remainders.collect::<PyResult<Vec<_>>>();
        let remainders = remainders.inspect_err(|_| all.digests.truncate(first))?;

        let mut start = first;
        for (remainder, count) in remainders.iter().zip(counts) {
            append_all_but_digests(all, start, remainder);
            start += count;
        }
        Ok(())
    }
}

/// Appends what else `run` holds, once its digests stand in `all` from `start` on.
pub(super) fn append_all_but_digests(all: &mut Digested, start: usize, run: &Digested) {
    let others = run.others.iter();
    (all.others).extend(others.map(|&(key, digest)| (start + key, digest)));
    all.types = all.types.with(run.types);
}

/// Takes the first `count` items off `rest`.
fn front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).expect("the runs were counted")
}
