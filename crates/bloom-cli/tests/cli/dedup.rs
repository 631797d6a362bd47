use crate::shell::{Shell, assert_failed, exchange, users};

#[test]
fn spaces_count_and_a_blank_line_is_a_line() {
    let output = Shell::new().ok("dedup", "b\r\na\n\n a\nb\n\nA\n1%\r2%\na");
    assert_eq!(output, "b\r\na\n\n a\nA\n1%\r2%\n");
}

#[test]
fn a_table_keeps_its_header() {
    assert_eq!(
        Shell::new().ok("dedup --column id", "id,n\n1,a\n2,b\n1,c\n"),
        "id,n\n1,a\n2,b\n"
    );
}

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
    shell.ok("dedup --state rough --rate 1%", "a\n");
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
#[cfg(unix)]
fn a_signal_saves_the_state_of_a_live_pipeline() {
    use std::os::unix::process::ExitStatusExt;

    let shell = Shell::new();
    let mut child = shell.command("dedup --state s").spawn().unwrap();
    assert_eq!(exchange(&mut child, "a\n"), "a\n");
    assert_eq!(exchange(&mut child, "a\nb\n"), "b\n");
    let _still_open = child.stdin.take();
    let kill = format!("kill {}", child.id());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(shell.ok("dedup --state s", "a\nb\nc\n"), "c\n");
}

#[test]
fn tables_share_a_header_only_if_their_columns_agree() {
    let shell = Shell::new();
    shell.write("a", "email,id\nann,1\n");
    shell.write("same", "\"Email\", ID\r\nbob,2\n");
    shell.write("other", "id,email\n2,bob\n");
    let joined = shell.ok("dedup a same --column email", "");
    assert_eq!(joined, "email,id\nann,1\nbob,2\n");
    shell.fails("dedup a other --column email", "", "other: its columns");
}
