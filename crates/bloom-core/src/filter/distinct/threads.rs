//! Running the steps of a build on all cores, if the `rayon` feature allows.

use crate::error::Error;

/// Does `work` on each job, until one fails. `points` is the size of all the jobs together.
pub(crate) fn work_on_all<J: Send>(
    jobs: &mut [J],
    #[cfg_attr(not(feature = "rayon"), expect(unused_variables))] points: usize,
    work: impl Fn(&mut J) -> Result<(), Error> + Send + Sync,
) -> Result<(), Error> {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;

        /// Working on fewer points than this takes less time than waking the threads.
        const FEWEST_POINTS: usize = 1 << 13;
        if points >= FEWEST_POINTS {
            return jobs.par_iter_mut().try_for_each(work);
        }
    }
    jobs.iter_mut().try_for_each(work)
}
