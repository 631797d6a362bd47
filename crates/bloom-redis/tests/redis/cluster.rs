use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use bloom_redis::Error;
use redis_testbed::{Cluster, wait_until};

use crate::*;

fn all_shards(cluster: &Cluster) -> Vec<String> {
    cluster.nodes[..3].iter().flat_map(shards).collect()
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_past_four_billion_bits_spreads_over_the_nodes() {
    let cluster = Cluster::start();
    let filter = create(&address(&cluster.nodes[0]), Config::new(450_000_000, 0.01));
    assert!(filter.shape().bit_count() > 1 << 32);
    assert!(cluster.nodes.iter().all(|node| !shards(node).is_empty()));
    filter.insert_many(&keys(0..20_000)).unwrap();

    let other = open(&address(&cluster.nodes[2]));
    assert_eq!(hits(&other, 0..20_000), 20_000);
    assert_eq!(hits(&other, 20_000..40_000), 0);
    for node in &cluster.nodes {
        assert_eq!(node.info("errorstat_MOVED"), None);
    }
    other.delete().unwrap();
    assert!(cluster.nodes.iter().all(|node| node.keys().is_empty()));
}

#[test]
#[ignore = "needs redis-server"]
fn slots_move_under_load_and_each_key_is_new_once() {
    let cluster = Cluster::start();
    let address = address(&cluster.nodes[0]);
    let config = Config::new(3_000_000, 1e-9);
    let mover = create(&address, config);
    let has_moved = AtomicBool::new(false);
    let inserted = at_once(3, |role| {
        let (filter, start) = (open(&address), (role as u64) << 32);
        let mut end = start;
        let mut insert = |filter: &Shared, count: u64| {
            let mut was_new = vec![false; count as usize];
            filter
                .insert_many_new(&keys(end..end + count), &mut was_new)
                .unwrap();
            assert!(was_new.iter().all(|&new| new));
            assert_eq!(hits(filter, end..end + count), count as usize);
            end += count;
        };
        if role == 0 {
            for key in all_shards(&cluster).iter().chain([&"bloom:f".into()]) {
                cluster.move_slot(key, || insert(&mover, 50));
            }
            has_moved.store(true, SeqCst);
        }
        let count = [0, 100, 30_000][role];
        for _ in (0..1_000_000 / count.max(1)).take_while(|_| !has_moved.load(SeqCst)) {
            insert(&filter, count);
        }
        start..end
    });

    let mut expected = local(config, 0..0);
    expected.extend(inserted.into_iter().flatten());
    assert_eq!(mover.download().unwrap(), expected);
    assert_eq!(mover.item_count(), Ok(expected.item_count()));
    for redirect in ["errorstat_TRYAGAIN", "errorstat_ASK", "errorstat_MOVED"] {
        assert!(
            cluster
                .nodes
                .iter()
                .any(|node| node.info(redirect).is_some())
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_killed_node_is_an_error_and_so_is_what_it_forgot() {
    let mut cluster = Cluster::start();
    let address = address_with(&cluster.nodes[0], "timeout=3");
    let filter = Shared::upload(&address, &local(three_shards(), 0..100)).unwrap();
    let holder = cluster.holder(&all_shards(&cluster)[0]);
    let lookup = || filter.contains_many(&keys(0..100), &mut [false; 100]);

    cluster.nodes[holder].kill();
    assert_fails!(lookup(), Error::Unreachable { .. } | Error::Refused { .. });
    cluster.nodes[holder].restart();
    cluster.wait_until_whole();
    assert_fails!(lookup(), Error::ShardLost(_) | Error::NotFound(_));

    let kept_its_head = bloom_redis::exists(&address).unwrap();
    Shared::replace(&address, &local(three_shards(), 0..100)).unwrap();
    if kept_its_head {
        assert_eq!(hits(&filter, 0..100), 100);
    } else {
        assert_fails!(lookup(), Error::Recreated(_));
    }
    assert_eq!(hits(&open(&address), 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn a_node_killed_under_load_fails_over_with_every_confirmed_key() {
    let mut cluster = Cluster::start();
    (0..3).for_each(|primary| cluster.add_replica(primary));
    create(&address(&cluster.nodes[0]), three_shards());
    // The victim is also the one node that the client was told of.
    let victim = cluster.holder(&all_shards(&cluster)[0]);
    let filter = open(&address_with(
        &cluster.nodes[victim],
        "replicas=1&timeout=4",
    ));

    let mut confirmed = Vec::new();
    let batch = |number: u64| number * 100..(number + 1) * 100;
    wait_until("a batch is confirmed", || {
        filter.insert_many(&keys(batch(0))).is_ok()
    });
    confirmed.push(0);
    std::thread::scope(|scope| {
        let mut victim = Some(&mut cluster.nodes[victim]);
        // The new primary has no replica, so the batches fail from here on.
        for number in 1..10_000 {
            if let Some(victim) = victim.take_if(|_| number == 50) {
                scope.spawn(|| victim.kill());
            }
            match filter.insert_many(&keys(batch(number))) {
                Ok(()) => confirmed.push(number),
                Err(_) if number >= 50 => break,
                Err(_) => {}
            }
        }
    });

    wait_until("the replica has taken over", || filter.item_count().is_ok());
    for number in confirmed {
        assert_eq!(hits(&filter, batch(number)), 100);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_client_leaves_a_silent_node_for_its_replica() {
    let mut cluster = Cluster::start();
    let local = local(three_shards(), 0..100);
    Shared::upload(&address(&cluster.nodes[0]), &local).unwrap();
    let victim = cluster.holder("bloom:f");
    cluster.add_replica(victim);
    let filter = open(&address_with(&cluster.nodes[victim], "timeout=2"));

    cluster.nodes[victim].set_frozen(true);
    wait_until("the replica has taken over", || {
        filter.download().is_ok_and(|found| found == local)
    });
    assert_eq!(filter.insert("alice"), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn a_filter_is_deleted_whole_while_the_slot_of_its_head_moves() {
    let cluster = Cluster::start();
    let filter = create(&address(&cluster.nodes[0]), three_shards());
    cluster.announce_move("bloom:f");
    filter.delete().unwrap();
    assert!(cluster.nodes.iter().all(|node| node.keys().is_empty()));
}

#[test]
#[ignore = "needs redis-server"]
fn what_a_dead_client_left_is_cleared_while_its_slot_moves() {
    let cluster = Cluster::start();
    let address = address(&cluster.nodes[0]);
    // Each hash holds nothing but a lease that has ended.
    let leave = |key: &str, fields: &[&str]| {
        let write = |node: &Server| {
            redis::cmd("HSET")
                .arg(key)
                .arg(fields)
                .exec(&mut node.connect())
        };
        assert!(cluster.nodes.iter().any(|node| write(node).is_ok()));
        cluster.announce_move(key);
    };
    leave(
        "bloom:f",
        &[
            "draft",
            "0000000000000001",
            "draft_shards",
            "1",
            "lease",
            "1",
        ],
    );
    let filter = create(&address, small());

    let head = &cluster.nodes[cluster.holder("bloom:f")];
    let generation: String = head.run(("HGET", "bloom:f", "generation"));
    leave(
        &format!("bloom:f:{{{generation}}}:reserved"),
        &["dead", "1 90000 1"],
    );
    filter.insert_many(&keys(0..50_000)).unwrap();
    assert_eq!(hits(&filter, 0..50_000), 50_000);
}

#[test]
#[ignore = "needs redis-server"]
fn an_unknown_endpoint_is_not_taken_for_the_same_host() {
    // These nodes prefer host names and have none, so each announces `?`.
    let cluster = Cluster::start_with(&["--cluster-preferred-endpoint-type", "hostname"]);
    let first = &cluster.nodes[0];
    first.run::<()>(("CONFIG", "SET", "bind", "127.0.0.1 127.0.0.2"));
    let address = first.url("f&timeout=20").replace("127.0.0.1", "127.0.0.2");
    let filter = create(&address.parse().unwrap(), three_shards());
    filter.insert_many(&keys(0..100)).unwrap();
    for _ in 0..3 {
        cluster.move_slot(&all_shards(&cluster)[0], || ());
        assert_eq!(hits(&filter, 0..100), 100);
    }
}
