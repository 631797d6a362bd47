//! The command that runs the race.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match race_filters::run(&race_filters::Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
