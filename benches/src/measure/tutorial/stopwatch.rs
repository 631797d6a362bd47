//! Criterion, for searches whose costs lie too far apart to share a number of repetitions.

use std::{fs, time::Duration};

use anyhow::{Context, Result};
use criterion::Criterion;

const SAMPLES: usize = 30;

pub(super) struct Stopwatch {
    pub duration: Duration,
}

impl Stopwatch {
    /// The median time of one call to `find`, as it goes round and round `words`.
    pub(super) fn nanos(
        &self,
        name: &str,
        words: &[&[u8]],
        mut find: impl FnMut(&[u8]) -> bool,
    ) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        let mut words = words.iter().cycle();
        Criterion::default()
            .output_directory(folder.path())
            .without_plots()
            .sample_size(SAMPLES)
            .warm_up_time(self.duration / 4)
            .measurement_time(self.duration)
            .bench_function(name, |bencher| {
                bencher.iter(|| words.next().is_some_and(|word| find(word)));
            });
        let estimates = fs::read(folder.path().join(name).join("new/estimates.json"))?;
        let estimates: serde_json::Value = serde_json::from_slice(&estimates)?;
        let median = estimates["median"]["point_estimate"].as_f64();
        median.context("Criterion's estimates hold no median")
    }
}
