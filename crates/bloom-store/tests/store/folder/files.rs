//! Files that people copy, change or remove.

use bloom_store::{Loading, LogFault, StorageError};

use super::*;

/// An ordinary start must fail first, and blame the file of the filter `changed`.
#[track_caller]
fn salvage_after_refusal(folder: &TempDir, changed: &str) {
    let error = FolderStore::open(folder, Options::default()).err().unwrap();
    assert!(
        matches!(error, StorageError::Log { fault: LogFault::FileChanged(name), .. } if name == changed)
    );
    let options = Options {
        salvage: true,
        ..Options::default()
    };
    FolderStore::open(folder, options).unwrap();
}

#[test]
fn the_files_after_a_save_are_ordinary_and_can_be_served_without_the_manifest() {
    let (folder, backup, long) = (
        TempDir::new().unwrap(),
        TempDir::new().unwrap(),
        "x".repeat(300),
    );
    let store = open(&folder);
    for name in ["users", "User:1", &long] {
        commit(&store, adding(name, "alice"));
    }
    store.save().unwrap();
    for file in &files(&folder)[..] {
        if file.ends_with(".bloom") {
            fs::copy(folder.path().join(file), backup.path().join(file)).unwrap();
        }
    }

    let copy = AnyFilter::load(backup.path().join("users.bloom")).unwrap();
    assert!(copy.contains("alice"));

    let restored = open(&backup);
    assert!(holds(&restored, "users", "alice") && holds(&restored, "User:1", "alice"));
    // The long name's file is now that of a filter named by its hash, and must stay so.
    commit(&restored, adding(&long, "bob"));
    restored.close().unwrap();
    assert_eq!(open(&backup).catalog().count(), 4);
}

#[test]
fn a_file_that_is_changed_while_it_is_served_is_kept_aside() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    ["replaced", "removed", "deleted"]
        .iter()
        .for_each(|name| commit(&store, adding(name, "ours")));
    store.save().unwrap();
    fs::remove_file(folder.path().join("removed.bloom")).unwrap();
    let theirs = ["replaced.bloom", "deleted.bloom", "new.bloom"];
    theirs
        .iter()
        .for_each(|file| build(folder.path().join(file), "theirs"));
    commit(&store, adding("new", "ours"));
    commit(&store, Request::Delete(vec![name("deleted")]));
    store.close().unwrap();

    let store = open(&folder);
    assert!(
        ["replaced", "removed", "new"]
            .iter()
            .all(|name| holds(&store, name, "ours"))
    );
    for file in theirs {
        assert!(
            AnyFilter::load(folder.path().join("displaced").join(file))
                .unwrap()
                .contains("theirs")
        );
    }
}

#[test]
fn a_log_is_not_replayed_into_a_file_that_was_replaced_after_the_crash() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    commit(&store, adding("a", "saved"));
    store.save().unwrap();
    store.commit(vec![adding("a", "logged"), adding("b", "logged")]);
    drop(store);
    build(folder.path().join("a.bloom"), "theirs");

    salvage_after_refusal(&folder, "a");
    let store = open(&folder);
    assert!(holds(&store, "b", "logged") && holds(&store, "a", "theirs"));
    assert_eq!(
        store
            .catalog()
            .get(b"a")
            .unwrap()
            .filter
            .summary()
            .item_count,
        1
    );
}

#[test]
#[cfg(unix)]
fn deleting_the_private_folder_neither_lets_in_a_second_server_nor_loses_a_key() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    commit(&store, adding("a", "before"));
    fs::remove_dir_all(folder.path().join(".bloom-store")).unwrap();
    assert!(matches!(
        FolderStore::open(&folder, Options::default()),
        Err(StorageError::InUse(_))
    ));
    commit(&store, adding("a", "between"));
    fs::remove_file(folder.path().join(".bloom-store/manifest")).unwrap();
    commit(&store, adding("a", "after"));
    drop(store);
    let store = open(&folder);
    assert!(
        ["before", "between", "after"]
            .iter()
            .all(|key| holds(&store, "a", key))
    );
}

#[test]
fn an_automatic_checkpoint_brings_back_a_file_that_was_removed() {
    let folder = TempDir::new().unwrap();
    let options = Options {
        min_log_bytes: 0,
        ..Options::default()
    };
    let (store, path) = (
        FolderStore::open(&folder, options).unwrap(),
        folder.path().join("a.bloom"),
    );
    commit(&store, adding("a", "saved"));
    store.save().unwrap();
    fs::remove_file(&path).unwrap();
    assert!((0..100_000).any(|_| {
        commit(&store, adding("b", "again"));
        path.exists()
    }));
    drop(store);
    assert!(holds(&open(&folder), "a", "saved"));
}

#[test]
fn a_file_that_is_gone_is_an_error_after_a_crash_but_not_after_a_clean_stop() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    store.commit(vec![adding("a", "saved"), adding("b", "saved")]);
    store.close().unwrap();
    fs::remove_file(folder.path().join("a.bloom")).unwrap();
    drop(open(&folder));
    fs::remove_file(folder.path().join("b.bloom")).unwrap();
    salvage_after_refusal(&folder, "b");
    assert_eq!(open(&folder).catalog().count(), 0);
}

#[test]
#[cfg(unix)]
fn a_private_file_stays_private_through_renames_and_a_crash() {
    use std::os::unix::fs::PermissionsExt;
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(format!("{name}.bloom"));
    let renaming = |from, to| Request::Rename {
        from: name(from),
        to: name(to),
    };
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
    let store = open(&folder);
    store.commit(vec![adding("a", "key"), adding("c", "key")]);
    store.save().unwrap();
    fs::set_permissions(path("a"), fs::Permissions::from_mode(0o600)).unwrap();
    commit(&store, renaming("a", "b"));
    store.save().unwrap();
    assert_eq!(mode("b"), 0o600);
    commit(&store, renaming("b", "c"));
    drop(store);
    open(&folder).close().unwrap();
    assert_eq!(mode("c"), 0o600);
}

#[test]
fn a_salvage_puts_a_damaged_filter_aside_and_serves_the_others() {
    for is_clean in [true, false] {
        let folder = TempDir::new().unwrap();
        let store = open(&folder);
        store.commit(vec![adding("bad", "saved"), adding("good", "saved")]);
        store.save().unwrap();
        store.commit(vec![adding("bad", "logged"), adding("good", "logged")]);
        match is_clean {
            true => store.close().unwrap(),
            false => drop(store),
        }
        let path = folder.path().join("bad.bloom");
        let mut bytes = fs::read(&path).unwrap();
        *bytes.iter_mut().nth_back(20).unwrap() ^= 1;
        fs::write(&path, &bytes).unwrap();

        let error = FolderStore::open(&folder, Options::default())
            .err()
            .unwrap();
        assert!(error.is_salvageable() && error.to_string().contains("bad.bloom"));
        let options = Options {
            salvage: true,
            ..Options::default()
        };
        drop(FolderStore::open(&folder, options).unwrap());
        let store = open(&folder);
        assert!(holds(&store, "good", "saved") && holds(&store, "good", "logged"));
        assert_eq!(store.catalog().count(), 1);
        assert!(fs::read(folder.path().join("displaced/bad.bloom")).unwrap() == bytes);
    }
}

#[test]
fn a_start_that_is_stopped_loses_nothing_even_in_a_salvage() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    commit(&store, adding("a", "saved"));
    store.save().unwrap();
    commit(&store, adding("a", "logged"));
    drop(store);

    let (loading, mut options) = (Loading::default(), Options::default());
    loading.stop();
    options.salvage = true;
    let stopped = FolderStore::load(&folder, options, &loading);
    assert!(matches!(stopped, Err(StorageError::Stopped)));
    let store = open(&folder);
    assert!(holds(&store, "a", "saved") && holds(&store, "a", "logged"));
}

#[test]
#[cfg(unix)]
fn a_checkpoint_writes_only_the_filters_whose_keys_changed() {
    use std::os::unix::fs::MetadataExt;
    let (folder, names) = (TempDir::new().unwrap(), ["added", "expiring", "idle"]);
    let inode = |name| {
        fs::metadata(folder.path().join(format!("{name}.bloom")))
            .unwrap()
            .ino()
    };
    let store = open(&folder);
    store.commit(names.map(|name| adding(name, "alice")).into());
    store.save().unwrap();
    let before = names.map(inode);

    let expiring = Request::Expire {
        name: name("expiring"),
        deadline: Some(u64::MAX),
        only_if: Box::new(|_| true),
    };
    store.commit(vec![
        adding("added", "bob"),
        expiring,
        adding("idle", "alice"),
    ]);
    store.close().unwrap();
    let after = names.map(inode);
    assert!(after[0] != before[0] && after[1..] == before[1..]);
}
