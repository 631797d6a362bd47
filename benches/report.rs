//! What `cargo bench` runs: the report, with Criterion timing the tutorial's searches.

use std::time::{Duration, Instant};
use std::{env, fs, process::ExitCode};

use anyhow::{Context, Result};
use criterion::Criterion;

const SAMPLES: usize = 30;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised, and must not replace the report.
    if !env::args_os().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    bloom_bench::Report::new().with_criterion(median).run()
}

fn median(name: &str, duration: Duration, repeat: &mut dyn FnMut(u64)) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    Criterion::default()
        .output_directory(folder.path())
        .without_plots()
        .sample_size(SAMPLES)
        .warm_up_time(duration / 4)
        .measurement_time(duration)
        .bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let start = Instant::now();
                repeat(count);
                start.elapsed()
            });
        });
    let estimates = fs::read(folder.path().join(name).join("new/estimates.json"))?;
    let estimates: serde_json::Value = serde_json::from_slice(&estimates)?;
    let median = estimates["median"]["point_estimate"].as_f64();
    median.context("Criterion's estimates hold no median")
}
