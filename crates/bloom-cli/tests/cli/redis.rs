//! Filters in Redis. The ignored tests start `redis-server` on loopback.

use redis_testbed::{Cluster, Server};

use crate::shell::{Shell, assert_failed, needed_capacity, users};

fn url(server: &Server, name: &str) -> String {
    server.url(name) + "&timeout=60"
}

#[test]
#[ignore = "needs redis-server"]
fn commands_do_in_redis_what_they_do_on_a_file() {
    let (shell, cluster) = (Shell::new(), Cluster::start());
    let shared = url(&cluster.nodes[0], "users");
    for filter in ["file", &shared] {
        let settings = "--capacity 14M --hash murmur3 --seed 7 --ignore-case";
        shell.ok(&format!("build {filter} {settings}"), &users(0..1_000));
        shell.ok(&format!("add {filter} - -k Alice"), &users(1_000..200_000));
        shell.fails(&format!("build {filter}"), "bob", "--force");

        let check = format!("check {filter}");
        assert_eq!(shell.ok(&check, " ALICE\nbob\n"), " ALICE\n");
        assert_eq!(shell.answer(&format!("{check} -k bob"), ""), (1, "".into()));
        assert_eq!(
            shell.ok(&check, &users(190_000..210_000)),
            users(190_000..200_000)
        );
    }
    assert_eq!(shell.info(&shared), shell.info("file"));
    shell.ok(&format!("copy {shared} back"), "");
    assert!(shell.read("back") == shell.read("file"));
}

#[test]
#[ignore = "needs redis-server"]
fn copy_goes_there_and_back() {
    let (shell, server) = (Shell::new(), Server::start(&[]));
    let (a, b) = (url(&server, "a"), url(&server, "b"));
    shell.ok("build file --rate 1e-6 --integers", &users(0..5_000));
    shell.ok(&format!("build {b}"), "bob");
    shell.ok(&format!("copy file {a}"), "");
    shell.fails(&format!("copy {a} {b}"), "", "--force");
    shell.ok(&format!("copy {a} {b} --force"), "");
    shell.ok(&format!("copy {b} back"), "");
    assert_eq!(shell.read("back"), shell.read("file"));

    shell.ok(&format!("build part --like {a}"), "carol");
    shell.ok(&format!("merge all part {a}"), "");
    assert_eq!(
        shell.ok("check all -c -k carol -k user_1 -k bob", ""),
        "2\n"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn an_empty_build_makes_or_empties_a_filter() {
    let (shell, server) = (Shell::new(), Server::start(&[]));
    let filter = url(&server, "f");
    shell.ok(&format!("build {filter} --capacity 100"), "");
    shell.ok(&format!("add {filter} -k alice"), "");
    shell.fails(&format!("build {filter} --capacity 100"), "", "--force");
    shell.ok(
        &format!("build {filter}&expire=3600 --capacity 500 --force"),
        "",
    );
    assert_eq!(shell.answer(&format!("check {filter} -k alice"), "").0, 1);
    assert_eq!(shell.info(&filter)["capacity"], 500);
    assert!(server.run::<i64>(("TTL", "bloom:f")) > 3_000);
}

#[test]
#[ignore = "needs redis-server"]
fn a_failed_add_changes_nothing() {
    let (shell, server) = (Shell::new(), Server::start(&[]));
    let filter = url(&server, "f");
    shell.ok(&format!("build {filter}"), &users(0..1_000));
    let before = shell.info(&filter);

    shell.write("good", "alice\n");
    shell.write("broken", "bob\n\0\n");
    shell.fails(&format!("add {filter} good broken"), "", "broken");
    let message = shell.fails(&format!("add {filter}"), &users(0..3_000), "full");
    assert!((3_000..3_500).contains(&needed_capacity(&message)));
    let rebuild = format!("build {filter} --force --capacity 10");
    shell.fails(&rebuild, &users(0..3_000), "full");
    assert_eq!(shell.info(&filter), before);
}

#[test]
#[ignore = "needs redis-server"]
fn what_redis_cannot_do_is_refused() {
    let (shell, server) = (Shell::new(), Server::start(&[]));
    let filter = url(&server, "f");
    shell.ok("build growing --grow", "alice");
    shell.ok("build plain", "alice");
    for (arguments, message) in [
        ("build URL --grow", "cannot grow"),
        ("build URL --like growing", "cannot grow"),
        ("build URL --rate 10% --capacity 100M", "3% or less"),
        ("copy growing URL", "only plain"),
        ("dedup --state URL", "needs a file"),
        ("merge URL plain", "needs a file"),
        ("verify URL", "needs a file"),
        ("add URL", "no filter named f"),
        ("check URL", "no filter named f"),
    ] {
        shell.fails(&arguments.replace("URL", &filter), "alice", message);
    }
    assert_eq!((server.keys().len(), shell.file_count()), (0, 2));
}

#[test]
#[ignore = "needs redis-server"]
fn a_lost_shard_or_server_is_an_error_and_not_an_absent_key() {
    let (shell, mut server) = (Shell::new(), Server::start(&[]));
    let filter = url(&server, "f");
    shell.ok(&format!("build {filter}"), "alice");
    server.run::<()>(("DEL", server.keys().pop()));
    for command in ["check URL -v", "add URL", "info URL", "copy URL file"] {
        shell.fails(&command.replace("URL", &filter), "alice", "lost its shard");
    }
    server.kill();
    shell.fails(&format!("check {filter}"), "alice", "cannot reach Redis");
}

#[test]
#[ignore = "needs redis-server"]
fn the_password_comes_from_the_address_or_else_the_environment() {
    let (shell, server) = (Shell::new(), Server::start(&["--requirepass", "hunter2"]));
    let plain = url(&server, "f");
    let with_password = plain.replace("//", "//:hunter2@");
    let check = |filter: &str, password: &str| {
        let mut command = shell.command(&format!("check {filter} -k alice"));
        command
            .env("BLOOM_REDIS_PASSWORD", password)
            .output()
            .unwrap()
    };
    shell.ok(&format!("build {with_password}"), "alice");
    assert!(check(&plain, "hunter2").status.success());
    assert!(check(&with_password, "wrong").status.success());
    assert_failed(&check(&plain, ""), "BLOOM_REDIS_PASSWORD");
    assert!(!assert_failed(&check(&plain, "hunter3"), "not accepted").contains("hunter"));
    let message = shell.fails(&format!("build {with_password}"), "bob", "exists");
    assert!(!message.contains("hunter"));
}

/// None of these gets as far as connecting.
#[test]
fn a_misplaced_or_mistyped_address_shows_no_password() {
    let shell = Shell::new();
    shell.ok("build f", "alice");
    for (arguments, message) in [
        ("info redis://:hunter2@127.0.0.1", "?filter=NAME"),
        ("info redis://:hunter2/@127.0.0.1?filter=f", "%2F"),
        ("info reddis://:hunter2@127.0.0.1?filter=f", "redis://"),
        ("info redis:/me:hunter2@127.0.0.1?filter=f", "redis://"),
        ("build me:hunter2@127.0.0.1:1?filter=f", "redis://"),
        ("build hunter2@127.0.0.1:1?timeout=1&filter=f", "redis://"),
        ("info redis//:hunter2@127.0.0.1", "***@"),
        ("info :hunter2@127.0.0.1", "***@"),
        ("check f redis://hunter2@127.0.0.1", "***@"),
        ("check f hunter2@127.0.0.1?filter=f", "***@"),
        ("info f redis://hunter2@127.0.0.1?filter=f", "unexpected"),
        ("build g --rate=redis://hunter2@127.0.0.1", "***@"),
        ("info f redis://:hunter2@127.0.0.1?filter=f", "unexpected"),
        ("check f redis://:hunter2@127.0.0.1?filter=f", "***@"),
        ("verify redis://:hunter2@127.0.0.1?filter=f", "needs a file"),
    ] {
        let message = shell.fails(arguments, "", message);
        assert!(!message.contains("hunter2"), "{message}");
    }
    assert_eq!(shell.file_count(), 1);
}
