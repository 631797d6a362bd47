//! The `bloom` command.

mod commands;
mod counts;
mod facts;
mod input;
mod memory;
mod opened;
mod output;
mod pipeline;
mod printer;
mod progress;
mod remote;
mod secrets;
mod store;
mod units;
#[cfg(unix)]
mod unix;

use std::process::ExitCode;

use clap::Parser;

/// Build, check and merge Bloom filters, and de-duplicate lines
///
/// A filter answers "certainly absent" or "probably present" for each key, in about 10 bits a key.
#[derive(Parser)]
#[command(
    name = "bloom",
    version,
    after_help = "\
Examples:
  bloom build users.bloom users.txt --rate 0.1%
  bloom check users.bloom -k alice
  bloom dedup access.log > unique.log

`bloom help COMMAND` has more examples."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| secrets::hide_in_usage(error).exit());
    match cli.command.run() {
        Ok(code) => code,
        Err(error) if error.is::<output::Closed>() => ExitCode::SUCCESS,
        Err(error) => {
            output::note(error);
            ExitCode::from(2)
        }
    }
}
