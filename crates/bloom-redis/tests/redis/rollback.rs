//! Servers that go back to an older snapshot under a live client.

use bloom_redis::Error;

use crate::*;

fn crash(server: &mut Server) {
    server.kill();
    server.restart();
}

#[test]
#[ignore = "needs redis-server"]
fn every_client_that_saw_more_fails_until_it_opens_the_filter_again() {
    type Call = fn(&Shared) -> Result<(), Error>;
    let calls: [Call; 7] = [
        |filter| filter.contains(&7).map(drop),
        |filter| filter.item_count().map(drop),
        |filter| filter.stats().map(drop),
        |filter| filter.download().map(drop),
        |filter| filter.insert("alice").map(drop),
        |filter| filter.insert_many(&keys(0..50)),
        |filter| filter.insert_many(&keys(200_000..250_000)),
    ];
    let mut server = Server::start(&[]);
    let address = address(&server);
    let writer = create(&address, small());
    server.run::<()>("SAVE");
    writer.insert_many(&keys(0..99_000)).unwrap();
    let clients = calls.map(|_| open(&address));
    for client in &clients {
        assert_eq!(client.contains(&7), Ok(true));
    }

    crash(&mut server);
    assert_fails!(writer.contains(&7), Error::RolledBack(_));
    // An insert tests a connection that has been idle this long, so none ends in `ReplyLost`.
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    for (call, client) in calls.iter().zip(&clients) {
        assert_fails!(call(client), Error::RolledBack(_));
    }

    // The count passes the old one, and the keys are still lost.
    let reopened = open(&address);
    reopened.insert_many(&keys(300_000..399_500)).unwrap();
    for call in calls {
        assert_fails!(call(&writer), Error::RolledBack(_));
    }
    Shared::replace(&address, &local(small(), 0..100)).unwrap();
    assert_eq!(hits(&writer, 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn a_small_insert_notices_a_single_lost_key() {
    let mut server = Server::start(&[]);
    let filter = create(&address(&server), small());
    server.run::<()>("SAVE");
    filter.insert("alice").unwrap();
    crash(&mut server);
    std::thread::sleep(std::time::Duration::from_millis(1_100));
    assert_fails!(filter.insert("alice"), Error::RolledBack(_));
}

#[test]
#[ignore = "needs redis-server"]
fn a_snapshot_from_before_a_replacement_is_not_followed() {
    let mut server = Server::start(&[]);
    create(&address(&server), small());
    server.run::<()>("SAVE");
    let filter = Shared::replace(&address(&server), &local(small(), 0..100)).unwrap();
    crash(&mut server);
    assert_fails!(filter.contains(&7), Error::RolledBack(_));
    assert_eq!(open(&address(&server)).insert(&7), Ok(true));
}

#[test]
#[ignore = "needs redis-server"]
fn with_replicas_only_the_loss_of_a_confirmed_key_is_an_error() {
    let mut primary = Server::start(&["--repl-diskless-sync-delay", "0"]);
    let mut replica = Server::start(&["--replicaof", "127.0.0.1", &primary.port().to_string()]);
    let writer = create(&address_with(&primary, "replicas=1&timeout=60"), small());
    redis_testbed::wait_until("the replica's snapshot is done", || {
        primary.info("rdb_bgsave_in_progress").unwrap() == "0"
    });
    primary.run::<()>("SAVE");
    writer.insert("confirmed").unwrap();
    replica.kill();
    let unconfirmed = open(&address_with(&primary, "replicas=1&timeout=2"));
    assert_fails!(unconfirmed.insert("bob"), Error::Unreplicated { .. });
    assert_eq!(unconfirmed.contains("bob"), Ok(true));

    crash(&mut primary);
    assert_eq!(unconfirmed.contains("bob"), Ok(false));
    assert_fails!(writer.contains("confirmed"), Error::RolledBack(_));
}

#[test]
#[ignore = "needs redis-server"]
fn only_a_server_with_no_append_only_file_draws_a_warning() {
    let forgetful = Server::start(&[]);
    let warning = create(&address(&forgetful), small()).durability_warning();
    assert!(
        warning
            .unwrap()
            .unwrap()
            .contains("since its last snapshot")
    );

    let mut server = Server::start(&["--appendonly", "yes"]);
    let filter = create(&address(&server), small());
    assert_eq!(filter.durability_warning(), Ok(None));
    filter.insert_many(&keys(0..1_000)).unwrap();
    crash(&mut server);
    assert_eq!(hits(&filter, 0..1_000), 1_000);
}
