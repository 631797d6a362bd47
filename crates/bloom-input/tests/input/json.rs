use bloom_input::Options;

use crate::{assert_refused, choose, printed, read};

fn paths(paths: &[&str]) -> Options {
    choose(|choice| choice.json_fields = paths.iter().map(|&path| path.into()).collect())
}

#[test]
fn a_path_leads_to_its_text() {
    for (line, key) in [
        (r#"{"url":"x","meta":{"a":{"url":"y"},"url":"a"}}"#, "a"),
        (
            r#" { "meta" : { "\u0075rl" : "\u00e9\/\ud83e\udd80" } } "#,
            "é/🦀",
        ),
        (r#"{"meta.url":"a","metaurl":"x"}"#, "a"),
        (r#"{"meta":{"url":"x","url":"a"}}"#, "a"),
        (
            r#"{"meta":{"url":12345678901234567890123}}"#,
            "12345678901234567890123",
        ),
        (r#"{"meta":{"url":true},"note":"\ud83e"}"#, "true"),
    ] {
        let key = key.as_bytes().escape_ascii().to_string();
        assert_eq!(read(line, &paths(&["meta.url"])), Ok(key), "{line}");
    }
    let line = r#"{"a":["x",{"b":"y"}],"c":7}"#;
    assert_eq!(
        read(line, &paths(&[".c", "a.1.b", "a.0"])).unwrap(),
        "7+y+x"
    );
}

#[test]
fn a_row_without_the_field_has_no_key_but_is_still_a_row() {
    let file =
        "{}\n{\"a\":1}\n{\"a\":{\"b\":null}}\n{\"a\":{\"b\":\"\"}}\nnull\n{\"a\":{\"b\":2}}\n";
    assert_eq!(read(file, &paths(&["a.b"])).unwrap(), "2");
    assert_eq!(printed(file, &paths(&["a.b"])), file.as_bytes());
    assert_eq!(read(file, &paths(&["a.b", "c"])).unwrap(), "");
}

#[test]
fn bad_json_is_refused_with_its_line() {
    for (line, message) in [
        (
            &br#"{"a":"x","b":tru}"#[..],
            "the line is not valid JSON (at byte 17)",
        ),
        (br#"{"a":"x"} {"a":"y"}"#, "the line is not valid JSON"),
        (br#"{"a":"\ud83e"}"#, "the line is not valid JSON"),
        (b"{", "the line is not valid JSON"),
        (br#"[{"a":"x"}]"#, "the line is a JSON array"),
        (
            br#"{"a":["x"]}"#,
            "the field \"a\" is an object or an array",
        ),
        (b"{\"a\":\"\xe9\"}", "the line is not UTF-8"),
    ] {
        let file = [b"{}\n\n", line].concat();
        assert_refused(file, &paths(&["a"]), &format!("line 3: {message}"));
    }
}

#[test]
fn many_lines_keep_their_order_and_the_first_error() {
    let mut lines: Vec<_> = (0..1000).map(|n| format!("{{\"a\":{n}}}")).collect();
    let keys: Vec<_> = (0..1000).map(|n| n.to_string()).collect();
    assert!(read(lines.join("\n"), &paths(&["a"])).unwrap() == keys.join("|"));
    (lines[400], lines[600]) = ("{".into(), "{".into());
    assert_refused(lines.join("\n"), &paths(&["a"]), "line 401: ");
}
