//! A folder of filters.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use bloom_core::{BloomFilter, Config};
use bloom_store::{
    Denial, FolderStore, Form, Items, LogFault, Name, Options, Outcome, Recipe, Request,
    StorageError, unix_millis,
};
use bloom_strategies::{AnyFilter, AnyStrategy};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::TempDir;

/// At this rate a false positive will not hide a lost key.
const SMALL: Recipe = Recipe::growing(4, 1e-9);

fn open(folder: impl AsRef<Path>) -> FolderStore {
    FolderStore::open(folder, Options::default()).unwrap()
}

fn name(text: impl AsRef<[u8]>) -> Name {
    text.as_ref().into()
}

fn adding(to: impl AsRef<[u8]>, key: &str) -> Request {
    Request::Add {
        name: name(to),
        items: Items::new(&[key.as_bytes()]),
        if_missing: Some(SMALL),
    }
}

fn expiring(of: &str, deadline: Option<u64>) -> Request {
    Request::Expire {
        name: name(of),
        deadline,
        only_if: Box::new(|_| true),
    }
}

#[track_caller]
fn commit(store: &FolderStore, request: Request) {
    let outcome = store.commit(vec![request]).remove(0).unwrap();
    assert!(!matches!(
        outcome,
        Outcome::Added {
            stopped_by: Some(_),
            ..
        }
    ));
}

fn holds(store: &FolderStore, name: impl AsRef<[u8]>, key: &str) -> bool {
    store
        .catalog()
        .get(name.as_ref())
        .is_some_and(|named| named.filter.contains_each(&[key])[0])
}

fn files(folder: impl AsRef<Path>) -> Vec<String> {
    let names = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    Vec::from_iter(BTreeSet::from_iter(names))
}

fn build(path: impl AsRef<Path>, key: &str) {
    let config = Config::new(100, 1e-9).ignore_case();
    let mut filter =
        BloomFilter::with_config(config, AnyStrategy::new("murmur3", 7).unwrap()).unwrap();
    filter.insert(key);
    filter.save(path).unwrap();
}

#[test]
fn random_changes_checkpoints_crashes_and_stops_agree_with_a_model() {
    let (folder, mut random) = (
        TempDir::new().unwrap(),
        Xoshiro256PlusPlus::seed_from_u64(1),
    );
    let options = Options {
        min_log_bytes: 0,
        ..Options::default()
    };
    let mut model = BTreeMap::<String, (BTreeSet<String>, Option<u64>)>::new();
    let later = unix_millis() + 3_600_000;
    for _ in 0..60 {
        let store = FolderStore::open(&folder, options).unwrap();
        assert_eq!(store.catalog().count(), model.len());
        for (filter, (keys, deadline)) in &model {
            let named = store.catalog().get(filter.as_bytes()).unwrap();
            assert!(keys.iter().all(|key| holds(&store, filter, key)));
            assert_eq!(
                (named.filter.summary().item_count, named.deadline),
                (keys.len() as u64, *deadline)
            );
        }
        for _ in 0..random.random_range(0..12) {
            let requests = (0..random.random_range(1..20)).map(|_| {
                let [one, other, key] =
                    [6, 6, 40].map(|count| random.random_range(0..count).to_string());
                match random.random_range(0..100) {
                    0 => {
                        model.clear();
                        Request::Clear
                    }
                    1..5 => {
                        model.remove(&one);
                        Request::Delete(vec![name(one)])
                    }
                    5..15 => {
                        model
                            .remove(&one)
                            .map(|moved| model.insert(other.clone(), moved));
                        Request::Rename {
                            from: name(one),
                            to: name(other),
                        }
                    }
                    15..25 => {
                        let deadline = random
                            .random_bool(0.7)
                            .then_some(later + random.random_range(0..9));
                        model
                            .entry(one.clone())
                            .and_modify(|(_, old)| *old = deadline);
                        expiring(&one, deadline)
                    }
                    _ => {
                        model.entry(one.clone()).or_default().0.insert(key.clone());
                        adding(one, &key)
                    }
                }
            });
            store.commit(requests.collect());
        }
        if random.random_bool(0.2) {
            store.close().unwrap();
            let expected = model.keys().map(|name| format!("{name}.bloom"));
            assert_eq!(files(&folder)[1..], Vec::from_iter(expected));
        }
    }
}

#[test]
fn any_bytes_are_a_name_and_none_leaves_the_folder_or_shares_a_file() {
    let outer = TempDir::new().unwrap();
    let (folder, long) = (outer.path().join("filters"), "x".repeat(5000));
    let names = [
        "",
        ".",
        "..",
        "../up",
        "a/b",
        "a%2Fb",
        "a\0\n",
        "A",
        "a",
        "a.bloom",
        ".bloom-store",
        "é",
        &long,
        &long[1..],
    ];
    let store = open(&folder);
    names
        .iter()
        .for_each(|name| commit(&store, adding(name, name)));
    commit(&store, adding([0xff], "bytes"));
    store.close().unwrap();

    assert_eq!(files(&outer), ["filters"]);
    assert_eq!(
        BTreeSet::from_iter(files(&folder).iter().map(|file| file.to_lowercase())).len(),
        names.len() + 2
    );
    let store = open(&folder);
    assert!(names.iter().all(|name| holds(&store, name, name)) && holds(&store, [0xff], "bytes"));
}

#[test]
fn the_files_after_a_save_are_ordinary_and_are_a_backup_by_themselves() {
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
    assert!(
        AnyFilter::load(folder.path().join("users.bloom"))
            .unwrap()
            .contains("alice")
    );
    for file in &files(&folder)[..] {
        if file.ends_with(".bloom") {
            fs::copy(folder.path().join(file), backup.path().join(file)).unwrap();
        }
    }

    let restored = open(&backup);
    assert!(holds(&restored, "users", "alice") && holds(&restored, "User:1", "alice"));
    // The long name's file is now that of a filter named by its hash, and must stay so.
    commit(&restored, adding(&long, "bob"));
    restored.close().unwrap();
    assert_eq!(open(&backup).catalog().count(), 4);
}

#[test]
fn files_that_are_put_in_the_folder_are_served_under_their_names_and_rules() {
    let folder = TempDir::new().unwrap();
    open(&folder).close().unwrap();
    build(folder.path().join("Users.bloom"), "Alice");
    build(folder.path().join("bare"), "Alice");
    fs::write(
        folder.path().join("README"),
        "These are the filters of the shop.",
    )
    .unwrap();
    commit(&open(&folder), adding("Users", "Bob"));

    let store = open(&folder);
    assert!(
        holds(&store, "Users", "ALICE")
            && holds(&store, "Users", "bob")
            && holds(&store, "bare", "alice")
    );
    store.close().unwrap();
    assert_eq!(
        files(&folder),
        [".bloom-store", "README", "Users.bloom", "bare"]
    );

    build(folder.path().join("bare.bloom"), "Alice");
    let error = FolderStore::open(&folder, Options::default())
        .err()
        .unwrap();
    assert!(error.to_string().contains("same name"), "{error}");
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

    let error = FolderStore::open(&folder, Options::default())
        .err()
        .unwrap();
    assert!(
        matches!(error, StorageError::Log { fault: LogFault::FileChanged(name), .. } if name == "a")
    );
    drop(
        FolderStore::open(
            &folder,
            Options {
                salvage: true,
                ..Options::default()
            },
        )
        .unwrap(),
    );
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

#[cfg(unix)]
#[test]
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
    let error = FolderStore::open(&folder, Options::default())
        .err()
        .unwrap();
    assert!(
        matches!(error, StorageError::Log { fault: LogFault::FileChanged(name), .. } if name == "b")
    );
    drop(
        FolderStore::open(
            &folder,
            Options {
                salvage: true,
                ..Options::default()
            },
        )
        .unwrap(),
    );
    assert_eq!(open(&folder).catalog().count(), 0);
}

#[cfg(unix)]
#[test]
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
fn a_new_file_differs_from_one_that_was_put_in_by_more_than_case() {
    let folder = TempDir::new().unwrap();
    build(folder.path().join("Users.bloom"), "theirs");
    let store = open(&folder);
    commit(&store, adding("users", "ours"));
    store.close().unwrap();
    assert_eq!(
        files(&folder),
        ["%75sers.bloom", ".bloom-store", "Users.bloom"]
    );
    fs::remove_dir_all(folder.path().join(".bloom-store")).unwrap();
    let store = open(&folder);
    assert!(holds(&store, "users", "ours") && holds(&store, "Users", "theirs"));
}

#[test]
fn long_names_count_towards_the_memory_limit() {
    let (folder, long) = (TempDir::new().unwrap(), |letter: &str| {
        letter.repeat(60_000)
    });
    let options = Options {
        max_memory: 300_000,
        ..Options::default()
    };
    let store = FolderStore::open(&folder, options).unwrap();
    commit(&store, adding(long("a"), "key"));
    commit(&store, adding("short", "key"));
    let used = store.catalog().memory().used();
    let rename = Request::Rename {
        from: name("short"),
        to: name(long("c")),
    };
    for outcome in store.commit(vec![adding(long("b"), "key"), rename]) {
        assert!(matches!(outcome, Err(Denial::Memory { .. })));
    }
    drop(store);
    assert_eq!(open(&folder).catalog().memory().used(), used);
}

#[test]
fn deadlines_and_windows_run_on_while_the_server_is_down() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    for (filter, window) in [
        ("brief", Duration::from_millis(100)),
        ("long", Duration::from_secs(3600)),
    ] {
        commit(
            &store,
            Request::Create {
                name: name(filter),
                recipe: Recipe {
                    form: Form::Window(window),
                    ..SMALL
                },
            },
        );
        commit(&store, adding(filter, "alice"));
    }
    store.commit(vec![
        adding("doomed", "alice"),
        expiring("doomed", Some(unix_millis() + 100)),
    ]);
    drop(store);
    thread::sleep(Duration::from_millis(200));

    let store = open(&folder);
    assert_eq!(
        ["brief", "long", "doomed"].map(|name| holds(&store, name, "alice")),
        [false, true, false]
    );
    commit(&store, adding("doomed", "bob"));
    drop(store);
    let store = open(&folder);
    assert_eq!(
        ["alice", "bob"].map(|key| holds(&store, "doomed", key)),
        [false, true]
    );
}

#[test]
fn merges_and_loaded_files_survive_a_crash() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    for filter in ["a", "b", "c"] {
        commit(
            &store,
            Request::Create {
                name: name(filter),
                recipe: Recipe {
                    form: Form::Fixed,
                    ..SMALL
                },
            },
        );
        commit(&store, adding(filter, filter));
    }
    store.merge(name("ab"), vec![name("a"), name("b")]).unwrap();
    store.merge(name("c"), vec![name("c"), name("ab")]).unwrap();
    commit(&store, adding("a", "later"));
    let mut bytes = Vec::new();
    store
        .catalog()
        .get(b"c")
        .unwrap()
        .filter
        .write_to(&mut bytes)
        .unwrap();
    store.put(name("copy"), &bytes[..]).unwrap();
    drop(store);

    let store = open(&folder);
    for (filter, has_c) in [("ab", false), ("c", true), ("copy", true)] {
        assert_eq!(
            ["a", "b", "c", "later"].map(|key| holds(&store, filter, key)),
            [true, true, has_c, false]
        );
    }
}

#[test]
fn the_memory_limit_refuses_new_filters_until_others_go_but_never_stored_ones() {
    let folder = TempDir::new().unwrap();
    let limited = |max_memory| {
        FolderStore::open(
            &folder,
            Options {
                max_memory,
                ..Options::default()
            },
        )
        .unwrap()
    };
    let create = |store: &FolderStore, filter| {
        let recipe = Recipe {
            capacity: 500_000,
            rate: 0.01,
            form: Form::Fixed,
        };
        store
            .commit(vec![Request::Create {
                name: name(filter),
                recipe,
            }])
            .remove(0)
    };
    let store = limited(1_000_000);
    create(&store, "a").unwrap();
    assert!(matches!(
        create(&store, "b"),
        Err(Denial::Memory {
            limit: 1_000_000,
            ..
        })
    ));
    commit(&store, Request::Delete(vec![name("a")]));
    create(&store, "b").unwrap();
    drop(store);
    commit(&limited(1), adding("b", "alice"));
}
