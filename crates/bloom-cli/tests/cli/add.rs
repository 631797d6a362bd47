use std::io::{BufRead, BufReader};

use bloom_core::file::Lock;

use crate::shell::{Shell, needed_capacity, send_last, users};

#[test]
fn keys_come_from_arguments_and_named_inputs_or_else_standard_input() {
    let shell = Shell::new();
    shell.write("list", "c\n");
    shell.ok("build f --capacity 100", "");
    shell.ok("add f -k a -k -b list", "unread\n");
    shell.ok("add f -k d", "unread\n");
    shell.ok("add f", "e\n");
    assert_eq!(
        shell.ok("check f", "a\n-b\nc\nd\ne\nunread\n"),
        "a\n-b\nc\nd\ne\n"
    );
}

#[test]
fn a_failure_changes_nothing() {
    let shell = Shell::new();
    shell.ok("build f", &users(0..1000));
    let before = shell.read("f");
    let message = shell.fails("add f", &users(1000..3000), "full");
    assert_eq!(needed_capacity(&message), 3000);
    shell.fails("add f -k new -", "\0", "NUL");
    shell.fails("add missing -k a", "", "missing: ");
    assert_eq!((shell.read("f"), shell.file_count()), (before, 1));
}

#[test]
fn writers_at_once_all_get_their_keys_in() {
    let shell = Shell::new();
    shell.ok("build f --capacity 10k", "");
    let mut writers: Vec<_> = (0..8)
        .map(|_| shell.command("add f").spawn().unwrap())
        .collect();
    for (number, writer) in (0..).zip(&mut writers) {
        let keys = users(number * 100..(number + 1) * 100);
        send_last(writer, &keys);
    }
    for mut writer in writers {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(shell.ok("check f -c", &users(0..800)), "800\n");
}

#[test]
fn a_respelled_integer_is_refused_as_an_argument_too() {
    let shell = Shell::new();
    shell.ok("build ids --integers --capacity 10", "1234\n");
    shell.fails(
        "add ids -k 7 -k 42.0",
        "",
        "-k number 2: the key is a number",
    );
    shell.fails("check ids -k 1,234", "", "plain integer");
    assert_eq!(shell.info("ids")["item_count"], 1);
}

#[test]
fn a_script_is_told_what_it_waits_for() {
    let shell = Shell::new();
    shell.ok("build f --capacity 10", "");
    let lock = Lock::acquire(shell.path("f")).unwrap();
    let mut child = shell.command("add f -k a").spawn().unwrap();
    let message = BufReader::new(child.stderr.take().unwrap()).lines().next();
    assert!(
        message
            .unwrap()
            .unwrap()
            .contains("waiting for the lock on f")
    );
    drop(lock);
    assert!(child.wait().unwrap().success());
    shell.ok("check f -k a", "");
}
