use bloom_redis::Error;

use crate::proxy::{Fault, Proxy};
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

#[test]
#[ignore = "needs redis-server"]
fn batches_that_arrive_together_do_not_overfill() {
    let server = Server::start(&[]);
    for (client_count, batch_count, size) in [(1, 8, 90_000), (8, 8, 90_000), (4, 200, 100)] {
        let start = if size == 100 { 95_000 } else { 0 };
        Shared::replace(&address(&server), &local(small(), 0..start)).unwrap();
        let clients: Vec<_> = (0..client_count).map(|_| open(&address(&server))).collect();
        for client in &clients {
            client.insert("warm").unwrap();
        }
        // Every batch is on its way before the first is answered.
        server.run::<()>(("CLIENT", "PAUSE", 500));
        let outcomes = at_once(batch_count, |batch| {
            let first = start + batch as u64 * size;
            clients[batch % client_count].insert_many(&keys(first..first + size))
        });
        let accepted = outcomes.iter().flatten().count() as u64;
        for refused in outcomes.into_iter().filter(Result::is_err) {
            assert_fails!(refused, Error::Full { .. });
        }
        // The bits may have room for a little more than the capacity.
        let total = start + accepted * size;
        assert!((100_000 - size..=101_500).contains(&total), "{total}");
        assert_eq!(server.keys().len(), 2);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn one_large_batch_from_many_clients_at_once_fits() {
    let server = Server::start(&[]);
    create(&address(&server), small());
    at_once(6, |_| {
        let filter = open(&address(&server));
        filter.insert_many(&keys(0..90_000)).unwrap();
    });
}

#[test]
#[ignore = "needs redis-server"]
fn the_room_that_a_dead_client_reserved_comes_free() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server);
    let filter = create(&address(&server), Config::new(10_000, 0.01));
    proxy.on("BITOP", Fault::Die);
    assert_fails!(
        open(&proxy.address(2)).insert_many(&keys(0..9_000)),
        Error::ReplyLost { .. }
    );
    assert_eq!(server.keys().len(), 3);
    filter.insert_many(&keys(10_000..19_000)).unwrap();
    assert_eq!(server.keys().len(), 2);
}
