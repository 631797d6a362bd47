//! Every later release must recover these files: see `tests/golden/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use bloom_core::file::Kind;
use bloom_core::{Config, KeyTypes};
use bloom_store::{FileStore, FolderStore, Options, Store};
use bloom_strategies::AnyFilter;
use tempfile::TempDir;

/// Puts a golden file and a golden log side by side.
fn copy(file: &str, log: &str) -> (TempDir, PathBuf) {
    let (folder, golden) = (TempDir::new().unwrap(), Path::new("tests/golden"));
    let path = folder.path().join("f");
    fs::copy(golden.join(file), &path).unwrap();
    fs::copy(golden.join(log), folder.path().join("f.wal")).unwrap();
    (folder, path)
}

fn add(store: &FileStore, key: &str) {
    store
        .add(&[store.digester().digest(key)], KeyTypes::of(&[key]))
        .unwrap();
}

fn missing(filter: &AnyFilter, count: u64) -> Vec<u64> {
    (0..count)
        .filter(|number| !filter.contains(&format!("key {number}")))
        .collect()
}

#[test]
fn a_log_that_announces_a_checkpoint_is_replayed_only_without_it() {
    for file in ["crashed.bloom", "folded.bloom"] {
        let (_folder, path) = copy(file, "crashed.bloom.wal");
        FileStore::open(&path).unwrap().close().unwrap();
        let filter = AnyFilter::load(&path).unwrap();
        let keys = ["in the file", "alice", "bob", "carol", "dave"];
        assert_eq!(filter.contains_each(&keys), [true, true, true, true, false]);
        assert_eq!(filter.item_count(), 4);
    }
}

#[test]
fn crashed_filters_open_take_more_keys_crash_again_and_are_saved() {
    for (name, acknowledged) in [("plain.bloom", 900), ("scalable.bloom", 3000)] {
        let (_folder, path) = copy(name, &format!("{name}.wal"));
        add(&FileStore::open(&path).unwrap(), "after one crash");
        let store = FileStore::open(&path).unwrap();
        add(&store, "after two");
        store.close().unwrap();

        let filter = AnyFilter::load(&path).unwrap();
        assert_eq!(missing(&filter, acknowledged), [0; 0], "{name}");
        assert_eq!(
            filter.contains_each(&["in the file", "after one crash", "after two"]),
            [true; 3]
        );
    }
}

#[test]
fn a_log_with_more_keys_than_the_filter_can_hold_gives_them_all_past_the_rate() {
    let (_folder, path) = copy("overgrown.bloom", "overgrown.bloom.wal");
    drop(FileStore::open(&path).unwrap());
    let store = FileStore::open(&path).unwrap();
    add(&store, "key 0");
    store.close().unwrap();

    // The filter stops growing at 13,925 keys.
    let filter = AnyFilter::load(&path).unwrap();
    assert!(filter.contains("in the file"));
    assert_eq!(missing(&filter, 30_003), [0; 0]);
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match from.is_dir() {
            true => copy_folder(&from, &to),
            false => _ = fs::copy(from, to).unwrap(),
        }
    }
}

#[test]
fn a_folder_that_crashed_during_a_checkpoint_is_whole_after_another_crash_and_after_a_stop() {
    let (folder, long) = (TempDir::new().unwrap(), "n".repeat(300));
    copy_folder(Path::new("tests/golden/version-3"), folder.path());
    let keys = Vec::from_iter((0..200).map(|number| format!("key-{number}")));
    let (never, year_3000) = (None, Some(32_503_680_000_000));
    let filters = [
        ("built", Kind::Plain, never),
        ("fixed", Kind::Plain, never),
        ("growing", Kind::Scalable, never),
        ("logged fixed", Kind::Plain, year_3000),
        ("logged growing", Kind::Scalable, never),
        ("logged window", Kind::Window, never),
        ("merged", Kind::Plain, never),
        ("renamed", Kind::Scalable, never),
        ("window", Kind::Window, never),
        (&long, Kind::Scalable, year_3000),
    ];
    for is_stopped in [false, true, true] {
        let store = FolderStore::open(&folder, Options::default()).unwrap();
        assert_eq!(store.catalog().count(), filters.len());
        for (name, kind, deadline) in filters {
            let named = store.catalog().get(name.as_bytes()).unwrap();
            let filter = named.filter;
            assert_eq!((filter.summary().kind, named.deadline), (kind, deadline));
            assert_eq!(
                filter.contains_each(&keys),
                [[true; 100], [false; 100]].concat(),
                "{name}"
            );
            assert_eq!(filter.contains_each(&["42", "042"]), [true, false]);
            assert!(filter.digester().rules().canonical, "{name}");
        }
        let growing = store.catalog().get(b"logged growing").unwrap().filter;
        let config = Config::new(10, 1e-9).growth(3).first_share(0.5).canonical();
        assert_eq!(
            growing.summary().byte_count,
            config.scalable_byte_count(101).unwrap()
        );
        if is_stopped {
            store.close().unwrap();
        }
    }
    assert!(!folder.path().join("removed.bloom").exists());
}
