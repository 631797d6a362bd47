//! The memory limit.

use super::*;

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

#[test]
fn a_reserved_filter_takes_at_most_a_fifth_more_than_redisbloom_takes() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    // RedisBloom 8.8 reports these sizes.
    for (rate, capacity, theirs) in [
        (0.01, 1_000_000, 1_378_568),
        (0.001, 100_000_000, 197_753_632),
    ] {
        commit(&store, creating("f", Recipe::growing(capacity, rate)));
        let ours = store.catalog().memory().used();
        assert!(ours <= theirs * 6 / 5, "{ours} bytes against {theirs}");
        assert_eq!(filter(&store, "f").summary().capacity, Some(capacity));
        commit(&store, Request::Clear);
    }
}
