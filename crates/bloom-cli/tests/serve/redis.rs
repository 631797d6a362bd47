//! Servers whose filter is in Redis.

use bloom_thrift::{ClientError, Refusal};
use redis_testbed::Server;

use crate::process::Folder;

#[test]
#[ignore = "needs redis-server"]
fn servers_share_one_filter_and_keep_no_state() {
    let (folder, redis) = (Folder::new(), Server::start(&["--requirepass", "hunter2"]));
    let filter = redis.url("f&timeout=60").replace("//", "//:hunter2@");
    let message = folder.bloom_error(&format!("serve {filter} --listen 127.0.0.1:0"));
    assert!(message.contains("no filter named f"), "{message}");
    folder.bloom(&format!("build {filter} --capacity 1000 --ignore-case"));

    let (first, second) = (folder.serve(&filter), folder.serve(&filter));
    assert!(first.client().add("Alice").unwrap());
    drop(first);
    let mut client = second.client();
    assert_eq!(client.add_many(&["ALICE", "bob"]).unwrap(), [false, true]);
    assert_eq!(folder.bloom(&format!("check {filter} -k bob")), "bob\n");

    folder.bloom(&format!(
        "build {filter} --capacity 50 --ignore-case --force"
    ));
    folder.bloom(&format!("add {filter} -k carol"));
    assert_eq!(
        client.contains_many(&["bob", "carol"]).unwrap(),
        [false, true]
    );
    assert!(!second.stop("TERM", 0).contains("hunter2"));
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs redis-server"]
fn a_full_or_lost_filter_is_an_exception() {
    let (folder, redis) = (Folder::new(), Server::start(&[]));
    let filter = redis.url("f&timeout=60");
    folder.bloom(&format!("build {filter} --capacity 100"));
    let served = folder.serve(&filter);
    let mut client = served.client();
    client.add("alice").unwrap();

    let keys: Vec<_> = (0..1_000).map(|key| key.to_string()).collect();
    let refused = client.add_many(&keys);
    assert!(matches!(
        refused,
        Err(ClientError::Refused(Refusal::Full(_)))
    ));
    assert_eq!(
        client.contains_many(&["alice", "0"]).unwrap(),
        [true, false]
    );

    redis.run::<()>(("DEL", redis.keys().pop()));
    let lost = client.contains("alice");
    assert!(matches!(
        lost,
        Err(ClientError::Refused(Refusal::Unavailable(_)))
    ));
}
