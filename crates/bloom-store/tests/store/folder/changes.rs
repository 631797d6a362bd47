//! Every kind of change survives a crash.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use bloom_store::{Form, unix_millis};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn creating(filter: &str, form: Form) -> Request {
    Request::Create {
        name: name(filter),
        recipe: Recipe { form, ..SMALL },
    }
}

fn expiring(of: &str, deadline: Option<u64>) -> Request {
    Request::Expire {
        name: name(of),
        deadline,
        only_if: Box::new(|_| true),
    }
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
fn deadlines_and_windows_run_on_while_the_server_is_down() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    for (filter, window) in [
        ("brief", Duration::from_millis(100)),
        ("long", Duration::from_secs(3600)),
    ] {
        commit(&store, creating(filter, Form::Window(window)));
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
        commit(&store, creating(filter, Form::Fixed));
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
