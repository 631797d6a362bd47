//! The command as a client of `bloom serve --dir`.

use std::fs;
use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use redis::{Commands, Connection, cmd};

use crate::process::{BLOOM, Folder, Served, succeed};

fn url(server: SocketAddr, name: &str) -> String {
    format!("redis://{server}?timeout=60&filter={name}")
}

fn write_users(folder: &Folder, name: &str, numbers: Range<u64>) {
    let lines = String::from_iter(numbers.map(|number| format!("user_{number}\n")));
    fs::write(folder.path(name), lines).unwrap();
}

fn holds(client: &mut Connection, name: &str, key: &str) -> bool {
    cmd("BF.EXISTS").arg(name).arg(key).query(client).unwrap()
}

fn add(client: &mut Connection, name: &str, key: &str) {
    cmd("BF.ADD").arg(name).arg(key).exec(client).unwrap();
}

/// Passes connections on to `server`, and cuts each after `limit` bytes in either direction.
fn breaking_proxy(server: &Served, limit: u64) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, server) = (listener.local_addr().unwrap(), server.address);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(server).unwrap();
            let copies = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (from, mut to) in [copies, (client, server)] {
                thread::spawn(move || {
                    io::copy(&mut (&from).take(limit), &mut to).ok();
                    from.shutdown(Shutdown::Both).ok();
                    to.shutdown(Shutdown::Both).ok();
                });
            }
        }
    });
    address
}

#[test]
fn commands_do_on_the_server_what_they_do_on_a_file_of_any_kind() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    write_users(&folder, "first", 0..1_000);
    write_users(&folder, "more", 1_000..3_000);
    write_users(&folder, "asked", 500..4_000);
    for (name, kind) in [
        ("plain", "--capacity 5k --hash murmur3 --seed 7"),
        ("scalable", "--grow --capacity 100"),
        ("window", "--window 24h --capacity 5k"),
        ("static", "--static"),
    ] {
        let served = url(server.address, name);
        for filter in [name, &served] {
            folder.bloom(&format!("build {filter} first --rate 1e-9 {kind}"));
            assert!((folder.bloom_error(&format!("build {filter} first"))).contains("--force"));
            let (add, check) = (
                format!("add {filter} more"),
                format!("check {filter} asked -c"),
            );
            if name == "static" {
                assert!(folder.bloom_error(&add).contains("static"));
                assert_eq!(folder.bloom(&check), "500\n");
            } else {
                folder.bloom(&add);
                assert_eq!(folder.bloom(&check), "2500\n");
            }
        }
        assert!(holds(&mut server.redis(), name, "user_7"));
        folder.bloom(&format!("copy {served} back --force"));
        let info = |filter: &str| folder.bloom(&format!("info {filter}"));
        assert_eq!(info(&served), info("back"));
        assert!(info("back").contains(name));
    }
}

#[test]
fn records_are_keys_and_other_fields_are_refused() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    let filter = url(server.address, "f");
    fs::write(folder.path("old.csv"), "a,b\nx,1\n").unwrap();
    fs::write(folder.path("new.csv"), "a,b\nx,2\n").unwrap();
    fs::write(folder.path("asked.csv"), "a,b\nx,1\nx,2\nx,3\n").unwrap();
    let (fields, swapped) = ("--column a --column b", "--column b --column a");
    folder.bloom(&format!("build {filter} old.csv {fields} --capacity 1k"));
    folder.bloom(&format!("add {filter} new.csv {fields}"));
    let count = folder.bloom(&format!("check {filter} asked.csv {fields} -c"));
    assert_eq!(count, "2\n");
    for command in ["add", "check"] {
        let error = folder.bloom_error(&format!("{command} {filter} asked.csv {swapped}"));
        assert!(error.contains("order"), "{error}");
    }
}

#[test]
fn a_reserved_filter_takes_its_fields_from_its_first_writers_and_keeps_its_expiry() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    let (mut client, filter) = (server.redis(), url(server.address, "f"));
    let mut reserve = cmd("BF.RESERVE");
    reserve.arg(("f", 1e-6, 1_000)).exec(&mut client).unwrap();
    assert_eq!(client.expire("f", 1_000), Ok(true));
    let fields = "--column a --column b";
    thread::scope(|scope| {
        for row in 0..4 {
            fs::write(
                folder.path(&format!("{row}.csv")),
                format!("a,b\nx,{row}\n"),
            )
            .unwrap();
            let (folder, add) = (&folder, format!("add {filter} {row}.csv {fields}"));
            scope.spawn(move || folder.bloom(&add));
        }
    });
    drop(server);

    let server = folder.serve("--dir filters");
    let filter = url(server.address, "f");
    let check = format!("check {filter} 0.csv 1.csv 2.csv 3.csv -c");
    assert_eq!(folder.bloom(&format!("{check} {fields}")), "4\n");
    let error = folder.bloom_error(&format!("{check} --column b --column a"));
    assert!(error.contains("same order"), "{error}");
    assert!(server.redis().ttl::<_, i64>("f").unwrap() > 0);
}

#[test]
fn a_missing_name_is_an_error_and_stays_missing() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    for command in ["check URL -k a", "add URL -k a", "info URL", "copy URL f"] {
        let error = folder.bloom_error(&command.replace("URL", &url(server.address, "typo")));
        assert!(error.contains("no filter named typo"), "{error}");
    }
    assert_eq!(cmd("DBSIZE").query(&mut server.redis()), Ok(0));
}

#[test]
fn an_add_that_does_not_fit_changes_nothing() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    let filter = url(server.address, "f");
    write_users(&folder, "few", 0..100);
    write_users(&folder, "many", 0..3_000);
    folder.bloom(&format!("build {filter} few"));
    let before = folder.bloom(&format!("info {filter}"));
    let error = folder.bloom_error(&format!("add {filter} many"));
    assert!(error.contains("full"), "{error}");
    assert_eq!(folder.bloom(&format!("info {filter}")), before);
}

#[test]
fn a_copy_is_whole_or_changes_nothing() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    let filter = url(server.address, "list");
    let broken = url(breaking_proxy(&server, 6 << 20), "list");
    write_users(&folder, "old", 0..1);
    write_users(&folder, "new", 1..2);
    folder.bloom(&format!("build {filter} old --capacity 1k"));
    folder.bloom("build large new --capacity 8M");
    let versions =
        |server: &Served| ["user_0", "user_1"].map(|key| holds(&mut server.redis(), "list", key));

    assert!((folder.bloom_error(&format!("copy large {filter}"))).contains("--force"));
    folder.bloom_error(&format!("copy large {broken} --force"));
    assert_eq!(versions(&server), [true, false]);

    folder.bloom(&format!("copy large {filter}&expire=3600 --force"));
    folder.bloom_error(&format!("copy {broken} back"));
    assert!(!folder.path("back").exists());

    drop(server);
    let server = folder.serve("--dir filters");
    assert_eq!(versions(&server), [false, true]);
    assert!(server.redis().ttl::<_, i64>("list").unwrap() > 0);
    folder.bloom(&format!("copy {} back", url(server.address, "list")));
    assert!(fs::read(folder.path("back")).unwrap() == fs::read(folder.path("large")).unwrap());
}

#[test]
fn a_served_state_grows_and_is_shared_by_runs() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    write_users(&folder, "monday", 0..2_000);
    write_users(&folder, "tuesday", 1_000..3_000);
    write_users(&folder, "new", 2_000..3_000);
    let read = |name| fs::read_to_string(folder.path(name)).unwrap();
    for (name, options) in [
        ("grows", "--capacity 100"),
        ("window", "--capacity 10k --window 24h"),
        ("claimed", "--capacity 100 --claim"),
    ] {
        let dedup = format!("dedup --state {} {options}", url(server.address, name));
        assert_eq!(
            folder.bloom(&format!("{dedup} monday monday")),
            read("monday")
        );
        assert_eq!(folder.bloom(&format!("{dedup} tuesday")), read("new"));
        assert!(holds(&mut server.redis(), name, "user_2999"));
    }
    let other_window = format!(
        "dedup new --state {} --window 1h",
        url(server.address, "window")
    );
    assert!(folder.bloom_error(&other_window).contains("--window 1day"));
}

#[test]
fn a_backup_has_every_name_expiry_and_earlier_key_while_adds_go_on() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    let (mut client, long_name) = (server.redis(), "näme/".repeat(60));
    add(&mut client, &long_name, "alice");
    add(&mut client, "brief", "bob");
    client.expire::<_, ()>("brief", 3600).unwrap();
    write_users(&folder, "users", 0..10);
    let large = url(server.address, "large");
    folder.bloom(&format!("build {large} users --capacity 8M"));

    let acknowledged = AtomicU64::new(0);
    let before = thread::scope(|scope| {
        let backup = scope.spawn(|| {
            while acknowledged.load(Ordering::SeqCst) < 20 {
                thread::yield_now();
            }
            let before = acknowledged.load(Ordering::SeqCst);
            folder.bloom(&format!("backup redis://{} copy", server.address));
            before
        });
        while !backup.is_finished() {
            add(&mut client, "large", &format!("late_{acknowledged:?}"));
            acknowledged.fetch_add(1, Ordering::SeqCst);
        }
        backup.join().unwrap()
    });

    add(&mut client, "newer", "carol");
    let broken = breaking_proxy(&server, 6 << 20);
    folder.bloom_error(&format!("backup redis://{broken} copy"));

    let restored = folder.serve("--dir copy");
    let mut client = restored.redis();
    assert_eq!(cmd("DBSIZE").query(&mut client), Ok(3));
    assert!(holds(&mut client, &long_name, "alice") && holds(&mut client, "brief", "bob"));
    assert!((1..=3600).contains(&client.ttl::<_, i64>("brief").unwrap()));
    assert!((0..before).all(|number| holds(&mut client, "large", &format!("late_{number}"))));
}

#[test]
fn a_backup_replaces_no_folder_but_an_earlier_backup() {
    let folder = Folder::new();
    let server = folder.serve("--dir filters");
    add(&mut server.redis(), "f", "alice");
    fs::create_dir(folder.path("letters")).unwrap();
    fs::write(folder.path("letters/one"), "Dear Bob").unwrap();
    let backup = |to| format!("backup redis://{} {to}", server.address);
    assert!(folder.bloom_error(&backup("letters")).contains("not empty"));
    folder.bloom_error(&backup("filters"));

    folder.bloom(&backup("copy"));
    add(&mut server.redis(), "f", "bob");
    folder.bloom(&backup("copy"));
    assert!(holds(&mut folder.serve("--dir copy").redis(), "f", "bob"));
}

#[test]
fn passwords_and_tls_work_as_for_a_stock_redis() {
    let folder = Folder::new();
    let mut bloom = folder.command(BLOOM);
    bloom.env("BLOOM_PASSWORD", "hunter2");
    bloom.env("BLOOM_READ_PASSWORD", "reader2");
    let words = "req -x509 -newkey ed25519 -nodes -subj /CN=test -out cert.pem -keyout key.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    succeed(folder.command("openssl").args(words.split(' ')));
    let server = Served::start(bloom, "--dir filters --tls-cert cert.pem --tls-key key.pem");
    let filter = |password| {
        format!(
            "rediss://:{password}@{}?ca=cert.pem&filter=f",
            server.address
        )
    };
    write_users(&folder, "users", 0..10);

    folder.bloom(&format!("build {} users", filter("hunter2")));
    assert_eq!(
        folder.bloom(&format!("check {} users -c", filter("reader2"))),
        "10\n"
    );
    for (password, cause) in [("reader2", "NOPERM"), ("hunter3", "not accepted")] {
        let error = folder.bloom_error(&format!("add {} users", filter(password)));
        assert!(
            error.contains(cause) && !error.contains(password),
            "{error}"
        );
    }
}
