//! Timing other programs.

use std::{
    env,
    io::{Read, Seek},
    path::PathBuf,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use bench_kit::{bytes, figure, seconds};
use wait4::Wait4;

use crate::Turn;

/// A program of this workspace, which the race's script in `peers/` built beside this one.
///
/// # Errors
/// If this program cannot find itself.
pub fn ours(name: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}

/// A peer's program, whose path the race's script in `peers/` exports in `variable`.
///
/// # Errors
/// If the variable is not set.
pub fn peer(variable: &str) -> Result<PathBuf> {
    let path = env::var_os(variable).map(PathBuf::from);
    path.with_context(|| format!("{variable} is not set: use benches/races/run"))
}

/// Runs `command`, and gives the milliseconds from its start to its exit. The note has its CPU time
/// and peak memory. That peak is never below this program's own, so keep large inputs in files.
///
/// # Errors
/// If the command fails. The error has what it wrote to standard error.
pub fn time(command: &mut Command) -> Result<Turn> {
    let mut errors = tempfile::tempfile()?;
    command.stderr(errors.try_clone()?);
    let (elapsed, exit) = seconds(|| command.spawn()?.wait4());
    let exit = exit.with_context(|| format!("cannot run {command:?}"))?;
    let mut message = String::new();
    errors.rewind()?;
    errors.read_to_string(&mut message)?;
    ensure!(exit.status.success(), "{}: {message}", exit.status);
    let cpu = figure((exit.rusage.utime + exit.rusage.stime).as_secs_f64() * 1e3);
    let note = format!("{cpu} ms of CPU, {}", bytes(exit.rusage.maxrss));
    Ok((elapsed * 1e3, note).into())
}
