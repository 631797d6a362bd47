//! A folder of filters.

mod changes;
mod files;
mod memory;
mod names;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bloom_core::{BloomFilter, Config};
use bloom_store::{FolderStore, Items, Name, Options, Outcome, Recipe, Request};
use bloom_strategies::AnyStrategy;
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
    // Like `cp`, this goes round the library, which refuses to save into a served folder.
    let _ = fs::remove_file(&path);
    fs::write(path, filter.to_bytes().unwrap()).unwrap();
}
