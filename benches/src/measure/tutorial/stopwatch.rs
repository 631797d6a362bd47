//! Times searches whose costs lie too far apart to share a number of repetitions.

use std::time::Duration;

use anyhow::Result;
use bench_kit::{Samples, seconds};

const SAMPLES: u32 = 30;

/// Takes a search's name, the time to spend, and a function that repeats the search so many times.
/// Gives the median nanoseconds of one search.
pub(crate) type Stopwatch = fn(&str, Duration, &mut dyn FnMut(u64)) -> Result<f64>;

/// The [`Stopwatch`] of every run but `cargo bench`, which brings Criterion.
pub(super) fn plain(_: &str, duration: Duration, repeat: &mut dyn FnMut(u64)) -> Result<f64> {
    let mut time = |count| seconds(|| repeat(count)).0;
    let mut count = 1;
    while time(count) < (duration / SAMPLES).as_secs_f64() / 2.0 {
        count *= 2;
    }
    let samples = (0..SAMPLES).map(|_| time(count) * 1e9 / count as f64);
    Ok(Samples(samples.collect()).median())
}
