use std::fs;
use std::time::Duration;

use bloom_redis::Error;
use redis_testbed::Cluster;

use crate::proxy::{Fault, Proxy};
use crate::*;

fn address_as(server: &Server, credentials: &str) -> Address {
    let url = server.url("f").replace("//", &format!("//{credentials}"));
    url.parse().unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn passwords_work_and_never_show() {
    let server = Server::start(&["--requirepass", "hunter2/#"]);
    let filter = create(&address_as(&server, ":hunter2%2F%23@"), small());
    assert!(!format!("{filter:?}").contains("hunter2"));
    open(&address(&server).with_password("hunter2/#"));

    // A server that does not know a command quotes its arguments.
    let quoting = Server::start(&["--rename-command", "AUTH", ""]);
    for address in [
        address(&server),
        address_as(&server, ":hunter2@"),
        address_as(&server, "nobody:hunter2@"),
        address_as(&quoting, ":hunter2@"),
    ] {
        let error = Shared::open(&address, Xxh3::default()).unwrap_err();
        let message = format!("{error} {error:?}");
        assert!(message.contains("password"), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
}

/// The `ACL SETUSER` commands of the manual, as words.
fn documented_users() -> Vec<Vec<String>> {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/redis.md");
    let manual = fs::read_to_string(manual).unwrap();
    let lines = manual
        .lines()
        .filter(|line| line.starts_with("ACL SETUSER"));
    let words = |line: &str| {
        line.replace("PASSWORD", "pw")
            .split(' ')
            .map(String::from)
            .collect()
    };
    lines.map(words).collect()
}

fn add_users(server: &Server) {
    for command in documented_users() {
        server.run::<()>(command);
    }
}

fn server_with_users() -> Server {
    let server = Server::start(&[]);
    add_users(&server);
    server
}

/// Fails unless the manual grants `user` just the commands that `servers` have counted.
#[track_caller]
fn assert_all_rights_were_used(user: &str, servers: &[&Server]) {
    let commands = documented_users()
        .into_iter()
        .filter(|words| words[2] == user);
    let words: Vec<_> = commands.flatten().collect();
    let rights: Vec<_> = words
        .iter()
        .filter_map(|word| word.strip_prefix('+'))
        .collect();
    assert!(!rights.is_empty());
    for right in rights {
        let was_used = |server: &&Server| server.info(&format!("cmdstat_{right}")).is_some();
        assert!(
            servers.iter().any(was_used),
            "{user} has no need of {right}"
        );
    }
}

#[test]
#[ignore = "needs redis-server"]
fn users_need_all_the_documented_rights_and_no_others() {
    let (cluster, lone) = (Cluster::start(), server_with_users());
    cluster.nodes.iter().for_each(add_users);
    let servers: Vec<_> = cluster.nodes.iter().chain([&lone]).collect();
    let forget_commands = || {
        servers
            .iter()
            .for_each(|server| server.run(("CONFIG", "RESETSTAT")));
    };
    let in_database_1 = |user: &str, parameters: &str| -> Address {
        let url = format!("redis://{user}:pw@127.0.0.1:{}/1?filter=f", lone.port());
        (url + parameters).parse().unwrap()
    };

    forget_commands();
    let writer = address_as(&cluster.nodes[0], "writer:pw@");
    create(&writer, small());
    let filter = Shared::replace(&writer, &local(small(), 0..5)).unwrap();
    for batch in [0..1, 0..100, 0..90_000, 0..100_000] {
        filter.insert_many(&keys(batch)).unwrap();
    }
    cluster.move_slot("bloom:f", || drop(open(&writer)));
    filter.expire(Some(Duration::from_secs(3_600))).unwrap();
    filter.durability_warning().unwrap();
    let waiting = in_database_1("writer", "&replicas=1&timeout=1");
    create(&in_database_1("writer", ""), small());
    assert_fails!(open(&waiting).insert("alice"), Error::Unreplicated { .. });
    // A head that expires during an upload makes the next step look for it.
    let proxy = Proxy::to(&lone);
    proxy.on("\r\nrenew", Fault::RunFirst(&["DEL", "bloom:f"]));
    create(&proxy.address_as("writer:pw@"), small());
    assert_all_rights_were_used("writer", &servers);

    forget_commands();
    let address = address_as(&cluster.nodes[0], "reader:pw@");
    let reader = open(&address);
    cluster.move_slot("bloom:f", || assert_eq!(hits(&open(&address), 0..100), 100));
    assert_eq!(reader.stats(), Ok(reader.download().unwrap().stats()));
    assert_eq!(
        open(&in_database_1("reader", "")).contains("alice"),
        Ok(true)
    );
    assert_all_rights_were_used("reader", &servers);
    for server in &servers {
        assert_eq!(server.run::<Vec<redis::Value>>(("ACL", "LOG")), []);
    }
    assert_fails!(reader.insert(&0), Error::Refused { .. });
    filter.delete().unwrap();

    for user in ["reader", "writer"] {
        for command in ["FLUSHALL", "CLIENT PAUSE 1", "KEYS *", "GETRANGE other 0 1"] {
            let words: Vec<_> = command.split(' ').collect();
            let verdict: String = lone.run(("ACL", "DRYRUN", user, words));
            assert!(verdict.contains("no permissions"), "{user}: {command}");
        }
    }
}

#[test]
#[ignore = "needs redis-server"]
fn the_leftovers_of_an_upload_do_not_stop_a_reader() {
    let server = server_with_users();
    Shared::upload(&address(&server), &local(small(), 0..100)).unwrap();
    // The second upload takes over from the first, and dies as it clears up.
    for last_words in ["PERSIST\r\n", "UNLINK"] {
        let proxy = Proxy::to(&server);
        proxy.on(last_words, Fault::Die);
        Shared::replace(&proxy.address(1), &local(small(), 0..1)).unwrap_err();
    }
    assert_eq!(hits(&open(&address_as(&server, "reader:pw@")), 0..100), 100);

    Shared::replace(&address(&server), &local(small(), 0..1)).unwrap();
    assert_eq!(server.keys().len(), 2);
    let fields: Vec<String> = server.run(("HKEYS", "bloom:f"));
    assert!(!fields.concat().contains(':'), "{fields:?}");
}

#[test]
#[ignore = "needs redis-server"]
fn a_reader_is_told_of_a_replacement_that_it_cannot_finish() {
    let server = server_with_users();
    let (proxy, reader) = (Proxy::to(&server), address_as(&server, "reader:pw@"));
    create(&address(&server), small());
    proxy.on("UNLINK", Fault::Die);
    Shared::replace(&proxy.address(2), &local(small(), 0..100)).unwrap_err();
    assert_fails!(
        Shared::open(&reader, Xxh3::default()),
        Error::Unfinished { .. }
    );

    open(&address_as(&server, "writer:pw@"));
    assert_eq!(hits(&open(&reader), 0..100), 100);
}
