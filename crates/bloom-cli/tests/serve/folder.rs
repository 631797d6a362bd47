//! `bloom serve --dir`.

use std::time::Duration;
use std::{fs, thread};

use redis::{Connection, FromRedisValue, RedisResult, cmd};

use crate::process::{BLOOM, Folder, Served};

fn call<T: FromRedisValue>(server: &mut Connection, line: &str) -> RedisResult<T> {
    let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
    cmd(name)
        .arg(Vec::from_iter(arguments.split_whitespace()))
        .query(server)
}

#[test]
fn filters_of_every_kind_pass_between_the_folder_and_the_other_commands() {
    let folder = Folder::new();
    fs::create_dir(folder.path("d")).unwrap();
    fs::write(folder.path("keys"), "Alice\n").unwrap();
    let kinds = [("plain", ""), ("grow", " --grow")];
    for (name, option) in kinds {
        folder.bloom(&format!(
            "build d/{name}.bloom keys --capacity 100 --ignore-case{option}"
        ));
    }
    let server = folder.serve("--dir d");
    for (name, _) in kinds {
        assert_eq!(
            call(&mut server.redis(), &format!("BF.MADD {name} ALICE Bob")),
            Ok([false, true])
        );
    }
    call::<()>(&mut server.redis(), "SAVE").unwrap();
    let error = folder.bloom_error("check d/plain.bloom -k bob");
    assert!(error.contains("being served"), "{error}");
    assert!(
        folder
            .bloom_error("serve --dir d --listen 127.0.0.1:0")
            .contains("another server")
    );

    assert_eq!(call(&mut server.redis(), "BF.ADD grow Carol"), Ok(true));
    server.stop("HUP", 0);
    assert_eq!(folder.bloom("check d/grow.bloom -k carol"), "carol\n");
    assert_eq!(folder.bloom("check d/plain.bloom -k bob -k carol"), "bob\n");
}

#[test]
fn an_address_off_loopback_needs_a_password_and_a_refusal_makes_nothing() {
    let folder = Folder::new();
    let server = folder.serve("--dir d");
    // The port is this test's own and is taken, so not even a broken guard could listen on it.
    let wide = format!("0.0.0.0:{}", server.port());
    let error = folder.bloom_error(&format!("serve --dir e --allow-remote --listen {wide}"));
    assert!(error.contains("BLOOM_PASSWORD"), "{error}");
    let error = folder.bloom_error(&format!(
        "serve --dir e --listen 127.0.0.1:0 --metrics {wide}"
    ));
    assert!(error.contains("--allow-remote"), "{error}");
    let error =
        folder.bloom_error("serve --dir e --listen 127.0.0.1:0 --tls-cert no.pem --tls-key no.pem");
    assert!(error.contains("no.pem"), "{error}");
    assert!(!folder.path("e").exists());
}

#[test]
fn memory_is_limited_by_default_and_by_the_option() {
    let folder = Folder::new();
    let limit_of = |options| {
        let info: redis::InfoDict =
            call(&mut folder.serve(options).redis(), "INFO memory").unwrap();
        info.get::<u64>("maxmemory").unwrap()
    };
    assert!((1 << 20..1 << 45).contains(&limit_of("--dir d")));
    assert_eq!(limit_of("--dir d --max-memory 1.5MB"), 1_500_000);
}

#[test]
fn a_capacity_may_pass_two_to_the_thirty() {
    let folder = Folder::new();
    let server = folder.serve("--dir d --max-memory 2GB");
    call::<()>(
        &mut server.redis(),
        "BF.RESERVE f 0.1 1100000000 NONSCALING",
    )
    .unwrap();
    assert_eq!(call(&mut server.redis(), "BF.ADD f alice"), Ok(true));
    drop(server);
    let server = folder.serve("--dir d");
    assert_eq!(
        call(&mut server.redis(), "BF.INFO f CAPACITY"),
        Ok([1_100_000_000u64])
    );
    assert_eq!(call(&mut server.redis(), "BF.EXISTS f alice"), Ok(true));
}

#[test]
fn metrics_count_calls_and_show_each_filters_fill() {
    let folder = Folder::new();
    let server = folder.serve("--dir d --metrics 127.0.0.1:0");
    cmd("BF.MADD")
        .arg(("a\"\n", 1, 2))
        .exec(&mut server.redis())
        .unwrap();
    assert!(
        server.get("/health").starts_with("HTTP/1.1 200")
            && server.get("/").starts_with("HTTP/1.1 404")
    );
    let page = server.get("/metrics");
    for line in [
        "bloom_calls_total{call=\"bf.madd\"} 1",
        "bloom_call_seconds_bucket{call=\"bf.madd\",le=\"+Inf\"} 1",
        "bloom_filter_fill{filter=\"a%22%0A\"} 0.02",
    ] {
        assert!(
            page.lines().any(|found| found == line),
            "{line} is not in {page}"
        );
    }
    server.stop("TERM", 0);

    let server = folder.serve("f --create --metrics 127.0.0.1:0");
    server.client().add("alice").unwrap();
    assert!(
        server
            .get("/metrics")
            .contains("bloom_calls_total{call=\"add\"} 1\n")
    );
}

#[test]
#[ignore = "slow"]
#[cfg(target_os = "linux")]
fn a_hundred_thousand_filters_need_no_thread_or_file_each() {
    let folder = Folder::new();
    let each = |verb| {
        let mut pipeline = redis::pipe();
        (0..100_000).for_each(|name| _ = pipeline.cmd(verb).arg((name, name)));
        pipeline
    };
    let server = folder.serve("--dir d");
    each("BF.ADD").exec(&mut server.redis()).unwrap();
    for held in ["fd", "task"] {
        assert!(
            fs::read_dir(format!("/proc/{}/{held}", server.pid()))
                .unwrap()
                .count()
                < 20
        );
    }
    drop(server);
    let server = folder.serve("--dir d");
    let found: Vec<bool> = each("BF.EXISTS").query(&mut server.redis()).unwrap();
    assert!(found == [true; 100_000]);

    // Some disks take minutes to delete so many files. These few are still synced as one.
    cmd("DEL")
        .arg(Vec::from_iter(500..100_000))
        .exec(&mut server.redis())
        .unwrap();
    server.stop("TERM", 0);
    assert_eq!(
        call(&mut folder.serve("--dir d").redis(), "DBSIZE"),
        Ok(500)
    );
}

/// The failure also shows that the real log is synced before each reply.
#[test]
#[ignore = "needs strace"]
fn a_pipeline_over_many_filters_shares_one_sync_and_a_failed_sync_is_repaired() {
    let folder = Folder::new();
    let mut strace = folder.command("strace");
    strace.args("-D -f -o trace -e inject=fdatasync:error=EIO:when=2 -P".split(' '));
    strace
        .arg(folder.path("d/.bloom-store/changes.wal"))
        .arg(BLOOM);
    let server = Served::start(strace, "--dir d");
    let (mut client, mut pipeline) = (server.redis(), redis::pipe());
    for name in 0..50 {
        pipeline
            .cmd("BF.ADD")
            .arg((name, "a"))
            .cmd("BF.EXISTS")
            .arg((name, "a"));
    }
    assert_eq!(pipeline.query(&mut client), Ok(vec![true; 100]));

    let refusal = call::<()>(&mut client, "BF.ADD 0 b").unwrap_err();
    assert_eq!(refusal.code(), Some("MISCONF"));
    assert_eq!(call(&mut client, "BF.MEXISTS 0 a b"), Ok([true, false]));
    // The server would also repair itself unasked, a second later.
    call::<()>(&mut client, "SAVE").unwrap();
    assert_eq!(call(&mut client, "BF.ADD 0 c"), Ok(true));
    drop(server);

    let server = folder.serve("--dir d");
    assert_eq!(call(&mut server.redis(), "DBSIZE"), Ok(50));
    assert_eq!(
        call(&mut server.redis(), "BF.MEXISTS 0 a b c"),
        Ok([true, false, true])
    );
}

#[test]
#[ignore = "needs strace"]
fn a_server_that_starts_on_a_full_disk_answers_lookups_and_later_recovers_unasked() {
    let folder = Folder::new();
    call::<()>(&mut folder.serve("--dir d").redis(), "BF.ADD f a").unwrap();
    // Each thread's first try at a new log fails: the start's, and then the first repair's.
    let mut strace = folder.command("strace");
    strace.args("-D -f -o trace -e inject=write:error=ENOSPC:when=1 -P".split(' '));
    strace
        .arg(folder.path("d/.bloom-store/changes.wal-draft"))
        .arg(BLOOM);
    let server = Served::start(strace, "--dir d");
    let mut client = server.redis();
    assert_eq!(call(&mut client, "BF.EXISTS f a"), Ok(true));
    while let Err(refusal) = call::<()>(&mut client, "BF.ADD f b") {
        assert_eq!(refusal.code(), Some("MISCONF"));
        thread::sleep(Duration::from_millis(50));
    }
    assert!(server.stop("TERM", 0).contains("No space left"));
    assert_eq!(folder.bloom("check d/f.bloom -c -k a -k b"), "2\n");
}

/// A kill at a random time seldom falls between the steps that put a checkpoint's files in place.
#[test]
#[ignore = "needs strace"]
fn a_checkpoint_that_fails_at_any_step_of_replacing_files_loses_nothing() {
    for (calls, path) in [
        ("/^rename", ".bloom-store/manifest-draft"),
        ("/^rename", ".bloom-store/changes.wal-next"),
        ("/^unlink", "a.bloom"),
        ("/^unlink", "c.bloom"),
        ("/^unlink", "e.bloom"),
    ] {
        let folder = Folder::new();
        let server = folder.serve("--dir d");
        for name in ["a", "b", "c", "d", "e"] {
            call::<()>(&mut server.redis(), &format!("BF.ADD {name} {name}")).unwrap();
        }
        call::<()>(&mut server.redis(), "SAVE").unwrap();
        drop(server);

        let mut strace = folder.command("strace");
        strace.args([
            "-D",
            "-f",
            "-o",
            "trace",
            "-e",
            &format!("inject={calls}:error=EIO"),
            "-P",
        ]);
        strace.arg(folder.path("d").join(path)).arg(BLOOM);
        let server = Served::start(strace, "--dir d");
        for line in ["RENAME b t", "RENAME d b", "RENAME t d", "DEL a c e"] {
            call::<()>(&mut server.redis(), line).unwrap();
        }
        assert!(call::<()>(&mut server.redis(), "SAVE").is_err(), "{path}");
        drop(server);

        let server = folder.serve("--dir d");
        assert_eq!(
            call(&mut server.redis(), "BF.MEXISTS b b d"),
            Ok([false, true])
        );
        assert_eq!(
            call(&mut server.redis(), "BF.MEXISTS d b d"),
            Ok([true, false])
        );
        assert_eq!(call(&mut server.redis(), "DBSIZE"), Ok(2));
    }
}
