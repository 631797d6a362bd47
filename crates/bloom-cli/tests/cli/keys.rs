//! Every command chooses the key in the same way.

use std::io::{BufRead, BufReader, Write};

use bloom_core::{Binary, BloomFilter};
use bloom_xxhash::Xxh3;

use crate::shell::Shell;

#[test]
fn each_choice_gives_every_command_the_same_key() {
    for (choice, row, key) in [
        (
            "--field 2 --delimiter space --comment #",
            "0.0.0.0  k # x\n",
            "k",
        ),
        ("--field 1 --delimiter :", "k:12\r\n", "k"),
        (
            "--field 2 --delimiter tab --no-quotes",
            "1\t\"k\"\n",
            "\"k\"",
        ),
        (
            "--json-field meta.url",
            "{\"meta\":{\"url\":\"\\u006b\"}}\n",
            "k",
        ),
        ("--records", "\"k\nk\"\n", "k\nk"),
        ("-z", "k\nk\0", "k\nk"),
        ("--stats", "pass\rword\n", "pass\rword"),
    ] {
        let shell = Shell::new();
        let run = |command: &str, input: &str| {
            shell.noted(&format!("{command} {choice}"), input)[0].clone()
        };
        run("build built --rate 1e-9", row);
        shell.ok("build added --like built", "");
        run("add added", row);
        let filter = BloomFilter::load(shell.path("built"), Xxh3::default()).unwrap();
        assert!(filter.contains(key) && filter.item_count() == 1, "{choice}");
        assert_eq!(shell.read("added"), shell.read("built"));
        assert_eq!(run("check built", row), row);
        assert_eq!(run("dedup", &row.repeat(2)), row);
    }
}

#[test]
fn several_columns_are_the_tuple_that_a_program_asks_for() {
    let shell = Shell::new();
    let build = "build f --rate 1e-9 --ignore-case --column first --column last";
    shell.ok(build, "last|first\nLee|Ann\n");
    let filter = BloomFilter::load(shell.path("f"), Xxh3::default()).unwrap();
    assert!(filter.contains(&("ann", "lee")) && !filter.contains(&("lee", "ann")));
    let rows = "{\"a\":\"ANN\",\"b\":\"Lee\"}\n{\"a\":\"An\",\"b\":\"nLee\"}\n";
    assert_eq!(
        shell.ok("check f -c --json-field a --json-field b", rows),
        "1\n"
    );
}

#[test]
fn rows_without_a_key_are_kept_and_counted() {
    let (shell, table) = (Shell::new(), "id,n\n1,a\n,b\n1,d\n,c\n");
    shell.ok("build f", "1\n");
    for (arguments, printed) in [
        ("check f", "1,a\n1,d\n"),
        ("check f -v", ",b\n,c\n"),
        ("check f -vc", "2\n"),
        ("dedup", "id,n\n1,a\n,b\n,c\n"),
        ("dedup --exact", "id,n\n1,a\n,b\n,c\n"),
        ("dedup --repeats", "id,n\n1,d\n"),
        ("build g", ""),
        ("add f", ""),
    ] {
        let outputs = shell.noted(&format!("{arguments} --column id"), table);
        assert_eq!(
            outputs,
            [printed, "bloom: 2 rows without a key\n"],
            "{arguments}"
        );
    }
    for (arguments, counts) in [
        ("dedup", "4 read, 1 kept, 1 dropped"),
        ("check f -v", "4 read, 0 kept, 2 dropped"),
        ("add f -k 1 -", "5 read, 3 kept, 0 dropped"),
    ] {
        let [_, message] = shell.noted(&format!("{arguments} --column id --stats"), table);
        assert_eq!(message, format!("bloom: {counts}, 2 without a key\n"));
    }
}

#[test]
fn a_table_keeps_what_excel_needs_to_read_it() {
    let (shell, table) = (Shell::new(), "\u{feff}sep=;\r\nid;n\r\n1;é\r\n");
    shell.ok("build f", "1\n");
    assert_eq!(shell.ok("check f --column id --header", table), table);
    assert_eq!(shell.ok("dedup --column id", table), table);
    assert_eq!(shell.ok("check f --column id", table), "1;é\r\n");
}

#[test]
fn another_encoding_is_refused_until_it_is_named() {
    let shell = Shell::new();
    shell.ok("build f --ignore-case --rate 1e-9", "café\n");
    shell.write("list", b"CAF\xc9\n");
    for arguments in ["check f list", "add f list", "dedup list --ignore-case"] {
        shell.fails(arguments, "", "--encoding");
    }
    assert_eq!(
        shell.run("check f list --encoding cp1252", "").stdout,
        b"CAF\xc9\n"
    );
    assert_eq!(shell.answer("check f list --encoding bytes", "").0, 1);
}

#[test]
fn choices_that_contradict_or_would_need_a_guess_are_refused() {
    for (choice, message) in [
        ("--field 1", "--delimiter"),
        ("--field 0 --delimiter ,", "zero"),
        ("--field 1 --delimiter ab", "one character"),
        ("--column a --records", "cannot be used with"),
        ("--records --quotes --no-quotes", "cannot be used with"),
        ("--delimiter ,", "--field"),
        ("--encoding klingon", "windows-1252"),
        ("--column 2", "--field"),
    ] {
        Shell::new().fails(&format!("dedup {choice}"), "1,a\n2,b\n3,c\n", message);
    }
}

#[test]
fn an_empty_or_short_row_is_kept_and_counted() {
    let shell = Shell::new();
    shell.ok("build f --rate 1e-9", "other\n");
    for (choice, table) in [
        ("--column id", "id,n\n1,a\n,\n"),
        ("--column id", "id\tn\n\t\n1\ta\n"),
        ("--column id", "id\n\"\"\na\n"),
        ("--field 2 --delimiter ,", "a,1\nb\nc,3\n"),
    ] {
        for command in ["check f -v --header", "dedup"] {
            let outputs = shell.noted(&format!("{command} {choice}"), table);
            assert_eq!(outputs, [table, "bloom: 1 row without a key\n"]);
        }
    }
}

#[test]
fn a_field_that_no_row_has_is_named_and_nothing_is_stored() {
    let shell = Shell::new();
    shell.ok("build old --capacity 100", "a\n");
    let before = shell.read("old");
    for (choice, rows, named) in [
        (
            "--json-field hots",
            "{\"host\":1}\n{}\n",
            "--json-field hots",
        ),
        ("--field 2 --delimiter space", "a\nb\n", "--field 2"),
    ] {
        for command in [
            "build f",
            "build f --capacity 9",
            "build f --static",
            "add old -k b -",
            "check old -v",
            "check old -vq",
            "dedup",
            "dedup --state f",
        ] {
            let message = format!("no row has a key (2 read): check {named}");
            shell.fails(&format!("{command} {choice}"), rows, &message);
        }
    }
    assert!(!shell.path("f").exists() && shell.read("old") == before);
    shell.fails("build f --column a", "a,b\n,1\n", "no row has a key");
    shell.noted("add old --column a", "a,b\n,1\n");
}

#[test]
fn a_value_and_its_plain_text_are_one_key() {
    let (shell, uuid) = (Shell::new(), "00000000-0000-0000-0000-0000000000ff");
    let lines = format!("7\n-3\n{}\n{uuid}\n", 1u128 << 100);
    shell.ok("build f --rate 1e-9", &lines);
    let filter = BloomFilter::load(shell.path("f"), Xxh3::default()).unwrap();
    assert!(filter.contains(&7) && filter.contains("7") && filter.contains(&-3));
    assert!(filter.contains(&(1u128 << 100)) && filter.contains(&Binary(255u128.to_be_bytes())));
    assert_eq!(shell.ok("check f", "7\n007\n+7\n7.0\n"), "7\n");
    assert_eq!(shell.info("f")["canonical"], true);

    let apart = "7\n007\n+7\n7.0\n-1\n18446744073709551615\n";
    assert_eq!(shell.ok("dedup", apart), apart);
}

#[test]
fn a_program_finds_what_the_shell_adds_to_its_filter_of_integers() {
    let shell = Shell::new();
    let mut filter = BloomFilter::new(100, 1e-9, Xxh3::default()).unwrap();
    filter.insert(&1);
    filter.save(shell.path("f")).unwrap();
    shell.ok("add f -k 42 -", "43\n");
    let mut filter = BloomFilter::load(shell.path("f"), Xxh3::default()).unwrap();
    assert!(filter.contains(&42) && filter.contains(&43));

    shell.fails("check f --column x --column y", "x,y\n", "same number");
    filter.insert(&("a", 1));
    filter.save(shell.path("f")).unwrap();
    assert_eq!(
        shell.ok("check f --column x --column y", "x,y\na,1\na,2\n"),
        "a,1\n"
    );
}

#[test]
fn fields_that_could_not_match_are_refused() {
    let (shell, table) = (Shell::new(), "a,b,c\n1,2,2\n");
    shell.ok("build f --capacity 9 --column a --column b", table);
    shell.ok("dedup --state s --column a --column b", table);
    assert_eq!(shell.info("f")["keys"], "2 columns (a, b)");
    for command in ["check f", "add f", "build g --like f", "dedup --state s"] {
        shell.fails(
            &format!("{command} --column b --column a"),
            table,
            "same order",
        );
        shell.fails(&format!("{command} --column a"), table, "same number");
    }
    shell.fails("check f -k 1", "", "same number");
    assert_eq!(shell.ok("check f --column a --column c", table), "1,2,2\n");
}

#[test]
fn an_empty_filter_takes_its_fields_from_the_first_keys() {
    let (shell, table) = (Shell::new(), "a,b\n1,2\n");
    shell.ok("build f --capacity 9", "");
    assert!(shell.info("f")["keys"].is_null());
    for _ in 0..2 {
        shell.ok("add f --column a --column b", table);
    }
    shell.fails("check f --column a", table, "same number");
}

#[test]
fn an_empty_state_takes_its_fields_from_the_first_keys() {
    let table = "a,b\n1,2\n";
    for start in ["dedup --state s", "build s --grow --rate 1e-9 --no-trim"] {
        let shell = Shell::new();
        shell.ok(start, "");
        for expected in [table, "a,b\n"] {
            assert_eq!(
                shell.ok("dedup --state s --column a --column b", table),
                expected
            );
        }
        shell.fails("dedup --state s --column b --column a", table, "same order");
    }
}

#[test]
fn rows_that_wait_behind_an_open_quote_get_a_notice() {
    let shell = Shell::new();
    let mut child = shell
        .command("dedup --field 1 --delimiter tab")
        .spawn()
        .unwrap();
    let (rows, mut notice) = ("a\t\"open\nb\t2\n", String::new());
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(rows.as_bytes())
        .unwrap();
    BufReader::new(child.stderr.as_mut().unwrap())
        .read_line(&mut notice)
        .unwrap();
    assert!(notice.contains("line 1: waiting for a quote"), "{notice}");
    assert_eq!(child.wait_with_output().unwrap().stdout, rows.as_bytes());
}
