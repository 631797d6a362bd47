use std::time::Duration;

use bloom_redis::Error;
use redis_testbed::wait_until;

use crate::proxy::{Fault, Proxy};
use crate::*;

#[test]
#[ignore = "needs redis-server"]
fn a_dead_server_is_an_error_until_it_is_back() {
    let mut server = Server::start(&[]);
    let address = address_with(&server, "timeout=2");
    let filter = create(&address, small());
    filter.insert("alice").unwrap();
    server.run::<()>("SAVE");

    server.kill();
    assert_fails!(filter.contains("alice"), Error::Unreachable { .. });
    assert_fails!(filter.insert("bob"), Error::Unreachable { .. });
    assert_fails!(
        Shared::open(&address, Xxh3::default()),
        Error::Unreachable { .. }
    );
    server.restart();
    assert_eq!(filter.insert("bob"), Ok(true));
    assert_eq!(filter.contains("alice"), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_that_restarts_empty_has_no_filter() {
    let mut server = Server::start(&[]);
    let filter = create(&address(&server), small());
    filter.insert("alice").unwrap();
    server.kill();
    server.restart();
    assert_fails!(filter.contains("alice"), Error::NotFound(_));
}

#[test]
#[ignore = "needs redis-server"]
fn a_silent_server_times_out_and_its_late_replies_mislead_nobody() {
    let server = Server::start(&[]);
    let filter = create(&address_with(&server, "timeout=2"), small());
    filter.insert("alice").unwrap();
    server.set_frozen(true);
    assert_fails!(
        filter.contains("alice"),
        Error::Unreachable { cause, .. } if cause == "no answer within 2s"
    );
    server.set_frozen(false);
    assert_eq!(filter.contains("bob"), Ok(false));
    assert_eq!(filter.contains("alice"), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn a_lost_reply_repeats_a_lookup_but_never_an_insert() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server);
    let filter = create(&proxy.address(60), small());
    proxy.on("BITFIELD", Fault::LoseReply);
    assert_fails!(filter.insert("alice"), Error::ReplyLost { .. });
    proxy.on("GETRANGE", Fault::LoseReply);
    assert_eq!(filter.contains("alice"), Ok(true));
    assert_eq!(filter.item_count(), Ok(1));
}

#[test]
#[ignore = "needs redis-server"]
fn a_connection_that_the_server_closed_while_idle_fails_no_insert() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), small());
    server.run::<()>(("CLIENT", "KILL", "TYPE", "normal"));
    std::thread::sleep(Duration::from_millis(1_100));
    assert_eq!(filter.insert("alice"), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn an_insert_can_wait_for_a_replica() {
    let primary = Server::start(&["--repl-diskless-sync-delay", "0"]);
    let mut replica = Server::start(&["--replicaof", "127.0.0.1", &primary.port().to_string()]);
    let waiting = |timeout| address_with(&primary, &format!("replicas=1&timeout={timeout}"));
    let filter = create(&waiting(60), small());
    filter.insert_many(&keys(0..10_000)).unwrap();
    filter.insert(&10_000).unwrap();
    let reader = open(&address(&replica));
    assert_eq!(hits(&reader, 0..10_001), 10_001);
    assert_fails!(reader.insert("alice"), Error::Refused { .. });

    replica.kill();
    wait_until("the replica is missed", || {
        primary.info("connected_slaves").unwrap() == "0"
    });
    assert_fails!(
        open(&waiting(4)).insert("alice"),
        Error::Unreplicated {
            confirmed: 0,
            wanted: 1,
            ..
        }
    );
    assert_eq!(filter.contains("alice"), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn many_threads_share_a_bounded_number_of_connections() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), small());
    server.run::<()>(("CLIENT", "PAUSE", 1_000));
    at_once(200, |key| assert_eq!(filter.insert(&key), Ok(true)));
    let connections: u32 = server.info("connected_clients").unwrap().parse().unwrap();
    assert!(connections <= 64 + 1, "{connections}");
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_with_too_many_clients_says_so_and_is_tried_again() {
    for (credentials, database) in [("", 0), ("", 1), ("user:pw@", 0)] {
        let server = Server::start(&[]);
        server.run::<()>(("ACL", "SETUSER", "user", "on", ">pw", "~*", "+@all"));
        let address = |timeout: u32| -> Address {
            let host = format!("{credentials}127.0.0.1:{}", server.port());
            let url = format!("redis://{host}/{database}?filter=f&timeout={timeout}");
            url.parse().unwrap()
        };
        let filter = create(&address(60), small());
        let mut operator = server.connect();
        let limit = redis::cmd("CONFIG")
            .arg(("SET", "maxclients", 2))
            .exec(&mut operator);
        limit.unwrap();

        assert_fails!(
            Shared::open(&address(1), Xxh3::default()),
            Error::Unreachable { cause, .. } if cause.contains("maxclients")
        );
        // The threads take turns on the one connection that the client has.
        at_once(8, |key| assert_eq!(filter.insert(&key), Ok(true)));
        std::thread::scope(|scope| {
            let latecomer = scope.spawn(|| open(&address(60)).item_count());
            std::thread::sleep(Duration::from_millis(300));
            drop(operator);
            assert_eq!(latecomer.join().unwrap(), Ok(8));
        });
    }
}
