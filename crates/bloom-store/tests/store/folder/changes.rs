//! Every kind of change survives a crash.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use bloom_store::unix_millis;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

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
        commit(
            &store,
            creating(
                filter,
                Recipe {
                    form: Form::Window(window),
                    ..SMALL
                },
            ),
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
fn the_activity_counts_syncs_and_checkpoints_and_follows_the_log() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    store.commit(vec![adding("a", "alice"), adding("b", "bob")]);
    commit(&store, adding("a", "carol"));
    let logged = store.catalog().activity();
    assert_eq!(
        (logged.syncs, logged.checkpoints, logged.last_save),
        (2, 0, None)
    );

    store.save().unwrap();
    let saved = store.catalog().activity();
    assert_eq!(
        (saved.syncs, saved.checkpoints, saved.is_saving),
        (2, 1, false)
    );
    assert!(saved.last_save.is_some() && saved.log_bytes < logged.log_bytes);
}
