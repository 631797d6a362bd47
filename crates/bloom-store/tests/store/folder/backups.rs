//! Folders that are written from the files of another store's filters.

use bloom_store::{Backup, StorageError};

use super::*;

/// Starts a backup in which each of the filters holds `key`.
fn begin(folder: &TempDir, names: &[&str], key: &str) -> Backup {
    let mut backup = Backup::begin(folder).unwrap();
    for name in names {
        backup
            .add(name.as_bytes(), None, &file_with(key)[..])
            .unwrap();
    }
    backup
}

#[test]
fn a_backup_has_the_names_deadlines_and_keys_of_its_listing() {
    let (folder, copy, long) = (
        TempDir::new().unwrap(),
        TempDir::new().unwrap(),
        "x".repeat(300),
    );
    let (store, names) = (open(&folder), ["", "A/b", &long]);
    store.commit(names.map(|name| adding(name, "alice")).into());
    let expiring = Request::Expire {
        name: name(&long),
        deadline: Some(u64::MAX),
        only_if: Box::new(|_| true),
    };
    commit(&store, expiring);
    let listing = store.listing().unwrap();
    store.commit(vec![Request::Clear, adding("later", "bob")]);

    let mut backup = Backup::begin(&copy).unwrap();
    for listed in listing {
        let mut bytes = Vec::new();
        listed.filter.write_to(&mut bytes).unwrap();
        backup
            .add(&listed.name, listed.deadline, &bytes[..])
            .unwrap();
    }
    backup.finish().unwrap();
    let restored = open(&copy);
    assert_eq!(restored.catalog().count(), 3);
    assert!(names.iter().all(|name| holds(&restored, name, "alice")));
    assert_eq!(
        restored.catalog().get(long.as_bytes()).unwrap().deadline,
        Some(u64::MAX)
    );
}

#[test]
fn a_whole_backup_replaces_an_earlier_one_and_a_broken_one_changes_nothing() {
    let folder = TempDir::new().unwrap();
    begin(&folder, &["gone", "kept"], "first").finish().unwrap();
    begin(&folder, &["kept", "new"], "second").finish().unwrap();

    drop(begin(&folder, &["kept"], "abandoned"));
    let bytes = file_with("broken");
    let longer = [&bytes[..], &[0]].concat();
    for (name, file) in [
        ("new", &bytes[..bytes.len() - 1]),
        ("new", &longer),
        ("kept", &bytes),
    ] {
        let mut backup = begin(&folder, &["kept"], "broken");
        assert!(backup.add(name.as_bytes(), None, file).is_err());
        assert!(backup.finish().is_err());
    }
    assert_eq!(files(&folder), [".bloom-store", "kept.bloom", "new.bloom"]);
    let store = open(&folder);
    assert!(holds(&store, "kept", "second") && holds(&store, "new", "second"));
}

#[test]
fn a_first_backup_that_was_not_finished_is_not_served_as_an_empty_folder() {
    let folder = TempDir::new().unwrap();
    drop(begin(&folder, &["a"], "key"));
    let error = FolderStore::open(&folder, Options::default())
        .err()
        .unwrap();
    assert!(error.to_string().contains("never finished"), "{error}");
    begin(&folder, &["a"], "key").finish().unwrap();
    assert!(holds(&open(&folder), "a", "key"));
}

#[test]
fn a_backup_replaces_neither_other_files_nor_a_backup_that_has_been_served() {
    let (other, served) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    build(other.path().join("theirs.bloom"), "key");
    begin(&served, &["a"], "key").finish().unwrap();
    let store = open(&served);
    assert!(matches!(
        Backup::begin(&served),
        Err(StorageError::InUse(_))
    ));
    store.close().unwrap();
    for folder in [&other, &served] {
        let before = files(folder);
        let error = Backup::begin(folder).err().unwrap();
        assert!(error.to_string().contains("choose a new folder"), "{error}");
        assert_eq!(files(folder), before);
    }
}
