use std::fs::File;

use crate::shell::{Shell, assert_failed, exchange, send_last, users};

fn with_filter() -> Shell {
    let shell = Shell::new();
    shell.ok("build f --rate 1e-9", "a\nb\n");
    shell
}

#[test]
fn it_acts_like_grep() {
    let shell = with_filter();
    for (arguments, code, stdout) in [
        ("check f", 0, " b \r\na\n"),
        ("check f -v", 0, "x\n"),
        ("check f -c", 0, "2\n"),
        ("check f -cv", 0, "1\n"),
        ("check f -q", 0, ""),
        ("check f -k x -k a", 0, "a\n"),
        ("check f -k x", 1, ""),
        ("check f -k x -c", 1, "0\n"),
        ("check f -k a -qv", 1, ""),
    ] {
        assert_eq!(
            shell.answer(arguments, " b \r\nx\n\na"),
            (code, stdout.into()),
            "{arguments}"
        );
    }
    shell.fails("check missing -k a", "", "missing: ");
}

#[test]
fn it_prints_whole_rows_of_a_table() {
    let (shell, table) = (with_filter(), "n,key\n\"1\n1\",a\n2,x\n");
    assert_eq!(shell.ok("check f --column key", table), "\"1\n1\",a\n");
    assert_eq!(
        shell.ok("check f --column key --header -v", table),
        "n,key\n2,x\n"
    );
}

#[test]
fn large_filters_of_both_kinds_lose_no_key_and_give_no_answer_from_damage() {
    let (shell, keys) = (Shell::new(), users(0..30_000));
    for settings in ["--capacity 2M", "--capacity 1M --grow"] {
        shell.ok(&format!("build f --force {settings}"), &keys);
        assert!(shell.ok("check f", &keys) == keys);
        let mut bytes = shell.read("f");
        bytes[500_000] ^= 1;
        shell.write("f", bytes);
        shell.fails("check f", &keys, "damaged");
    }
}

#[test]
fn a_live_pipeline_is_answered_at_once() {
    let shell = with_filter();
    let mut child = shell.command("check f").spawn().unwrap();
    assert_eq!(exchange(&mut child, "a\n"), "a\n");
    assert_eq!(exchange(&mut child, "x\nb\nhalf a li"), "b\n");
    assert!(child.wait().unwrap().success());

    let mut quiet = shell.command("check f -q").spawn().unwrap();
    assert_eq!(exchange(&mut quiet, "a\n"), "");
    assert!(quiet.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let shell = with_filter();
    shell.write("many", "a\n".repeat(500_000));
    let output = shell.run_into_closed_pipe("check f many");
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_is_an_error() {
    assert_failed(
        &with_filter().run_into_full_disk("check f -k a"),
        "cannot write",
    );
}

#[test]
fn it_does_not_feed_on_its_own_output() {
    let shell = with_filter();
    shell.write("list", "a\n");
    let list = File::options()
        .append(true)
        .open(shell.path("list"))
        .unwrap();
    assert_failed(
        &shell.command("check f list").stdout(list).output().unwrap(),
        "also the output",
    );
}

#[test]
fn nothing_is_printed_into_a_filter() {
    let shell = with_filter();
    shell.ok("dedup --state s", "");
    shell.write("list", "a\n");
    for (arguments, filter) in [
        ("check f list", "f"),
        ("info f", "f"),
        ("dedup list --state s", "s"),
    ] {
        let before = shell.read(filter);
        let file = File::options()
            .append(true)
            .open(shell.path(filter))
            .unwrap();
        assert_failed(
            &shell.command(arguments).stdout(file).output().unwrap(),
            "also the output",
        );
        assert_eq!(shell.read(filter), before);
    }
}

#[test]
fn several_filters_are_asked_each_by_its_own_rules() {
    let shell = with_filter();
    shell.ok(
        "build g --rate 1e-9 --ignore-case --no-trim --hash murmur3",
        " C\n",
    );
    let lines = " a\nA\n c\nc\n";
    assert_eq!(shell.ok("check f --also g", lines), " a\n c\n");
    assert_eq!(shell.ok("check f --also g -v", lines), "A\nc\n");
}

#[test]
fn a_filter_that_is_overwritten_in_place_gives_its_old_answers_or_an_error() {
    let (shell, keys) = (Shell::new(), users(0..1000));
    shell.ok("build f --capacity 2M", &keys);
    shell.ok("build other --capacity 2M", "");
    let mut child = shell.command("check f").spawn().unwrap();
    assert_eq!(exchange(&mut child, "user_0\n"), "user_0\n");
    shell.write("f", shell.read("other"));
    send_last(&mut child, &keys);
    let output = child.wait_with_output().unwrap();
    assert!(output.stdout == keys.as_bytes() || output.status.code() == Some(2));
}
