//! Filters in Redis. The ignored tests start `redis-server` on loopback.

use bloom_strategies::AnyFilter;
use redis_testbed::{Cluster, Server};

use crate::shell::{Shell, assert_failed, exchange, needed_capacity, users, wait_until};

/// A server that gives no cause for a warning.
fn start() -> Server {
    Server::start(&["--appendonly", "yes"])
}

/// A copy from Redis has the same settings and bits, but may hold any type of key.
fn load(shell: &Shell, name: &str) -> (AnyFilter, serde_json::Value) {
    (AnyFilter::load(shell.path(name)).unwrap(), shell.info(name))
}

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
        shell.noted(&format!("build {filter} {settings}"), &users(0..1_000));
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
    assert!(load(&shell, "back") == load(&shell, "file"));
}

#[test]
#[ignore = "needs redis-server"]
fn copy_goes_there_and_back() {
    let (shell, server) = (Shell::new(), start());
    let (a, b) = (url(&server, "a"), url(&server, "b"));
    shell.ok("build file --rate 1e-6 --integers", &users(0..5_000));
    shell.ok(&format!("build {b}"), "bob");
    shell.ok(&format!("copy file {a}"), "");
    shell.fails(&format!("copy {a} {b}"), "", "--force");
    shell.ok(&format!("copy {a} {b} --force"), "");
    shell.ok(&format!("copy {b} back"), "");
    assert!(load(&shell, "back") == load(&shell, "file"));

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
    let (shell, server) = (Shell::new(), start());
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
fn an_empty_filter_takes_its_fields_from_the_first_keys() {
    let (shell, server, table) = (Shell::new(), start(), "a,b\n1,2\n");
    for (name, command) in [("f", "add"), ("s", "dedup --state")] {
        let filter = url(&server, name);
        shell.ok(&format!("build {filter} --capacity 1k --rate 1e-9"), "");
        shell.ok(&format!("{command} {filter} --column a --column b"), table);
        let check = |fields| format!("check {filter} {fields}");
        assert_eq!(shell.ok(&check("--column a --column b"), table), "1,2\n");
        shell.fails(&check("--column b --column a"), table, "same order");
        shell.fails(&check("--column a"), table, "same number");
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_failed_add_changes_nothing() {
    let (shell, server) = (Shell::new(), start());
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
    let (shell, server) = (Shell::new(), start());
    let filter = url(&server, "f");
    shell.ok("build growing --grow", "alice");
    shell.ok("build plain", "alice");
    for (arguments, message) in [
        ("build URL --grow", "cannot grow"),
        ("build URL --like growing", "cannot grow"),
        ("build URL --rate 10% --capacity 100M", "rate above 3%"),
        ("copy growing URL", "only plain"),
        ("dedup --state URL --window 1h", "has no window"),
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
    let (shell, mut server) = (Shell::new(), start());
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
    let (shell, server) = (
        Shell::new(),
        Server::start(&["--requirepass", "hunter2", "--appendonly", "yes"]),
    );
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

#[test]
#[ignore = "needs redis-server"]
fn a_shared_state_records_only_what_was_delivered() {
    let (shell, server) = (Shell::new(), start());
    let dedup = format!("dedup --capacity 100k --state {}", url(&server, "seen"));
    assert_eq!(shell.ok(&dedup, "a\nb\na\n"), "a\nb\n");
    shell.write("list", "b\nc\n");
    assert_failed(
        &shell.run_into_closed_pipe(&format!("{dedup} list")),
        "closed",
    );
    shell.fails(&format!("{dedup} --output new list -"), "\0", "NUL");
    shell.ok(&format!("{dedup} --output new list"), "");
    assert_eq!(shell.read("new"), b"c\n");

    let mut running = shell.command(&dedup).spawn().unwrap();
    assert_eq!(exchange(&mut running, "c\nd\n"), "d\n");
    let check = format!("check {} -k d", url(&server, "seen"));
    wait_until(|| shell.answer(&check, "").0 == 0);
    assert!(running.wait().unwrap().success());
    shell.fails(&dedup, &users(0..150_000), "would be full");
}

#[test]
#[ignore = "needs redis-server"]
fn crawlers_that_claim_their_lines_print_each_once() {
    let (shell, server) = (Shell::new(), start());
    let dedup = format!(
        "dedup --claim --capacity 100k --state {}",
        url(&server, "seen")
    );
    let lines = users(0..50_000);
    let printed = std::thread::scope(|scope| {
        let crawlers = [(); 3].map(|()| scope.spawn(|| shell.ok(&dedup, &lines)));
        crawlers.map(|crawler| crawler.join().unwrap()).concat()
    });
    let sorted = |text| {
        let mut lines: Vec<_> = str::lines(text).collect();
        lines.sort_unstable();
        lines
    };
    assert!(sorted(&printed) == sorted(&lines));
}

#[test]
#[ignore = "needs redis-server"]
fn a_new_filter_on_a_server_that_a_crash_would_empty_gets_a_warning() {
    let (shell, server) = (Shell::new(), Server::start(&[]));
    shell.write("list", "alice");
    shell.ok("build file list", "");
    for command in [
        "build URL list",
        "build URL --capacity 10",
        "copy file URL",
        "dedup --state URL",
    ] {
        let arguments = command.replace("URL", &url(&server, &command.len().to_string()));
        assert!(
            shell.noted(&arguments, "")[1].contains("append-only"),
            "{command}"
        );
    }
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
