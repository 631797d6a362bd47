//! A folder of filters.

mod backups;
mod changes;
mod files;
mod keys;
mod memory;
mod names;
mod room;
mod whole;

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bloom_core::{BloomFilter, Config};
use bloom_store::{
    Denial, FolderStore, Form, Items, LiveFilter, Name, Options, Outcome, Recipe, Request,
};
use bloom_strategies::{AnyFilter, AnyStrategy};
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

fn creating(filter: &str, recipe: Recipe) -> Request {
    let name = name(filter);
    Request::Create { name, recipe }
}

/// Adds the numbers as text. Gives how many were new, and why the filter stopped taking them.
fn add_numbers(store: &FolderStore, to: &str, numbers: Range<u64>) -> (usize, Option<Denial>) {
    let mut items = Items::default();
    numbers.for_each(|number| items.push(number.to_string().as_bytes()));
    let request = Request::Add {
        name: name(to),
        items,
        if_missing: None,
    };
    match store.commit(vec![request]).remove(0) {
        Ok(Outcome::Added {
            was_new,
            stopped_by,
        }) => (was_new.iter().filter(|&&it| it).count(), stopped_by),
        other => panic!("{other:?}"),
    }
}

fn filter(store: &FolderStore, name: &str) -> Arc<LiveFilter> {
    store.catalog().get(name.as_bytes()).unwrap().filter
}

/// The file of a filter that holds `key`.
fn file_with(key: &str) -> Vec<u8> {
    let config = Config::new(100, 1e-9).ignore_case();
    let mut filter =
        BloomFilter::with_config(config, AnyStrategy::new("murmur3", 7).unwrap()).unwrap();
    filter.insert(key);
    filter.to_bytes().unwrap()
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
    // Like `cp`, this goes round the library, which refuses to save into a served folder.
    let _ = fs::remove_file(&path);
    fs::write(path, file_with(key)).unwrap();
}
