//! Saves that cannot finish. Each test runs itself again as the process that suffers.

use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use bloom_core::Config;
use bloom_core::file::Cause;

use crate::{Outcome, Plain, names_in, plain, scratch, xxh3};

const VICTIM: &str = "BLOOM_TEST_VICTIM";

fn versions() -> Outcome<[Plain; 2]> {
    let (small, large) = (Config::new(1_000, 0.01), Config::new(3_000_000, 0.01));
    Ok([plain(small, 10)?, plain(large, 1_000)?])
}

/// The command that runs `test` as the victim, after some shell commands.
fn victim(test: &str, path: &Path, prelude: &str) -> Outcome<Command> {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{prelude} exec \"$@\""), "sh"]);
    // Under an emulator this binary cannot be run directly.
    let runners = env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER"));
    for (_, runner) in runners.take(1) {
        shell.args(runner.split_whitespace());
    }
    shell.arg(env::current_exe()?).env(VICTIM, path);
    shell.args(["--exact", &format!("interrupted::{test}"), "--nocapture"]);
    shell.stdout(Stdio::piped());
    Ok(shell)
}

#[test]
fn a_kill_leaves_the_old_filter_or_the_new() -> Outcome {
    let versions = versions()?;
    if let Some(path) = env::var_os(VICTIM) {
        for filter in versions.iter().cycle().take(2_000) {
            filter.save(&path)?;
            println!("saved");
        }
        return Ok(());
    }

    let (folder, path) = scratch()?;
    let mut caught_saving = 0;
    for round in 0..400 {
        let mut child = victim("a_kill_leaves_the_old_filter_or_the_new", &path, "")?.spawn()?;
        let mut output = BufReader::new(child.stdout.take().ok_or("no output")?).lines();
        assert!(output.any(|line| line.is_ok_and(|line| line.ends_with("saved"))));
        thread::sleep(Duration::from_micros(round % 20 * 700));
        child.kill()?;
        child.wait()?;
        assert!(versions.contains(&Plain::load(&path, xxh3())?));
        caught_saving += u32::from(names_in(&folder)?.contains(&".seen.bloom.new".into()));
        if caught_saving == 12 {
            versions[0].save(&path)?;
            assert_eq!(names_in(&folder)?, ["seen.bloom"]);
            return Ok(());
        }
    }
    panic!("only {caught_saving} kills came during a save");
}

fn assert_save_fails(path: &Path, expected: ErrorKind) -> Outcome {
    let [old, new] = versions()?;
    old.save(path)?;
    let error = new.save(path).unwrap_err();
    assert!(
        matches!(error.cause(), Cause::Io(error) if error.kind() == expected),
        "{error}"
    );
    assert_eq!(Plain::load(path, xxh3())?, old);
    assert_eq!(path.parent().ok_or("no folder")?.read_dir()?.count(), 1);
    Ok(())
}

#[test]
fn a_refused_write_leaves_the_old_filter() -> Outcome {
    if let Some(path) = env::var_os(VICTIM) {
        return assert_save_fails(path.as_ref(), ErrorKind::FileTooLarge);
    }
    let (_folder, path) = scratch()?;
    let limit = "trap '' XFSZ; ulimit -f 1000;";
    let child = victim("a_refused_write_leaves_the_old_filter", &path, limit)?.output()?;
    assert!(child.status.success(), "{child:?}");
    assert_eq!(Plain::load(&path, xxh3())?, versions()?[0]);
    Ok(())
}

#[test]
#[ignore = "needs BLOOM_SMALL_DISK, an empty folder on a file system of 1 MiB"]
fn a_full_disk_leaves_the_old_filter() -> Outcome {
    let folder = PathBuf::from(env::var("BLOOM_SMALL_DISK")?);
    assert_save_fails(&folder.join("seen.bloom"), ErrorKind::StorageFull)
}
