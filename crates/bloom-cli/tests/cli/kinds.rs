//! Each kind of filter, and files that only the library or the server makes.

use std::time::Duration;

use bloom_core::file::LogOwner;
use bloom_core::{BloomFilter, CountingFilter, HashStrategy, WindowFilter};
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
        shell.ok(&format!("build f --force --like {kind}"), "");
        assert_eq!(shell.info("f")["kind"], kind);
    }
    assert_eq!(shell.info("window")["window_seconds"], 86_400.0);
    shell.fails("merge g window window", "", "do not merge");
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

#[test]
fn build_makes_a_window_filter_that_forgets() {
    let shell = Shell::new();
    shell.ok("build day --window 24h --capacity 100", "a\n");
    shell.ok("add day -k b", "");
    assert_eq!(shell.ok("check day", "a\nb\nc\n"), "a\nb\n");
    assert_eq!(shell.info("day")["window_seconds"], 86_400.0);
    shell.ok("build instant --window 1ms", "a\n");
    std::thread::sleep(Duration::from_millis(2));
    assert_eq!(shell.answer("check instant -k a", "").0, 1);
}

#[test]
fn check_asks_for_each_type_of_key_that_a_program_inserted() {
    let shell = Shell::new();
    let mut filter = BloomFilter::new(100, 1e-9, Xxh3::default()).unwrap();
    filter.insert_many(&[8, -3]);
    filter.save(shell.path("f")).unwrap();
    let lines = "8\n9\n -3\nten\n";
    assert_eq!(shell.ok("check f", lines), "8\n -3\n");
    shell.fails("check f -k 8.0", "", "plain integer");
    shell.ok("add f -k ten -k 9", "");
    assert_eq!(shell.ok("check f", lines), lines);
}

#[test]
fn check_warns_of_a_full_filter_but_not_of_repeats() {
    let shell = Shell::new();
    let mut filter = BloomFilter::new(1000, 0.01, Xxh3::default()).unwrap();
    filter.extend(users(0..500).repeat(10).lines());
    filter.save(shell.path("f")).unwrap();
    shell.ok("check f -k user_1", "");
    filter.extend(users(0..5000).lines());
    filter.save(shell.path("f")).unwrap();
    let [printed, warning] = shell.noted("check f -k user_1", "");
    assert!(
        printed == "user_1\n" && warning.contains("f is over its capacity"),
        "{warning}"
    );
}

#[test]
fn a_file_with_an_unknown_strategy_is_described_and_verified() {
    struct Own;

    impl HashStrategy for Own {
        fn name(&self) -> &str {
            "own"
        }

        fn hash(&self, key: &[u8]) -> u64 {
            key.len() as u64
        }
    }

    let shell = Shell::new();
    let mut filter = BloomFilter::new(100, 0.01, Own).unwrap();
    filter.insert("a");
    filter.save(shell.path("f")).unwrap();
    let info = shell.info("f");
    assert!(info["strategy"] == "own" && info["set_bit_count"] == filter.stats().set_bit_count);
    assert_eq!(shell.ok("verify f", ""), "f: OK\n");
    shell.fails("check f -k a", "", "unknown hash strategy");
}

#[test]
fn a_static_filter_is_read_but_never_changed() {
    let (shell, keys) = (Shell::new(), users(0..300_000));
    shell.ok("build f --static --rate 1e-9 --ignore-case", &keys);
    assert!(shell.ok("check f", &users(0..310_000)) == keys);
    shell.ok("check f -k USER_7", "");
    shell.ok("verify f", "");
    let info = shell.info("f");
    assert!(info["kind"] == "static" && info["item_count"] == 300_000);
    let plan = shell.ok("plan --static --capacity 300k --rate 1e-9 --json", "");
    let [planned, made] =
        [plan.parse().unwrap(), info].map(|facts| facts["byte_count"].as_u64().unwrap());
    assert!(planned.abs_diff(made) < made / 100, "{planned} {made}");

    shell.ok("build g --like f", "a\n");
    assert_eq!(shell.ok("check g", "A\nb\n"), "A\n");
    let before = shell.read("g");
    for arguments in ["add g", "merge g g f --force", "dedup --state g"] {
        shell.fails(arguments, "b\n", "a static filter");
    }
    assert_eq!(shell.read("g"), before);
}
