//! What `dedup` remembers between runs.

use crate::shell::{Shell, assert_failed, users};
#[cfg(unix)]
use crate::shell::{exchange, signal, wait_until};

#[test]
fn a_state_grows_and_remembers() {
    let shell = Shell::new();
    assert!(shell.ok("dedup --state s", &users(0..90_000).repeat(2)) == users(0..90_000));
    assert!(shell.ok("dedup --state s", &users(0..250_000)) == users(90_000..250_000));
    let info = shell.info("s");
    assert_eq!(info["rate"], 1e-9);
    assert!(info["stage_count"].as_u64() > Some(1));
}

#[test]
fn a_state_that_cannot_keep_the_rate_is_refused() {
    let shell = Shell::new();
    shell.ok("build fixed", "a\n");
    shell.fails("dedup --state fixed", "a\n", "must grow");
    shell.ok("build rough --grow", "a\n");
    shell.fails("dedup --state rough", "a\n", "--rate 1%");
    assert_eq!(shell.ok("dedup --state rough --rate 1%", "a\nb\n"), "b\n");
    shell.fails(
        "dedup --state rough --rate 1e-6",
        "a\n",
        "made with a rate of 1%",
    );
}

#[test]
fn lines_that_were_not_written_are_not_recorded() {
    let (shell, lines) = (Shell::new(), users(0..100_000));
    shell.write("list", &lines);
    shell.ok("dedup --state s", "old\n");
    assert_failed(
        &shell.run_into_closed_pipe("dedup --state s list"),
        "s stays as it was",
    );
    #[cfg(target_os = "linux")]
    assert_failed(
        &shell.run_into_full_disk("dedup --state s list"),
        "cannot write",
    );
    shell.fails("dedup --state s list -", "\0", "NUL");
    assert!(shell.ok("dedup --state s list -", "old\n") == lines);
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_input_with_little_output_still_reports_a_failed_write() {
    let shell = Shell::new();
    shell.write("list", "the same line\n".repeat(100_000));
    shell.ok("build f -", "the same line\n");
    shell.write("one", "another line\n".repeat(100_000) + "the same line\n");
    for arguments in ["dedup list", "dedup list --state s", "check f one"] {
        assert_failed(&shell.run_into_full_disk(arguments), "cannot write");
    }
    assert!(!shell.path("s").exists());
}

#[test]
fn a_state_keeps_its_rules_and_its_window() {
    let shell = Shell::new();
    shell.ok("dedup --state s --ignore-case", "a\n");
    assert_eq!(shell.ok("dedup --state s", "A\nb\n"), "b\n");
    shell.fails("dedup --state s --trim", "", "made without --trim");
    shell.fails("dedup --state s --window 1h", "", "made without --window");
    shell.ok("dedup --state w --window 1h --capacity 1k", "a\n");
    assert_eq!(shell.ok("dedup --state w", "a\nb\n"), "b\n");
    shell.fails("dedup --state w --window 2h", "", "made with --window 1h");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_nobody_takes_is_not_recorded() {
    let shell = Shell::new();
    shell.write("list", users(0..500));
    shell.write("read-only", "");
    for output in [
        "| sleep 0.3",
        "| (head -c 10 >/dev/null)",
        ">&-",
        "1<read-only",
    ] {
        let line = format!("{{ $bloom dedup --state s list; echo $? >&2; }} {output}");
        let stderr = shell.script(&line).output().unwrap().stderr;
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            message.contains("s stays as it was") && message.contains("\n2\n"),
            "{message}"
        );
        assert!(!shell.path("s").exists());
    }
    let slow_reader = "$bloom dedup --state s list | (sleep 0.3; cat)";
    assert_eq!(
        shell.script(slow_reader).output().unwrap().stdout,
        shell.read("list")
    );
    assert_eq!(shell.ok("dedup --state s list", ""), "");
}

#[test]
#[cfg(unix)]
fn a_live_pipeline_is_remembered_however_it_ends() {
    use std::os::unix::process::ExitStatusExt;

    // Under `nohup` a child would inherit the order to ignore SIGHUP. It does not inherit a handler.
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Default::default()).unwrap();
    for (name, number) in [("TERM", 15), ("HUP", 1), ("KILL", 9)] {
        let shell = Shell::new();
        let mut child = shell.command("dedup --state s").spawn().unwrap();
        assert_eq!(exchange(&mut child, "a\n"), "a\n");
        let _still_open = child.stdin.take();
        wait_until(|| name != "KILL" || shell.path("s").exists());
        signal(&child, name);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(shell.ok("dedup --state s", "a\nb\n"), "b\n");
    }
}

#[test]
#[cfg(unix)]
fn an_ignored_hangup_stays_ignored() {
    use std::process::Stdio;

    let shell = Shell::new();
    let mut command = shell.script("trap '' HUP; exec $bloom dedup --state s");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(exchange(&mut child, "a\n"), "a\n");
    signal(&child, "HUP");
    assert_eq!(exchange(&mut child, "b\n"), "b\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_failed_run_with_an_output_file_can_be_repeated() {
    let shell = Shell::new();
    shell.write("list", "a\nb\na\n");
    shell.write("new", "yesterday\n");
    shell.fails("dedup --state s --output new list -", "\0", "NUL");
    assert_eq!(
        (shell.read("new"), shell.file_count()),
        (b"yesterday\n".into(), 2)
    );
    shell.fails("dedup --state s --output ./s list", "", "is a filter");
    assert_eq!(shell.ok("dedup --state s --output new list", ""), "");
    assert_eq!(
        (shell.read("new"), shell.file_count()),
        (b"a\nb\n".into(), 3)
    );
    assert_eq!(shell.ok("dedup --state s list", ""), "");

    shell.fails("dedup --output s list", "", "is a filter");
    shell.ok("dedup --exact --output list list", "");
    assert_eq!(shell.read("list"), b"a\nb\n");
}

#[test]
#[cfg(unix)]
fn a_signal_leaves_neither_an_output_file_nor_its_state() {
    let shell = Shell::new();
    let mut child = shell
        .command("dedup --state s --output new")
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the command has started to read.
    std::io::Write::write_all(&mut input, users(0..50_000).as_bytes()).unwrap();
    signal(&child, "TERM");
    assert!(!child.wait().unwrap().success());
    assert_eq!(shell.ok("dedup --state s", "user_1\n"), "user_1\n");
    assert_eq!(shell.file_count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn lines_in_a_socket_are_recorded_only_once_they_are_read() {
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    let (shell, lines) = (Shell::new(), users(0..500));
    shell.write("list", &lines);
    for wanted in [1, lines.len()] {
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        let mut command = shell.command("dedup --state s list");
        let child = command.stdout(OwnedFd::from(theirs)).spawn().unwrap();
        ours.read_exact(&mut vec![0; wanted]).unwrap();
        drop(ours);
        let (output, is_whole) = (child.wait_with_output().unwrap(), wanted > 1);
        assert_eq!(
            [output.status.success(), shell.path("s").exists()],
            [is_whole; 2]
        );
    }
}
