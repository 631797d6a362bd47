use std::time::Duration;

use bloom_redis::Error;
use redis_testbed::wait_until;

use crate::*;

#[track_caller]
fn assert_reads_fail(filter: &Shared) {
    let mut answers = [false; 100];
    let lookup = filter.contains_many(&keys(0..100), &mut answers);
    assert_fails!(lookup, Error::ShardLost(_));
    assert_fails!(filter.stats(), Error::ShardLost(_));
    assert_fails!(filter.item_count(), Error::ShardLost(_));
    assert_fails!(filter.download(), Error::ShardLost(_));
}

#[test]
#[ignore = "needs redis-server"]
fn a_lost_shard_is_an_error_and_a_write_leaves_no_stray() {
    let server = Server::start(&[]);
    for (config, batch) in [(three_shards(), 100), (small(), 1), (small(), 50_000)] {
        let filter = Shared::replace(&address(&server), &local(config, 0..100)).unwrap();
        filter.insert("warm").unwrap();
        let lost = shards(&server).pop().unwrap();
        server.run::<()>(("DEL", &lost));
        let left = server.keys();

        assert_reads_fail(&filter);
        let insert = filter.insert_many(&keys(0..batch));
        assert_eq!(insert, Err(Error::ShardLost(lost)));
        assert_eq!(server.keys(), left);
        assert_reads_fail(&filter);
        assert_reads_fail(&create(&address(&server), config));
    }
}

/// A writer may die before it removes its stray key. This one is as long as any can be.
#[test]
#[ignore = "needs redis-server"]
fn a_stray_key_is_never_taken_for_a_shard() {
    let server = Server::start(&[]);
    for config in [small(), Config::exact(8, 1)] {
        let filter = Shared::replace(&address(&server), &local(config, 0..100)).unwrap();
        filter.insert("warm").unwrap();
        let shard = shards(&server).remove(0);
        let last_bit = (8 + filter.shape().byte_count()) * 8 - 1;
        server.run::<()>(("DEL", &shard));
        server.run::<()>(("SETBIT", &shard, last_bit, 1));

        assert_reads_fail(&filter);
        for key in 0..100 {
            assert_fails!(filter.contains(&key), Error::ShardLost(_));
        }
        assert_fails!(filter.insert("alice"), Error::ShardLost(_));
        assert_eq!(server.keys(), ["bloom:f"]);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn eviction_is_an_error() {
    let server = Server::start(&["--maxmemory-policy", "allkeys-random"]);
    let filter = Shared::upload(&address(&server), &local(three_shards(), 0..100)).unwrap();
    server.run::<()>(("CONFIG", "SET", "maxmemory", "10mb"));
    wait_until("a shard is evicted", || shards(&server).len() < 3);
    assert_fails!(
        filter.contains_many(&keys(0..100), &mut [false; 100]),
        Error::ShardLost(_) | Error::NotFound(_)
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_client_stops_using_shards_that_have_lost_their_head() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), small());
    server.run::<()>(("DEL", "bloom:f"));
    wait_until("the client notices", || filter.contains("a").is_err());
    assert_fails!(filter.insert("a"), Error::NotFound(_));
}

#[test]
#[ignore = "needs redis-server"]
fn a_deleted_filter_is_gone_for_every_client() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), three_shards());
    filter.insert("warm").unwrap();
    open(&address(&server)).delete().unwrap();
    assert_fails!(filter.insert_many(&keys(0..100)), Error::NotFound(_));
    assert_fails!(filter.contains("warm"), Error::NotFound(_));
    assert_eq!(server.keys(), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn all_keys_expire_at_one_moment() {
    let server = Server::start(&[]);
    let moment = || {
        let moment_of = |key| server.run(("PEXPIRETIME", key));
        let mut moments: Vec<i64> = server.keys().into_iter().map(moment_of).collect();
        assert_eq!(moments.len(), 4);
        moments.dedup();
        assert_eq!(moments.len(), 1);
        moments[0]
    };
    let filter = create(&address_with(&server, "expire=3600"), three_shards());
    let first = moment();
    let seconds_left: u32 = server.run(("TTL", "bloom:f"));
    assert!((3_000..=3_600).contains(&seconds_left));
    filter.insert_many(&keys(0..200_000)).unwrap();
    filter.insert_many(&keys(0..1_000)).unwrap();
    filter.insert("alice").unwrap();
    assert_eq!(moment(), first);

    filter.expire(None).unwrap();
    assert_eq!(moment(), -1);
    filter.expire(Some(Duration::from_secs(7_200))).unwrap();
    assert!(moment() >= first + 3_600_000);
    Shared::replace(&address(&server), &local(three_shards(), 0..1)).unwrap();
    assert_eq!(moment(), -1);

    let _ = filter.expire(Some(Duration::from_millis(200)));
    wait_until("the filter has expired", || server.keys().is_empty());
    assert_fails!(filter.insert("alice"), Error::NotFound(_));
    assert_eq!(server.keys(), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_made_in_the_place_of_a_lost_one_stops_old_clients() {
    for loss in [&["DEL", "bloom:f"][..], &["FLUSHALL"]] {
        let server = Server::start(&[]);
        let old = create(&address(&server), small());
        old.insert("alice").unwrap();
        server.run::<()>(loss);
        let new = create(&address(&server), small());
        wait_until("the client notices", || old.contains("alice") != Ok(true));
        assert_fails!(old.contains("alice"), Error::Recreated(_));

        Shared::replace(&address(&server), &local(small(), 0..100)).unwrap();
        assert_fails!(old.insert("bob"), Error::Recreated(_));
        assert_eq!(hits(&new, 0..100), 100);
    }
}
