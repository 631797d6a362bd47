//! What `cargo bench` runs.

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised, and must not replace the report.
    if !env::args_os().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    bloom_bench::Report::new().run()
}
