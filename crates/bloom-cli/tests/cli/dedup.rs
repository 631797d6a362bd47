use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use crate::shell::{Shell, exchange, send_last, users};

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
fn tables_share_a_header_only_if_their_columns_agree() {
    let shell = Shell::new();
    shell.write("a", "email,id\nann,1\n");
    shell.write("same", "\"Email\", ID\r\nbob,2\n");
    shell.write("other", "id,email\n2,bob\n");
    let joined = shell.ok("dedup a same --column email", "");
    assert_eq!(joined, "email,id\nann,1\nbob,2\n");
    shell.fails("dedup a other --column email", "", "other: its columns");
}

#[test]
fn options_say_which_lines_are_one_and_which_are_printed() {
    let (shell, lines) = (Shell::new(), "Straße\n straße\nSTRASSE\nStraße\n");
    for (options, printed) in [
        ("--ignore-case", "Straße\n straße\n"),
        ("--ignore-case --trim", "Straße\n"),
        ("--trim", "Straße\n straße\nSTRASSE\n"),
        ("--repeats", "Straße\n"),
        ("--repeats --ignore-case", "STRASSE\nStraße\n"),
    ] {
        for command in ["dedup", "dedup --exact"] {
            assert_eq!(
                shell.ok(&format!("{command} {options}"), lines),
                printed,
                "{options}"
            );
        }
    }
}

#[test]
fn exact_agrees_with_a_set_from_files_and_from_a_pipe() {
    let shell = Shell::new();
    // These are more keys than the filters are sized for, so many candidates are not repeats.
    let lines: String = (0..600_000u64)
        .map(|n| format!("{:x}\n", n * n % 499_979))
        .collect();
    let mut seen = HashSet::new();
    let expected: String = lines
        .split_inclusive('\n')
        .filter(|&line| seen.insert(line))
        .collect();
    shell.write("list", &lines);
    assert!(shell.ok("dedup --exact list -", &lines) == expected);

    let mut child = shell.command("dedup --exact").spawn().unwrap();
    send_last(&mut child, &lines);
    assert!(child.wait_with_output().unwrap().stdout == expected.as_bytes());
}

#[test]
fn exact_tells_records_apart_by_their_fields() {
    let table = "a,b\nxy,z\nx,yz\n\"xy\",z\n";
    for choice in ["--records", "--column a --column b"] {
        let printed = Shell::new().ok(&format!("dedup --exact {choice}"), table);
        assert_eq!(printed, "a,b\nxy,z\nx,yz\n");
    }
}

#[test]
fn a_window_forgets_and_never_overfills() {
    let shell = Shell::new();
    assert_eq!(shell.ok("dedup --window 1h", "a\nb\na\n"), "a\nb\n");
    let mut child = shell
        .command("dedup --window 20ms --capacity 100")
        .spawn()
        .unwrap();
    assert_eq!(exchange(&mut child, "a\n"), "a\n");
    thread::sleep(Duration::from_millis(50));
    assert_eq!(exchange(&mut child, "a\n"), "a\n");
    assert!(child.wait().unwrap().success());
    shell.fails(
        "dedup --window 1h --capacity 100",
        &users(0..1000),
        "larger --capacity",
    );
    shell.fails("dedup --window 24", "", "with its unit");
}

#[test]
fn lines_that_end_in_a_bare_cr_can_be_read_back() {
    let shell = Shell::new();
    shell.write("cr", "a\r\rb\r");
    shell.write("lf", "1\n2\n");
    assert_eq!(shell.ok("dedup cr lf", ""), "a\n\nb\n1\n2\n");
    assert_eq!(shell.ok("dedup lf cr", ""), "1\n2\na\n\nb\n");
    assert_eq!(shell.ok("dedup", "a\rb"), "a\nb\n");
}

#[test]
fn a_comment_never_cuts_a_value_of_a_table() {
    let table = "id,c\n1,Apt #4\n# a note\n2,Apt #5\n";
    let printed = Shell::new().ok("dedup --column c --comment # --exact", table);
    assert_eq!(printed, table);
}
