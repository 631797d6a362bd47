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
        (br#"{"a":"x","b":NaNa}"#, "the line is not valid JSON"),
        (br#"{"a":NaN,"b":"\"#, "the line is not valid JSON"),
        (b"{", "the line is not valid JSON"),
        (br#"[{"a":"x"}]"#, "the line is a JSON array"),
        (b"{\"a\":\"\xe9\"}", "the line is not UTF-8"),
    ] {
        let file = [b"{}\n\n", line].concat();
        assert_refused(&file, &paths(&["a"]), &format!("line 3: {message}"));
        // It would round long numbers.
        assert!(!read(file, &paths(&["a"])).unwrap_err().contains("jq"));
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

#[test]
fn what_python_writes_is_read() {
    let file = r#"{"id":2,"x":NaN,"y":[-Infinity,Infinity,"NaN"]}
        {"x":NaN,"id":"NaN \" NaN"}
        {"id":NaN}
        {"id":-Infinity}
        {"\ud83d":1,"id":"x\ud83d"}
        {"id":"x\ud83e"}"#;
    let mut options = paths(&["id"]);
    options.ignore_case = true;
    assert_eq!(
        read(file, &options).unwrap(),
        r#"2|NaN \" NaN|-Infinity|x\xed\xa0\xbd|x\xed\xa0\xbe"#
    );
}

#[test]
fn an_array_or_object_is_one_key_however_it_is_written() {
    let key = |value: &str| read(format!(r#"{{"a":{value}}}"#), &paths(&["a"]));
    let chat = key(r#"[{"role":"user","text":"é\n","ids":[12345678901234567890123,NaN]},{}]"#);
    let respelled = r#"[ {"text": "\u00e9\u000a", "ids": [12345678901234567890123, NaN], "role": "user"}, { } ]"#;
    assert!(chat.is_ok() && chat == key(respelled));
    for [one, other] in [
        ["[1,2]", "[2,1]"],
        ["[1]", r#"["1"]"#],
        [r#"["a","b"]"#, r#"["a\",\"b"]"#],
        ["[[1],2]", "[1,[2]]"],
        ["[12345678901234567890123]", "[12345678901234567890124]"],
    ] {
        assert_ne!(key(one).unwrap(), key(other).unwrap());
    }
    assert_eq!(key("[ ]").unwrap(), "");
    let nested = |depth| key(&("[".repeat(depth) + &"]".repeat(depth)));
    assert!(nested(128).is_ok());
    assert!(nested(129).unwrap_err().contains("the limit of 128"));
}
