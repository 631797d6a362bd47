use bloom_input::Options;

use crate::{assert_refused, lines, read};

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
fn rows_come_back_whole() {
    let rows = "\"1\r\n2\", a\r\n3,b\n";
    assert_eq!(lines(&format!("id,email\n{rows}"), &email()), rows);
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
    let below = |titles| format!("{}email\na\n", "title\n".repeat(titles));
    assert_eq!(read(below(999), &email()).unwrap(), "a");
    assert_refused(below(1000), &email(), "first 1000 lines");
}
