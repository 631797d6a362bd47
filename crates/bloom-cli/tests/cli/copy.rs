use bloom_core::BloomFilter;
use bloom_xxhash::Xxh3;

use crate::shell::{Shell, users};

#[test]
fn copies_a_file_and_replaces_only_by_force() {
    let shell = Shell::new();
    shell.ok("build a --grow", &users(0..100));
    shell.ok("build b", "bob");
    shell.fails("copy a b", "", "--force");
    shell.fails("copy missing b --force", "", "missing");
    shell.ok("check b -k bob", "");
    shell.ok("copy a b --force", "");
    assert_eq!(shell.read("b"), shell.read("a"));
}

#[test]
fn a_full_filter_can_be_backed_up() {
    let shell = Shell::new();
    let mut full = BloomFilter::new(100, 0.01, Xxh3::default()).unwrap();
    full.extend(users(0..500).lines());
    full.save(shell.path("full")).unwrap();
    shell.ok("copy full backup", "");
    assert_eq!(shell.read("backup"), shell.read("full"));
}

#[test]
fn an_address_without_its_scheme_is_not_taken_for_a_new_file() {
    let shell = Shell::new();
    shell.ok("build list", "alice");
    shell.fails("copy list 127.0.0.1:6379 --force", "", "redis://");
    assert_eq!(shell.file_count(), 1);
    shell.ok("copy list list-12:30", "");
    shell.ok("copy list ./list:2027", "");
}
