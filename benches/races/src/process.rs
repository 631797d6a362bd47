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

/// What a program took from its start to its exit.
pub struct Usage {
    elapsed_millis: f64,
    cpu_millis: f64,
    /// This is never below the timing program's own peak, so keep large inputs in files.
    peak_bytes: u64,
}

impl Usage {
    /// The milliseconds that passed. The note has the CPU time and the peak memory.
    pub fn elapsed(&self) -> Turn {
        let (cpu, peak) = (figure(self.cpu_millis), bytes(self.peak_bytes));
        (self.elapsed_millis, format!("{cpu} ms of CPU, {peak}")).into()
    }

    /// The milliseconds of CPU time. The note has the peak memory.
    pub fn cpu(&self) -> Turn {
        (self.cpu_millis, bytes(self.peak_bytes)).into()
    }
}

/// Runs `command`, and gives the time that [passed](Usage::elapsed).
///
/// # Errors
/// As for [`measure`].
pub fn time(command: &mut Command) -> Result<Turn> {
    Ok(measure(command)?.elapsed())
}

/// Runs `command` to its end.
///
/// # Errors
/// If the command fails. The error has what it wrote to standard error.
pub fn measure(command: &mut Command) -> Result<Usage> {
    let mut errors = tempfile::tempfile()?;
    command.stderr(errors.try_clone()?);
    let (elapsed, exit) = seconds(|| command.spawn()?.wait4());
    let exit = exit.with_context(|| format!("cannot run {command:?}"))?;
    let mut message = String::new();
    errors.rewind()?;
    errors.read_to_string(&mut message)?;
    ensure!(exit.status.success(), "{}: {message}", exit.status);
    Ok(Usage {
        elapsed_millis: elapsed * 1e3,
        cpu_millis: (exit.rusage.utime + exit.rusage.stime).as_secs_f64() * 1e3,
        peak_bytes: exit.rusage.maxrss,
    })
}
