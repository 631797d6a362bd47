use bloom_redis::Error;

use crate::*;

#[test]
#[ignore = "needs redis-server"]
fn a_batch_that_would_fill_the_filter_changes_nothing() {
    let server = Server::start(&[]);
    for (config, capacity) in [(small(), 100_000), (three_shards(), 14_000_000)] {
        let before = local(config, 0..capacity - 5_000);
        let filter = Shared::replace(&address(&server), &before).unwrap();
        assert_fails!(
            filter.insert_many(&keys(capacity..capacity + 55_000)),
            Error::Full { needed, .. } if needed.abs_diff(capacity + 50_000) < 2_000
        );
        assert_eq!(filter.download().unwrap(), before);
        filter
            .insert_many(&keys(capacity - 5_000..capacity))
            .unwrap();
    }
}

#[test]
#[ignore = "needs redis-server"]
fn keys_are_refused_just_where_a_local_filter_gets_full() {
    let server = Server::start(&[]);
    let config = Config::new(1_000, 0.01);
    let (filter, mut local) = (create(&address(&server), config), local(config, 0..0));
    let refused = (0..2_000u64)
        .find(|key| filter.insert(key).is_err())
        .unwrap();
    local.extend(0..refused);
    assert!(refused >= 1_000 && !local.is_full());
    local.insert(&refused);
    assert!(local.is_full());

    for filter in [filter, open(&address(&server))] {
        assert_fails!(filter.insert(&refused), Error::Full { .. });
        assert_eq!(filter.insert(&0), Ok(false));
        assert_eq!(hits(&filter, 0..refused), refused as usize);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn repeats_do_not_fill_a_filter() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), Config::new(1_000, 0.01));
    for end in (10..=1_000).step_by(10) {
        filter.insert_many(&keys(0..end)).unwrap();
    }
    assert_eq!(filter.item_count(), Ok(50_500));
}

#[test]
#[ignore = "needs redis-server"]
fn a_client_sees_others_fill_the_filter() {
    let server = Server::start(&[]);
    let idle = create(&address(&server), small());
    idle.insert("first").unwrap();
    open(&address(&server))
        .insert_many(&keys(1..100_000))
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    assert_fails!(
        idle.insert_many(&keys(100_000..150_000)),
        Error::Full { .. }
    );

    Shared::replace(&address(&server), &local(three_shards(), 0..100_000)).unwrap();
    idle.insert_many(&keys(100_000..150_000)).unwrap();
}
