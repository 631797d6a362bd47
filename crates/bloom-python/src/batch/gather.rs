//! Hashing keys now, to use them later.

use bloom_core::Digested;
use pyo3::PyResult;

use super::step::{Step, append_all_but_digests};
use super::target::Target;
use crate::error::OrRaise;
use crate::keys::{Hasher, Keys};

/// The digests of the keys so far.
pub(crate) struct Gathered<'a> {
    hasher: Hasher<'a>,
    pub(crate) all: Digested,
}

impl<'a> Gathered<'a> {
    pub(crate) fn new(hasher: Hasher<'a>) -> Self {
        let all = Digested::default();
        Self { hasher, all }
    }
}

impl Target for Gathered<'_> {
    fn take(&mut self, keys: &Keys<'_>) -> PyResult<()> {
        self.hasher.check(keys)?;
        let (run, all) = (self.hasher.digest(keys), &mut self.all);
        all.digests.try_reserve(run.digests.len()).or_raise()?;
        all.others.try_reserve(run.others.len()).or_raise()?;
        append_all_but_digests(all, all.digests.len(), &run);
        all.digests.extend(run.digests);
        Ok(())
    }

    fn take_step(&mut self, step: &mut Step<'_>) -> PyResult<bool> {
        Ok(step.par_digest(self.hasher, &mut self.all).is_ok())
    }
}
