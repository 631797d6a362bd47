use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use bloom_thrift::{ClientError, Refusal};

use crate::process::{BLOOM, Folder, Served};

#[test]
fn keys_pass_between_the_service_and_the_other_commands() {
    let folder = Folder::new();
    folder.bloom("build f --capacity 1000 --rate 1e-6 --ignore-case");
    folder.bloom("add f -k Straße");
    for signal in ["TERM", "INT", "HUP"] {
        let server = folder.serve("f");
        let mut client = server.client();
        assert_eq!(client.add_many(&["STRASSE", signal]), Ok(vec![false, true]));
        server.stop(signal, 0);
    }
    assert_eq!(
        folder.bloom("check f -k term -k int -k hup -k kill"),
        "term\nint\nhup\n"
    );
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn other_commands_refuse_the_filter_until_its_server_has_stopped_cleanly() {
    let folder = Folder::new();
    folder.bloom("build other --capacity 10");
    let assert_refused = || {
        for words in [
            "check f -k alice",
            "add f -k bob",
            "build f --capacity 10 --force",
            "merge f other other --force",
            "merge out f other",
            "dedup --state f",
        ] {
            assert!(folder.bloom_error(words).contains("bloom serve"), "{words}");
        }
    };
    let server = folder.serve("f --create");
    assert_eq!(server.client().add("alice"), Ok(true));
    assert_refused();
    assert!(
        folder
            .bloom_error("serve f --listen 127.0.0.1:0")
            .contains("another server")
    );
    drop(server);
    assert_refused();

    folder.serve("f").stop("TERM", 0);
    assert_eq!(folder.bloom("check f -k alice"), "alice\n");
}

#[test]
fn a_copy_is_served_with_its_log_and_only_salvaged_without() {
    let folder = Folder::new();
    let server = folder.serve("f --create");
    server.client().add("alice").unwrap();
    for (from, to) in [("f", "whole"), ("f.wal", "whole.wal"), ("f", "bare")] {
        fs::copy(folder.path(from), folder.path(to)).unwrap();
    }
    assert_eq!(folder.serve("whole").client().contains("alice"), Ok(true));
    let error = folder.bloom_error("serve bare --listen 127.0.0.1:0");
    assert!(
        error.contains("bare.wal") && error.contains("--salvage"),
        "{error}"
    );
    assert!(
        folder
            .serve("bare --salvage")
            .stop("TERM", 0)
            .contains("missing")
    );
}

#[test]
fn a_refused_address_leaves_no_file() {
    let folder = Folder::new();
    let server = folder.serve("f --create");
    // The port is this test's own and is taken, so not even a broken guard could listen on it.
    let serve_on = |host| {
        folder.bloom_error(&format!(
            "serve g --create --listen {host}:{}",
            server.port()
        ))
    };
    assert!(serve_on("0.0.0.0").contains("--allow-remote"));
    assert!(serve_on("127.0.0.1").contains("cannot listen on 127.0.0.1"));
    assert!(!folder.path("g").exists());
}

#[test]
fn a_thousand_connections_are_served_under_a_low_soft_file_limit() {
    rlimit::increase_nofile_limit(4096).unwrap();
    let folder = Folder::new();
    let mut shell = folder.command("sh");
    shell.args(["-c", r#"ulimit -S -n 256 && exec "$0" "$@""#, BLOOM]);
    let server = Served::start(shell, "f --create --max-connections 1000");
    let mut clients = Vec::from_iter((0..1000).map(|_| server.client()));
    assert_eq!(clients[999].add("alice"), Ok(true));
    assert!(
        clients
            .iter_mut()
            .all(|client| client.contains("alice").unwrap())
    );
    let refusal = server.client().contains("alice").unwrap_err().to_string();
    assert!(refusal.contains("limit of 1000 connections"), "{refusal}");
    server.stop("TERM", 0);
}

#[test]
fn diagnostics_hold_no_keys() {
    let folder = Folder::new();
    folder.bloom("build f --capacity 1");
    let server = folder.serve("f");
    let keys = Vec::from_iter((0..1000).map(|number| format!("hunter{number}")));
    let full = server.client().add_many(&keys).unwrap_err();
    let long = server.client().add("hunter".repeat(100_000)).unwrap_err();
    let mut stranger = TcpStream::connect(server.address).unwrap();
    stranger.write_all(b"hunter2 hunter2\n").unwrap();
    assert_eq!(stranger.read(&mut [0]).unwrap(), 0);

    let said = format!("{full} {long} {}", server.stop("TERM", 0));
    assert!(
        said.contains("neither the binary nor") && !said.contains("hunter"),
        "{said}"
    );
}

/// This also shows that the real log is synced before each reply.
#[test]
#[ignore = "needs strace"]
fn a_failed_sync_stops_adds_and_loses_nothing() {
    let folder = Folder::new();
    let mut strace = folder.command("strace");
    strace.args("-D -f -o trace -e inject=fdatasync:error=EIO:when=2+ -P".split(' '));
    // The second path makes every repair fail too.
    strace.arg(folder.path("f.wal")).arg("-P");
    strace.arg(folder.path("f.wal-draft")).arg(BLOOM);
    let server = Served::start(strace, "f --create --metrics 127.0.0.1:0");
    let mut client = server.client();
    assert_eq!(client.add("alice"), Ok(true));
    for key in ["bob", "bob", "carol", "alice"] {
        let refusal = client.add(key).unwrap_err();
        assert!(matches!(
            refusal,
            ClientError::Refused(Refusal::Unavailable(_))
        ));
    }
    assert_eq!(
        client.contains_many(&["alice", "bob"]),
        Ok(vec![true, false])
    );
    assert!(server.get("/health").starts_with("HTTP/1.1 503"));
    assert!(server.stop("TERM", 2).contains("Input/output error"));
    assert_eq!(
        folder.serve("f").client().add_many(&["alice", "carol"]),
        Ok(vec![false, true])
    );
}

#[test]
fn a_missing_file_is_made_only_on_request() {
    let folder = Folder::new();
    assert!(
        folder
            .bloom_error("serve leakd.bloom --listen 127.0.0.1:0")
            .contains("--create")
    );
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_under_nohup_outlives_a_hangup() {
    let folder = Folder::new();
    let mut nohup = folder.command("nohup");
    nohup.arg(BLOOM).stdout(std::process::Stdio::null());
    let server = Served::start(nohup, "f --create");
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let ignored = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))
        .unwrap();
    assert_eq!(
        u64::from_str_radix(ignored.trim(), 16).unwrap() >> (libc::SIGHUP - 1) & 1,
        1
    );
    server.signal("HUP");
    assert_eq!(server.client().add("alice"), Ok(true));
}

#[test]
#[ignore = "needs strace"]
fn a_folder_that_cannot_be_synced_is_served() {
    let folder = Folder::new();
    let mut strace = folder.command("strace");
    strace.args("-D -f -o trace -e trace=fsync -e inject=fsync:error=EINVAL -P".split(' '));
    strace
        .arg(folder.path("").canonicalize().unwrap())
        .arg(BLOOM);
    let server = Served::start(strace, "f --create");
    assert_eq!(server.client().add("alice"), Ok(true));
    server.stop("TERM", 0);
    assert!(
        fs::read_to_string(folder.path("trace"))
            .unwrap()
            .contains("INJECTED")
    );
    assert_eq!(folder.bloom("check f -k alice"), "alice\n");
}
