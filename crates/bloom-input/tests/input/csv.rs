use bloom_input::Options;

use crate::{assert_refused, choose, printed, read, reader};

fn email() -> Options {
    Options::column("Email")
}

#[test]
fn tables_as_people_save_them_give_the_clean_keys() {
    for file in [
        "id,email\n1,a\n2,b\n",
        "\u{feff}EMAIL;id\r\na;1\r\nb;2",
        "id\t email \r1\t a\r2\tb \r",
        "\"id\", \"email\"\n\"1\", \"a\" \n\"2,\n\"\"3\",\"b\"\n",
        "Report \"7\n\"Draft\" of emails\nsep=;\n\nid;email\n1,5;a\n2;b\n",
        "\"Unclosed title\nid,email\n1,a\n2,b\n",
        "Email\n\nid;email\n1;a\n2;b\n",
        "Email;;\n;;\nid;email;name\n1;a;x\n2;b;y\n",
        ",email\n0,a\n1,b\n",
        "channel,email\nemail,a\nsms,b\n",
        "\"user\nid\",email\n1,a\n2,b\n",
        "id,email,note\n1,a\n,,\n\n3,,x\n2,b,5\" disk\n",
        "id,email\n1,a,\n\n2,b,\n",
        "email,id\na,1\nb,2,,\n",
        "id,email\n1,a\n\u{feff}id,email\n2,b\n",
        "email\na\n\"b\"\n",
        "id|email\n1|a\n2|b\n",
        "sep=:\nid:email\n1:a\n2:b\n",
        "Sales, May 2024\n# by a, b, c\nemail,id,name\na,1,x\nb,2,y\n",
    ] {
        assert_eq!(read(file, &email()).as_deref(), Ok("a|b"), "{file:?}");
    }
}

#[test]
fn quoted_keys_are_unescaped() {
    let keys = read(
        "email\n\"a,\"\"b\"\"\"\n\"c\nd\"\ne;f\"\"\nemail\n",
        &email(),
    );
    assert_eq!(keys.unwrap(), r#"a,\"b\"|c\nd|e;f\"\"|email"#);
}

#[test]
fn a_table_comes_back_whole_with_what_excel_needs_to_read_it() {
    for file in [
        "id,email\n\"1\r\n2\", a\r\n3,\n4,b\n",
        "\u{feff}sep=;\r\nid;email\r\n1;a\r\n",
        "\u{feff}email\n",
        "id,email\n,\n1,a\n\"\",\"\"\n",
        "email\n\"\"\na\n\"\"\n",
    ] {
        assert_eq!(printed(file, &email()), file.as_bytes());
    }
    assert_eq!(
        printed("Email\n\nid;email\n1;a", &email()),
        b"id;email\n1;a\n"
    );
}

#[test]
fn several_columns_are_found_in_any_order() {
    let options = choose(|choice| choice.columns = vec!["b".into(), "a".into()]);
    assert_eq!(
        read("a\na,c,b\n1,2,3\n,2,4\n,2,\n", &options).unwrap(),
        "3+1|4+"
    );
    assert_refused("b,c\n1,2\n", &options, "no column is named \"a\"");
}

#[test]
fn one_column_has_no_delimiter() {
    assert_eq!(
        read("email\nSmith, John\na;b\n", &email()).unwrap(),
        "Smith, John|a;b"
    );
}

#[test]
fn a_row_is_never_taken_for_the_header() {
    for (file, column) in [
        ("1,a\n2,b\n3,c", "2"),
        ("1,\n2,b\n", "2"),
        ("1,a\n2,b,c\n", "2"),
        ("1\n\n2\n3\n", "2"),
        ("Email Address,via\na@x,web\nb@x,email", "email"),
        ("Title\nEmail Address;via\n\nb@x;email", "email"),
    ] {
        assert_refused(
            file,
            &Options::column(column),
            "choose the key by number with --field",
        );
    }
}

#[test]
fn between_tabs_quotes_are_refused_only_where_they_change_the_rows() {
    let mut options = Options::column("t");
    for (row, key) in [
        ("1\t\"Big\" day", r#"\"Big\" day"#),
        ("1\t\"Open\n2\tx", r#"\"Open|x"#),
        ("1\t\"a\"", "a"),
        ("1\t\"a\nb\"", r"a\nb"),
        ("1\t\"a\tb\"", r"a\tb"),
    ] {
        assert_eq!(read(format!("id\tt\n{row}"), &options).unwrap(), key);
    }
    let file = "id\tt\n1\t\"Open\n2\tx\n3\t7\"";
    assert_refused(file, &options, "line 2: a quote in this row is ambiguous");
    assert_refused("t|a|b\n1|\"x|y\"\n", &options, "ambiguous");
    options.choice.no_quotes = true;
    assert_eq!(read(file, &options).unwrap(), r#"\"Open|x|7\""#);
    (options.choice.quotes, options.choice.no_quotes) = (true, false);
    assert_eq!(read(file, &options).unwrap(), r"Open\n2\tx\n3\t7");
}

#[test]
fn a_huge_row_from_a_pipe_is_parsed_only_a_few_times() {
    let file = format!("email,note\na,\"{}\"\nb,\n", "\"\"\"\"\n".repeat(3_000_000));
    let (mut reader, mut parses, mut keys) = (reader(file.as_bytes(), 64 << 10, &email()), 0, 0);
    while let Some(batch) = reader.next_batch().unwrap() {
        (parses, keys) = (parses + 1, keys + batch.keys().len());
    }
    // It comes in 229 reads, and doubles 7 times from the first 128 KiB.
    assert!(keys == 2 && parses <= 12, "{keys} {parses}");
}

#[test]
fn a_table_without_rows_has_no_keys() {
    assert_eq!(read("", &email()).unwrap(), "");
    assert_eq!(read("id,email", &email()).unwrap(), "");
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    for (file, message) in [
        ("id,mail\n1,a\n", "line 1: no column is named \"Email\""),
        (
            "title\nemail,EMAIL\n",
            "line 2: the header has more than one",
        ),
        ("id,email\n\"1\n\",a\n2\n", "line 4: the row has 1 field(s)"),
        ("email,id\na,1\nb;2\n", "line 3: the row has 1 field(s)"),
        ("name,email\nLee, Ann,a\n", "line 2: the row has 3 field(s)"),
        (
            "name,email,note\nBo,b,\nLee, Ann,a,\n",
            "line 3: this row and the first differ",
        ),
        (
            "name,email,note\nLee, Ann,a,\nBo,b,\n",
            "line 3: this row and the first differ",
        ),
        (
            "Email\nMay\nid;email\n1;a\n",
            "line 3: this row looks like a second header",
        ),
        (
            "id,email\n1,a\nemail,id\nb,2\n",
            "line 3: this row looks like a second header",
        ),
        ("id,email\n1,\"a\n2,b\n", "line 2: a quote opens"),
        (
            "id,email\n1,\"a\n2,\"b\"\n",
            "line 2: a field in this row goes on",
        ),
    ] {
        assert_refused(file, &email(), message);
    }
}

#[test]
fn the_search_for_a_header_has_a_limit() {
    let below = |titles| format!("{}email,id\na,1\n", "title\n".repeat(titles));
    assert_eq!(read(below(999), &email()).unwrap(), "a");
    assert_refused(below(1000), &email(), "first 1000 lines");
}
