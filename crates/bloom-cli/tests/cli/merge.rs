use bloom_core::{BloomFilter, Config, Layout};
use bloom_xxhash::Xxh3;

use crate::shell::{Shell, needed_capacity, users};

#[test]
fn shards_merge_into_the_filter_of_one_build() {
    let shell = Shell::new();
    let settings = "--capacity 2k --rate 0.1% --hash murmur3 --seed 7 --ignore-case";
    shell.ok(&format!("build whole {settings}"), &users(0..2000));
    shell.ok("build a --like whole", &users(0..500));
    shell.ok("build b --like whole", &users(500..2000));
    shell.ok("merge all a b", "");
    assert_eq!(shell.read("all"), shell.read("whole"));

    shell.fails("merge a a b", "", "--force");
    shell.ok("merge a a b --force", "");
    assert_eq!(shell.read("a"), shell.read("whole"));
}

#[test]
fn what_cannot_merge_is_named_and_nothing_is_saved() {
    let shell = Shell::new();
    shell.ok("build a --capacity 1000", &users(0..1000));
    for (settings, message) in [
        (
            "--capacity 1000 --seed 1",
            "a with b: the filters differ in seed",
        ),
        ("--capacity 1000 --no-trim", "differ in trim"),
        ("--capacity 5000", "differ in"),
        ("--grow", "differ in kind"),
    ] {
        shell.ok(&format!("build b --force {settings}"), "");
        shell.fails("merge all a b", "", message);
    }
    shell.ok("add b", &users(0..50_000));
    shell.fails("merge all b b", "", "cannot merge b with b");
    shell.ok("build b --force --like a", &users(1000..2000));
    assert_eq!(
        needed_capacity(&shell.fails("merge all a b", "", "full")),
        2000
    );
    assert_eq!(shell.file_count(), 2);
}

#[test]
fn a_filter_in_an_older_layout_merges_with_one_built_like_it() {
    let shell = Shell::new();
    let config = Config::new(100_000, 0.01).layout(Layout::Lines).trim();
    let old = BloomFilter::with_config(config, Xxh3::default()).unwrap();
    old.save(shell.path("old")).unwrap();
    shell.ok("build new --capacity 100k", "a\n");
    shell.fails("merge all old new", "", "`bloom build --like old`");
    shell.ok("build new --force --like old", "a\n");
    shell.ok("merge all old new", "");
    shell.ok("check all -k a", "");
}
