//! Every later release must recover these files: see `tests/golden/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use bloom_core::KeyTypes;
use bloom_store::{FileStore, Store};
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
fn a_log_with_more_keys_than_the_filter_can_hold_gives_all_that_fit() {
    let (_folder, path) = copy("overgrown.bloom", "overgrown.bloom.wal");
    drop(FileStore::open(&path).unwrap());
    let store = FileStore::open(&path).unwrap();
    add(&store, "key 0");
    store.close().unwrap();

    // The filter stops growing at 13,925 keys, and one was in the file.
    let filter = AnyFilter::load(&path).unwrap();
    assert!(filter.contains("in the file"));
    assert_eq!(missing(&filter, 13_924), [0; 0]);
}
