//! Running the steps of a build on all cores, if the `rayon` feature allows.

use alloc::vec::Vec;

/// The result of `work` for each job, in order. The jobs have `points` points among them.
pub(crate) fn map_all<J: Send, R: Send>(
    jobs: Vec<J>,
    #[cfg_attr(not(feature = "rayon"), expect(unused_variables))] points: usize,
    work: impl Fn(J) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;

        /// Fewer take less time than waking the threads does.
        const FEWEST_POINTS: usize = 1 << 13;
        if points >= FEWEST_POINTS {
            return jobs.into_par_iter().map(work).collect();
        }
    }
    jobs.into_iter().map(work).collect()
}
