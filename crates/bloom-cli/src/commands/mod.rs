//! One module for each subcommand, with its `Args` and its `run`.

mod add;
mod backup;
mod build;
mod check;
mod completions;
mod copy;
mod dedup;
mod info;
mod merge;
mod plan;
mod serve;
mod verify;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Build(build::Args),
    Add(add::Args),
    Check(check::Args),
    Dedup(dedup::Args),
    Merge(merge::Args),
    Copy(copy::Args),
    Info(info::Args),
    Verify(verify::Args),
    Plan(plan::Args),
    Serve(serve::Args),
    Backup(backup::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self {
            Self::Build(args) => build::run(&args)?,
            Self::Add(args) => add::run(&args)?,
            Self::Check(args) => return check::run(&args),
            Self::Dedup(args) => dedup::run(&args)?,
            Self::Merge(args) => merge::run(&args)?,
            Self::Copy(args) => copy::run(&args)?,
            Self::Info(args) => info::run(&args)?,
            Self::Verify(args) => verify::run(&args)?,
            Self::Plan(args) => plan::run(&args)?,
            Self::Serve(args) => serve::run(&args)?,
            Self::Backup(args) => backup::run(&args)?,
            Self::Completions(args) => completions::run(&args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
