//! Files that only the library or the server makes.

use std::time::Duration;

use bloom_core::file::LogOwner;
use bloom_core::{BloomFilter, CountingFilter, WindowFilter};
use bloom_xxhash::Xxh3;

use crate::shell::{Shell, users};

const DAY: Duration = Duration::from_secs(86_400);

#[test]
fn counting_and_window_filters_are_read_and_added_to() {
    let shell = Shell::new();
    let counting = CountingFilter::new(100, 1e-6, Xxh3::default()).unwrap();
    counting.save(shell.path("counting")).unwrap();
    let window = WindowFilter::new(100, 1e-6, DAY, Xxh3::default()).unwrap();
    window.save(shell.path("window")).unwrap();

    for kind in ["counting", "window"] {
        shell.ok(&format!("add {kind} -k a"), "");
        shell.fails(&format!("add {kind}"), &users(0..1000), "full");
        assert_eq!(shell.ok(&format!("check {kind}"), "a\nb\n"), "a\n");
        shell.ok(&format!("verify {kind}"), "");
        assert_eq!(shell.info(kind)["kind"], kind);
        shell.fails(&format!("build f --like {kind}"), "", kind);
    }
    assert_eq!(shell.info("window")["window_seconds"], 86_400.0);
    shell.fails("merge f window window", "", "do not merge");
}

#[test]
fn counting_filters_merge_with_their_counts() {
    let shell = Shell::new();
    let mut filter = CountingFilter::new(100, 1e-6, Xxh3::default()).unwrap();
    filter.insert("a");
    filter.save(shell.path("once")).unwrap();
    shell.ok("merge twice once once", "");
    let mut twice = CountingFilter::load(shell.path("twice"), Xxh3::default()).unwrap();
    assert_eq!([(); 3].map(|()| twice.remove("a")), [true, true, false]);
}

#[test]
fn a_file_with_a_log_is_neither_read_nor_replaced() {
    let shell = Shell::new();
    let filter = BloomFilter::new(100, 0.01, Xxh3::default()).unwrap();
    filter.save(shell.path("other")).unwrap();
    LogOwner::acquire(shell.path("f"))
        .unwrap()
        .save(&filter, Some(1))
        .unwrap();
    let before = shell.read("f");
    for arguments in [
        "check f",
        "info f",
        "verify f",
        "add f",
        "build f --force",
        "dedup --state f",
        "merge g f",
        "merge f other --force",
    ] {
        shell.fails(arguments, "a\n", "a log belongs");
    }
    assert_eq!(shell.read("f"), before);
}
