use bloom_core::{BloomFilter, Config, ScalableFilter};
use bloom_xxhash::Xxh3;

use crate::shell::{Shell, needed_capacity, send_last, users};

fn load(shell: &Shell) -> BloomFilter<Xxh3> {
    BloomFilter::load(shell.path("f"), Xxh3::default()).unwrap()
}

#[test]
fn a_pipe_gives_the_filter_that_the_library_would_make() {
    let (shell, keys) = (Shell::new(), users(0..20_000));
    let mut child = shell.command("build f").spawn().unwrap();
    send_last(&mut child, &keys);
    assert!(child.wait().unwrap().success());

    let config = Config::new(21_000, 0.01).trim().canonical();
    let mut expected = BloomFilter::with_config(config, Xxh3::default()).unwrap();
    expected.extend(keys.lines());
    assert_eq!(load(&shell), expected);
    assert_eq!(shell.file_count(), 1);
}

#[test]
fn key_rules_are_stored() {
    let shell = Shell::new();
    shell.ok(
        "build f --integers --ignore-case --rate 1e-9",
        "42\n Straße \n",
    );
    assert!(load(&shell).contains(&42u64) && load(&shell).contains("STRASSE"));
    shell.fails(
        "add f",
        "7\n8.0\n",
        "standard input, line 2: the key is a number",
    );

    shell.ok("build f --force --no-trim --rate 1e-9", " a \n42\n");
    let filter = load(&shell);
    assert!(filter.contains(" a ") && !filter.contains("a") && filter.contains(&42u64));
    assert_eq!(shell.ok("check f", "a\n a \r\n"), " a \r\n");
}

#[test]
fn several_inputs_and_a_column_give_the_same_bits_as_one_list() {
    let shell = Shell::new();
    shell.write("a.csv", "Export\r\nid;Email\r\n1;\"a\"\r\n");
    shell.ok("build list", "a\nb\n");
    shell.ok("build table a.csv - --column email", "email,id\nb,2");
    let load = |name| BloomFilter::load(shell.path(name), Xxh3::default()).unwrap();
    assert_eq!(load("table"), load("list"));
}

#[test]
fn nothing_is_overwritten_without_force_nor_an_input_with_it() {
    let shell = Shell::new();
    shell.ok("build f", "a\n");
    let before = shell.read("f");
    shell.fails("build f", "a\n", "--force");
    shell.fails("build f ./f --force", "", "also the output");
    shell.fails("build f --force", "a\n\0\n", "line 2");
    assert_eq!(shell.read("f"), before);
}

#[test]
fn force_replaces_a_filter_or_an_empty_file_but_never_a_list() {
    let shell = Shell::new();
    shell.write("a.txt", "a\n");
    shell.write("empty", "");
    shell.ok("build --force empty a.txt", "");
    shell.write("cut", &shell.read("empty")[..40]);
    shell.ok("build --force cut a.txt", "");
    for arguments in [
        "build --force a.txt -",
        "merge --force a.txt cut",
        "copy --force cut a.txt",
    ] {
        shell.fails(arguments, "b\n", "a.txt is not a filter");
    }
    assert_eq!(shell.read("a.txt"), b"a\n");
}

#[test]
fn an_empty_input_needs_a_capacity_or_growth() {
    let shell = Shell::new();
    shell.fails("build f", "\n \n", "the input is empty");
    shell.ok("build f --capacity 1.5k", "");
    assert_eq!(shell.info("f")["capacity"], 1500);
    shell.ok("build g --grow", "");
    shell.ok("add g", &users(0..50_000));
    let grown = ScalableFilter::load(shell.path("g"), Xxh3::default()).unwrap();
    assert!(grown.stage_count() > 1 && users(0..50_000).lines().all(|key| grown.contains(key)));
}

#[test]
fn a_full_filter_is_refused_with_a_capacity_that_is_enough() {
    let shell = Shell::new();
    for (capacity, distinct, repeats) in [(1, 200, 1), (1000, 100_000, 1), (1000, 2000, 10)] {
        let keys = users(0..distinct).repeat(repeats);
        let message = shell.fails(&format!("build f --capacity {capacity}"), &keys, "full");
        assert!(!shell.path("f").exists());
        let needed = needed_capacity(&message);
        assert!(needed < u64::from(distinct) * 5 / 4, "{message}");
        shell.ok(&format!("build g --force --capacity {needed}"), &keys);
    }
    shell.ok("build f --capacity 100", &users(0..100).repeat(50));
}

#[test]
fn bad_settings_are_named_and_leave_no_file() {
    let shell = Shell::new();
    for (arguments, message) in [
        ("--hash additive", "because"),
        ("--hash sha1", "unknown hash strategy"),
        ("--rate 1", "above 0 and below 1"),
        ("--rate -1", "above 0 and below 1"),
        ("--capacity 500M --rate 1e-12", "floor"),
        ("--like other --rate 2%", "cannot be used with"),
        ("--like other", "other: "),
        ("--column email", "no column is named"),
        ("- missing.txt", "missing.txt: "),
    ] {
        shell.fails(&format!("build f {arguments}"), "a\n", message);
    }
    assert_eq!(shell.file_count(), 0);
}

#[test]
fn the_size_follows_the_distinct_keys() {
    let shell = Shell::new();
    for settings in ["--force", "--force --grow", "--force --static"] {
        shell.ok(&format!("build once {settings}"), &users(0..10));
        shell.ok(
            &format!("build often {settings}"),
            &users(0..10).repeat(20_000),
        );
        assert_eq!(shell.read("often"), shell.read("once"));
    }
}

#[test]
fn a_memory_limit_changes_no_byte() {
    let shell = Shell::new();
    shell.write("list", users(0..600_000));
    shell.ok("build free list --static", "");
    shell.ok("build limited list --static --memory 4MiB", "");
    assert!(shell.read("limited") == shell.read("free"));
    shell.fails("build f list --memory lots", "", "expected a size");
    #[cfg(unix)]
    {
        let mut command = shell.command("build f list --memory 4MiB");
        let output = command.env("TMPDIR", "missing").output().unwrap();
        crate::shell::assert_failed(&output, "temporary");
    }
}
