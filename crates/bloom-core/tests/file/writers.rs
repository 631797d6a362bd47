use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use bloom_core::Config;
use bloom_core::file::{self, Cause, FileError, Header, Lock, LogOwner};

use crate::{Outcome, Plain, assert_says, names_in, plain, scratch, xxh3};

fn holding(keys: u64) -> Outcome<Plain> {
    plain(Config::new(1_000, 1e-6), keys)
}

#[test]
fn writers_that_hold_the_lock_all_get_their_keys_in() -> Outcome {
    let (folder, path) = scratch()?;
    let add = |key: u64| -> Result<(), FileError> {
        let lock = Lock::acquire(&path)?;
        let mut filter = match lock.exists() {
            true => Plain::load(&path, xxh3())?,
            false => holding(0).unwrap(),
        };
        filter.insert(&key);
        lock.save(&filter)
    };
    thread::scope(|scope| {
        for first in 0..6 {
            scope.spawn(move || (first..60).step_by(6).try_for_each(add).unwrap());
        }
    });
    assert_eq!(Plain::load(&path, xxh3())?, holding(60)?);
    assert_eq!(names_in(&folder)?.len(), if cfg!(unix) { 1 } else { 2 });
    Ok(())
}

#[test]
fn the_lock_outlasts_a_save() -> Outcome {
    let (_folder, path) = scratch()?;
    let lock = Lock::acquire(&path)?;
    assert!(Lock::try_acquire(&path)?.is_none());
    lock.save(&holding(1)?)?;
    assert!(Lock::try_acquire(&path)?.is_none());
    drop(lock);
    assert!(Lock::try_acquire(&path)?.is_some());
    Ok(())
}

#[test]
fn a_new_file_replaces_nothing() -> Outcome {
    let (_folder, path) = scratch()?;
    let lock = Lock::acquire(&path)?;
    lock.save_new(&holding(1)?)?;
    let refusal = lock.save_new(&holding(2)?).unwrap_err();
    assert!(matches!(refusal.cause(), Cause::Exists));
    assert_eq!(Plain::load(&path, xxh3())?, holding(1)?);
    Ok(())
}

#[test]
fn a_new_file_yields_to_one_that_appears_during_the_save() -> Outcome {
    struct Overtaken<'a>(Plain, &'a std::path::Path);
    impl file::Save for Overtaken<'_> {
        fn contents(&self) -> file::Contents<'_> {
            fs::write(self.1, "theirs").unwrap();
            self.0.contents()
        }
    }

    let (_folder, path) = scratch()?;
    let outcome = Lock::acquire(&path)?.save_new(&Overtaken(holding(1)?, &path));
    assert_says(outcome, "exists already");
    assert_eq!(fs::read(&path)?, b"theirs");
    Ok(())
}

#[test]
fn only_its_owner_reads_or_replaces_a_file_with_a_log() -> Outcome {
    let (folder, path) = scratch()?;
    let (copy, filter) = (folder.path().join("copy"), holding(5)?);
    let assert_refused = |path| {
        assert_says(Plain::load(path, xxh3()), "a log belongs");
        assert_says(crate::map(path), "a log belongs");
        assert_says(file::verify(path), "a log belongs");
        assert_says(Lock::acquire(path), "a log belongs");
        assert_says(filter.save(path), "a log belongs");
        assert_eq!(Header::read(path).unwrap().log_id(), Some(0));
    };

    let owner = LogOwner::acquire(&path)?;
    owner.save(&filter, Some(0))?;
    fs::copy(&path, &copy)?;
    assert_refused(&path);
    assert_refused(&copy);
    assert_says(LogOwner::acquire(&path), "a log belongs");

    drop(owner);
    assert_refused(&path);
    let heir = LogOwner::acquire(&path)?;
    assert_eq!(heir.open()?.load::<Plain>(xxh3())?, filter);
    heir.save(&holding(6)?, None)?;
    assert_eq!(Plain::load(&path, xxh3())?, holding(6)?);
    Ok(())
}

#[test]
fn a_waiting_writer_gives_up_once_a_log_belongs_to_the_file() -> Outcome {
    let (_folder, path) = scratch()?;
    let (owner, filter) = (LogOwner::acquire(&path)?, holding(1)?);
    thread::scope(|scope| {
        scope.spawn(|| assert_says(filter.save(&path), "a log belongs"));
        Ok(owner.save(&filter, Some(1))?)
    })
}

#[test]
fn refused_writers_do_not_pass_for_a_living_owner() -> Outcome {
    let (_folder, path) = scratch()?;
    let (filter, is_over) = (holding(1)?, AtomicBool::new(false));
    LogOwner::acquire(&path)?.save(&filter, Some(1))?;
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                assert_says(filter.save(&path), "a log belongs");
            }
        });
        let refusals = (0..3_000)
            .filter(|_| LogOwner::acquire(&path).is_err())
            .count();
        is_over.store(true, Relaxed);
        assert_eq!(refusals, 0);
    });
    Ok(())
}

#[test]
fn a_caller_that_may_hold_the_lock_itself_gets_an_error_and_not_a_deadlock() -> Outcome {
    let (folder, path) = scratch()?;
    let (lock, filter) = (Lock::acquire(&path)?, holding(1)?);
    filter.save(folder.path().join("other"))?;
    let lock = thread::scope(|scope| {
        let moved = scope.spawn(|| {
            assert_says(
                filter.save(folder.path().join("./seen.bloom")),
                "this thread",
            );
            lock
        });
        assert_says(LogOwner::acquire(&path), "this thread");
        moved.join().unwrap()
    });
    drop(lock);
    Ok(filter.save(&path)?)
}

#[test]
fn a_thread_waits_for_a_lock_that_it_gave_to_another() -> Outcome {
    let (_folder, path) = scratch()?;
    let (lock, filter) = (Lock::acquire(&path)?, holding(1)?);
    let moved = thread::spawn(move || {
        thread::sleep(std::time::Duration::from_millis(50));
        lock.save(&filter).unwrap();
    });
    assert!(Lock::acquire(&path)?.exists());
    moved.join().unwrap();
    Ok(())
}

#[test]
fn an_owner_never_overwrites_a_file_that_was_put_in_its_place() -> Outcome {
    let (folder, path) = scratch()?;
    let (owner, other) = (LogOwner::acquire(&path)?, folder.path().join("other"));
    owner.save(&holding(1)?, Some(1))?;
    fs::remove_file(&path)?;
    assert!(owner.ensure_owned().unwrap_err().is_not_found());
    owner.save(&holding(1)?, Some(1))?;
    owner.ensure_owned()?;

    holding(2)?.save(&other)?;
    fs::rename(&other, &path)?;
    assert_says(owner.ensure_owned(), "replaced");
    assert_says(owner.save(&holding(3)?, None), "replaced");
    assert_eq!(Plain::load(&path, xxh3())?, holding(2)?);
    Ok(())
}

#[test]
fn the_path_of_a_missing_folder_is_not_that_of_a_file() -> Outcome {
    let (folder, _) = scratch()?;
    for name in ["missing/", "missing/."] {
        assert_says(holding(1)?.save(folder.path().join(name)), "regular file");
    }
    assert!(names_in(&folder)?.is_empty());
    Ok(())
}

#[test]
fn a_save_takes_the_longest_name_and_reports_a_bad_path() -> Outcome {
    let (folder, path) = scratch()?;
    holding(1)?.save(folder.path().join("n".repeat(255)))?;
    assert_says(holding(1)?.save(folder.path()), "regular file");
    assert!(
        holding(1)?
            .save(path.join("deeper"))
            .unwrap_err()
            .is_not_found()
    );
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_save_keeps_the_permissions() -> Outcome {
        let (folder, path) = scratch()?;
        let mode = |path| fs::metadata(path).map(|file| file.permissions().mode() & 0o7777);
        let ordinary = folder.path().join("ordinary");
        fs::write(&ordinary, "")?;
        holding(0)?.save(&path)?;
        assert_eq!(mode(&path)?, mode(&ordinary)?);
        for wanted in [0o600, 0o666, 0o440] {
            fs::set_permissions(&path, PermissionsExt::from_mode(wanted))?;
            holding(1)?.save(&path)?;
            assert_eq!(mode(&path)?, wanted);
        }
        Ok(())
    }

    #[test]
    fn a_second_owner_is_refused_even_without_the_lock_file() -> Outcome {
        let (folder, path) = scratch()?;
        let owner = LogOwner::acquire(&path)?;
        owner.save(&holding(1)?, Some(1))?;
        fs::remove_file(folder.path().join(".seen.bloom.lock"))?;
        assert_says(LogOwner::acquire(&path), "a log belongs");
        Ok(owner.save(&holding(2)?, None)?)
    }

    #[test]
    fn whoever_may_write_to_the_folder_may_open_the_lock_for_writing() -> Outcome {
        for (folder_mode, lock_mode) in [(0o755, 0o644), (0o775, 0o664), (0o777, 0o666)] {
            let (folder, path) = scratch()?;
            fs::set_permissions(&folder, PermissionsExt::from_mode(folder_mode))?;
            let _lock = Lock::acquire(&path)?;
            let lock_file = fs::metadata(folder.path().join(".seen.bloom.lock"))?;
            assert_eq!(lock_file.permissions().mode() & 0o777, lock_mode);
        }
        Ok(())
    }

    /// Root may read any folder, so `.ci/checks/files.sh` also runs this without that right.
    #[test]
    fn a_save_works_in_a_folder_that_cannot_be_read() -> Outcome {
        let (folder, path) = scratch()?;
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o333))?;
        let outcome = holding(1)?.save(&path);
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o700))?;
        outcome?;
        assert_eq!(Plain::load(&path, xxh3())?, holding(1)?);
        Ok(())
    }

    #[test]
    fn saves_and_locks_follow_links_even_to_a_missing_file() -> Outcome {
        let (folder, path) = scratch()?;
        let (link, outer) = (folder.path().join("link"), folder.path().join("sub/outer"));
        fs::create_dir(folder.path().join("sub"))?;
        symlink("seen.bloom", &link)?;
        symlink("../link", &outer)?;
        for keys in [1, 2] {
            holding(keys)?.save(&outer)?;
            assert_eq!(Plain::load(&path, xxh3())?, holding(keys)?);
            assert!(link.is_symlink() && outer.is_symlink());
        }
        let _lock = Lock::acquire(&outer)?;
        assert!(Lock::try_acquire(&path)?.is_none());

        let circle = folder.path().join("circle");
        symlink("circle", &circle)?;
        assert!(holding(1)?.save(&circle).is_err() && circle.is_symlink());
        Ok(())
    }
}

#[test]
fn a_file_in_a_served_folder_is_neither_read_nor_replaced() -> Outcome {
    const REFUSAL: &str = "its folder is being served";
    let (folder, path) = scratch()?;
    let filter = holding(10)?;
    filter.save(&path)?;
    let early_lock = Lock::acquire(&path)?;
    let log = folder.path().join(".bloom-store/changes.wal");
    fs::create_dir(folder.path().join(".bloom-store"))?;
    fs::write(&log, "")?;
    assert_says(early_lock.save(&holding(0)?), REFUSAL);
    drop(early_lock);

    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut paths = vec![path.clone(), folder.path().join("only-in-the-log.bloom")];
    #[cfg(unix)]
    let _elsewhere = {
        let (elsewhere, link) = scratch()?;
        std::os::unix::fs::symlink(&path, &link)?;
        paths.push(link);
        elsewhere
    };
    for path in &paths {
        assert_says(Plain::load(path, xxh3()), REFUSAL);
        assert_says(bloom_core::FileFilter::open(path, xxh3()), REFUSAL);
        assert_says(crate::map(path), REFUSAL);
        assert_says(file::verify(path), REFUSAL);
        assert_says(filter.save(path), REFUSAL);
        assert_says(Lock::acquire(path), REFUSAL);
        assert_says(LogOwner::acquire(path), REFUSAL);
    }
    assert_eq!(Header::read(&path)?.item_count(), 10);

    fs::remove_file(log)?;
    assert_eq!(Plain::load(&path, xxh3())?, filter);
    Ok(())
}
